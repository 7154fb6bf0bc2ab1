"""Finds the worst source within a range, which need not be at an end.

A machine that counts over N samples cannot respond to a change in p that is much smaller than the
count's own standard deviation. So no peak fits between the points of a grid that is even in
arcsin √p, with a step of 1/(2√N). It widens where the counts are too large for the machine to tell
apart.

A *severity* rates a source by the logarithm of some figure, and is higher for a worse one.

A source's `values` are its chances and mean lengths, each a number or a `Range`. `Source.at` gives
the same kind of source with other values, and `corners` are those with each range at an end.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewbits.exact.machine import Machine
from fewbits.exact.paths import NEVER, distances_from, reached_from
from fewbits.exact.timed_machine import TimedMachine
from fewbits.spec.sources import Range, Source, ends

Rating = Callable[[Source], float]

_NEAR_AN_END = 1e-6
"""A range that reaches 0 or 1 is followed to within this share of it, and then taken at it."""
_WIDEST_STEP = 0.15
"""In arcsin √p, where the counts are too large for the machine to tell apart."""
# The chance that any word differs from the usual one, in the longest time that a machine counts.
_UNSEEN = 0.01
# The density of the grid that is even in ratios.
_POINTS_A_DECADE = 1.5
# The most steps of the search for one peak's top.
_CLOSING_IN = 16
# The most peaks, or nearly worst sources, that are followed up.
_PEAKS = 3
_SUSPICION = 0.1
"""In decades. A peak is at most 12% above its nearest point, and a rough figure as far off."""


class Resolution(NamedTuple):
    """A machine counts over `shortest` to `longest` samples, and tells so many `counts` apart.

    If it takes words, `letters` has the letter for each number of ones.
    """

    shortest: float = 1
    longest: float = 1
    counts: int = 1
    letters: Any = None

    @classmethod
    def of(cls, machine: Machine) -> "Resolution":
        """Measure how far the states lie from reset, and how many lie equally far.

        Without a timer, the longest count is the number of layers of a breadth-first search, and it
        tells apart twice as many counts as the widest layer has states. With one, the search goes a
        period at a time, and adds up the longest period of each layer.

        Counts are in samples, of which each step brings a `word`. Beside a timer, `moves` are those
        within a period, `on_tick` those that end one, and `lengths` has each state's period. The
        shortest count is then the shortest period of more than a clock.
        """
        if not isinstance(machine, TimedMachine):
            distances = distances_from(machine.edges, machine.starts)
            widths = np.bincount(distances[distances < NEVER])
            return cls(
                machine.word, machine.word * len(widths), 2 * int(widths.max()), machine.letters
            )
        on_clock, on_tick, _ = machine.by_column
        lengths, seen, clocks = machine.lengths, np.zeros(machine.states, bool), 0
        begins: ArrayLike = machine.starts
        while (new := reached_from(on_clock, begins) & ~seen).any():
            seen |= new
            clocks += int(lengths[new].max())
            begins = on_tick[new].ravel()
        shortest = int(lengths[lengths > 1].min(initial=machine.period))
        return cls(machine.word * shortest, machine.word * clocks, machine.states, machine.letters)

    def unseen(self, common: int) -> float:
        """Give the chance of the other symbol below which the machine all but never sees one.

        Behind an OR, for one, zeros show only as a whole word of them. If it takes k among the
        `common` symbols to change a word's letter, that has a chance below C(word, k)·p^k.
        """
        if self.letters is None:
            return 0
        letters = self.letters[:: -1 if common else 1]
        k = max(int((letters != letters[0]).argmax()), 1)
        log_ways = math.log(math.comb(len(letters) - 1, k))
        return math.exp((math.log(_UNSEEN / self.longest) - log_ways) / k)

    def step(self, p: float) -> float:
        """Give the step in arcsin √p at which no peak near `p` can hide."""
        # Over more samples than this, the count's deviation is more than the machine can hold.
        samples = min(self.longest, self.counts**2 / max(p * (1 - p), 1e-300))
        return _WIDEST_STEP if samples < self.shortest else min(0.5 / samples**0.5, _WIDEST_STEP)


@dataclass(frozen=True)
class Scan:
    """The sources like `start` whose value number `index` lies anywhere in `span`."""

    start: Source
    index: int
    span: Range
    resolution: Resolution

    def at(self, value: float) -> Source:
        """Return the source that has `value` at the place of the range.

        Any other range that `start` still has is taken at its low end.
        """
        values = [ends(each)[0] for each in self.start.values]
        values[self.index] = value
        return self.start.at(values)

    def peaks(self, severity: Rating) -> Iterable[Source]:
        """Give the worst points of the whole grid, and the tops of the peaks that they lie on."""
        # From coarse to fine, since nothing can be worse than a figure that is infinite.
        # `place & -place` is the largest power of two that divides the place.
        for place in sorted(range(len(self.grid)), key=lambda place: -(place & -place)):
            if severity(source := self.at(self.grid[place])) == math.inf:
                return [source]
        return self._tops(self.grid, severity)

    def peaks_from_end(self, direction: int, severity: Rating, ceiling: Rating) -> Iterator[Source]:
        """Do as `peaks` in one `direction`, until the `ceiling` of all further points is too
        low.

        Direction 1 goes up from the lowest value, and −1 down from the highest. A source's
        `ceiling` bounds the severity there and at every later point, so the scan stops once that is
        no more than the worst so far.
        """
        scanned, worst = [], -math.inf
        for value in self.grid[::direction]:
            scanned.append(value)
            worst = max(worst, severity(self.at(value)))
            if ceiling(self.at(value)) <= worst:
                break
        return self._tops(sorted(scanned), severity)

    @cached_property
    def grid(self) -> list[float]:
        """The values to try, in rising order.

        Even ratios find what happens at rare rates, and even angles a count that wraps.
        """
        low, high = self.span.low, self.span.high
        first, last = _as_ratios(low, high)
        points = 3 + int(_POINTS_A_DECADE * math.log10(last / first))
        values = {between(low, high, share) for share in np.linspace(0, 1, points)}
        # Each half is stepped from its own end, where the counts are small and the steps fine.
        # The upper half is mirrored, as the chance of a zero. A range above 1 is of lengths, not
        # chances.
        for rare, common, origin in ((low, high, 0), (1 - high, 1 - low, 1)) if high <= 1 else ():
            unseen = 0 if self.start.has_memory else self.resolution.unseen(origin)
            angle = math.asin(max(rare, unseen) ** 0.5)
            while (p := math.sin(angle) ** 2) < min(common, 0.5):
                values.add(min(max(abs(origin - p), low), high))
                angle += self.resolution.step(p)
        if low < 0.5 < high <= 1:
            values.add(0.5)
        # Rounding may have put a point right beside an end.
        return [low, *sorted(p for p in values if low * (1 + 1e-12) < p < high * (1 - 1e-15)), high]

    def _tops(self, grid: list[float], severity: Rating) -> Iterator[Source]:
        """Yield the highest few local maxima of `severity` on `grid`, and the true top near each.

        That top is sought between the point's neighbours. The search is skipped where the severity
        is infinite or flat, and at an end of the grid unless it rises just inside, a thousandth of
        the way in. The other small numbers allow for rounding.
        """

        def around(place: int) -> slice:
            return slice(max(place - 1, 0), place + 2)

        heights = [severity(self.at(value)) for value in grid]
        tops = [n for n, height in enumerate(heights) if height == max(heights[around(n)])]
        for top in nearly_worst(tops, heights.__getitem__):
            yield self.at(grid[top])
            height = heights[top]
            if math.isinf(height) or min(heights[around(top)]) >= height - 1e-9:
                continue
            low, *_, high = grid[around(top)]
            if top in (0, len(grid) - 1):
                just_inside = self.at(between(low, high, 0.999 if top else 0.001))
                if severity(just_inside) <= height + 1e-12:
                    continue
            yield self._closing_in(low, high, severity)

    def _closing_in(self, low: float, high: float, severity: Rating) -> Source:
        """Find the worst source between `low` and `high`, by Brent's bounded search.

        The severity is clipped, since the search needs finite values.
        """
        from scipy.optimize import minimize_scalar  # slow to import, and seldom needed

        peak = minimize_scalar(
            lambda share: -np.clip(severity(self.at(between(low, high, share))), -1e9, 1e9),
            bounds=(0, 1),
            options={"xatol": 1e-4, "maxiter": _CLOSING_IN},
        )
        return self.at(between(low, high, peak.x))


def peaks_within(source: Source, severity: Rating, resolution: Resolution) -> list[Source]:
    """Scan each range of `source`, with any others at their ends and at the worst so far.

    The result has the corners and all peaks found. A range above 1 is of lengths, and is scanned
    only through the worst source so far. Two scans that begin at the same source are the same, so
    only one of them is made.
    """
    found = list(source.corners)
    for index, span in enumerate(source.values):
        if isinstance(span, Range):
            starts = [max(found, key=severity), *(source.corners if span.high <= 1 else ())]
            scans = (Scan(start, index, span, resolution) for start in starts)
            for scan in {each.at(span.low): each for each in scans}.values():
                found += scan.peaks(severity)
    return found


def nearly_worst(choices: list[Any], severity: Callable[[Any], float]) -> list[Any]:
    """Keep the few of `choices` that may be the worst, if `severity` is only rough."""
    worst = sorted(dict.fromkeys(choices), key=severity, reverse=True)[:_PEAKS]
    return [each for each in worst if severity(each) >= severity(worst[0]) - _SUSPICION]


def between(low: float, high: float, share: float) -> float:
    """Return the value that lies a `share` of the way from `low` to `high`.

    Lengths are interpolated in their ratio, and chances in the ratio of their odds.
    """
    if share in (0, 1) or low == high:
        return high if share else low
    first, last = _as_ratios(low, high)
    middle = first * (last / first) ** share
    least, most = sorted((low, high))
    return float(middle if most > 1 else np.clip(middle / (1 + middle), least, most))


def _as_ratios(low: float, high: float) -> tuple[float, ...]:
    """Give lengths as they are, and chances as odds that are neither 0 nor infinite.

    A chance of 0 or 1 is moved inwards by a tiny part of the range. A length of 0 counts as 1.
    """
    if max(low, high) > 1 or low == high:
        return (low or 1, high or 1)
    nearest = min(abs(high - low), 0.5) * _NEAR_AN_END
    return tuple(p / (1 - p or nearest) for p in (low or nearest, high or nearest))
