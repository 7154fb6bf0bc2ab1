"""Searches whole-number parameters of a module, each costly to try, for values that meet bounds.

The method is a trust-region descent on the worst excess. It takes the slopes of all the bounds by
finite differences, and steps to the point of a grid that those slopes predict to be best. That
finds a thin region where two bounds pull opposite ways, as a threshold and a period do. Descents
start from the best points of a Halton sequence.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations, product

import numpy as np
from numpy.typing import NDArray

Values = tuple[int, ...]
Excesses = NDArray[np.float64]
"""How far each bound is missed, on a common scale. It is met at 0 or less."""

EVERY_CHOICE_UP_TO = 128
TRIALS_PER_CONSTANT = 40
# The trust region's radius, as a share of each value.
_FIRST_RADIUS = 0.5
_LEAST_RADIUS = 0.002
_GRID = np.linspace(-1, 1, 33)
"""The steps that a parameter may take, as shares of its reach."""


@dataclass
class ConstantSearch:
    """A search for one value in each of `ranges`.

    `measure` tries some values, and gives None if they cannot be judged. `tried` has its results.
    """

    ranges: Sequence[range]
    measure: Callable[[Values], Excesses | None]
    tried: dict[Values, Excesses | None] = field(default_factory=dict)

    @property
    def choices(self) -> int:
        """Count all the combinations of values."""
        return math.prod(map(len, self.ranges))

    @property
    def nearest(self) -> Values:
        """Return the values tried whose worst excess is least."""
        return min(self.tried, key=self._worst)

    @property
    def conflict(self) -> tuple[int, ...]:
        """Find the fewest bounds that none of the values tried meets together, if there are any.

        The result has their indices. `met` has a row for each trial and a column for each bound,
        and the subsets of columns are tried from the smallest.
        """
        met = np.array([each <= 0 for each in self.tried.values() if each is not None])
        bounds = range(met.shape[1])
        subsets = (each for size in bounds for each in combinations(bounds, size + 1))
        if met.all(axis=1).any():
            return ()
        return next(subset for subset in subsets if not met[:, subset].all(axis=1).any())

    def run(self, first: Values | None = None) -> None:
        """Search from `first`, until some values meet every bound or the trials are spent.

        A small space gets the descents first, and then every combination that they left out.
        """
        is_small = self.choices <= EVERY_CHOICE_UP_TO
        most = self.choices if is_small else TRIALS_PER_CONSTANT * len(self.ranges)
        for values in chain(self._proposals(first), product(*self.ranges) if is_small else ()):
            if values not in self.tried:
                self.tried[values] = self.measure(values)
                if self._worst(values) <= 0 or len(self.tried) >= most:
                    return

    def _proposals(self, first: Values | None) -> Iterator[Values]:
        """Yield values to try. Each must be in `tried` by the time that the next is asked for.

        One descent starts from `first`. Each later one starts from the best of the next few points
        of a Halton sequence, which spreads them evenly over the ranges.
        """
        if first:
            yield from self._descent([first])
        from scipy.stats import qmc  # slow to import

        sequence = qmc.Halton(len(self.ranges), rng=0)
        for _ in range(TRIALS_PER_CONSTANT):
            points = sequence.random(3 * len(self.ranges) + 2)
            yield from self._descent([tuple(map(_value_at, self.ranges, each)) for each in points])

    def _descent(self, starts: list[Values]) -> Iterator[Values]:
        """Yield `starts`, and then the values that a descent from the best of them tries.

        Each round measures `slopes[bound, parameter]` by a step of an eighth of the trust region,
        upwards if that can be judged and else downwards. It then tries the point of a grid in that
        region which those slopes predict to be best. A better point becomes the centre, and any
        other shrinks the radius.
        """
        yield from starts
        centre = min(starts, key=self._worst)
        radius = _FIRST_RADIUS
        while radius > _LEAST_RADIUS and (here := self.tried[centre]) is not None:
            slopes = np.zeros((len(here), len(centre)))
            grid = []
            for index, span in enumerate(self.ranges):
                value = centre[index]
                reach = np.clip(radius * abs(value), 1, len(span))
                grid.append(np.unique((value + np.int64(reach * _GRID)).clip(span[0], span[-1])))
                distance = math.ceil(reach / 8)
                for step in (distance, -distance):
                    if value + step in span:
                        yield (beside := (*centre[:index], value + step, *centre[index + 1 :]))
                        if (there := self.tried[beside]) is not None:
                            slopes[:, index] = (there - here) / step
                            break
            points = np.transpose(np.meshgrid(*grid)).reshape(-1, len(centre))
            predicted = here + (points - centre) @ slopes.T
            yield (proposal := tuple(points[predicted.max(axis=1).argmin()].tolist()))
            if self._worst(proposal) < self._worst(centre):
                centre = proposal
            else:
                radius /= 3

    def _worst(self, values: Values) -> float:
        excesses = self.tried[values]
        return math.inf if excesses is None else float(excesses.max())


def _value_at(span: range, share: float) -> int:
    """Return the value a `share` of the way through `span`, on a logarithmic scale for periods."""
    low = max(span.start, 1)
    return span[min(int(low * ((low + len(span)) / low) ** share) - low, len(span) - 1)]
