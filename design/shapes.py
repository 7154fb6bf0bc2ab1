"""A counter's proportions as real numbers, so that a continuous optimizer can move them.

A shape does not fix the number of states. `Shape.core` rounds it to a counter of any size.

A *section* is a run of levels with the same steps and decision.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewbits.design.axis import Axis
from fewbits.spec.lfsr import MAX_DRAW_BITS
from fewbits.spec.line import Ladder, Line, Steps
from fewbits.spec.randomized import Randomized

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Shape:
    """The sections of a counter, from the bottom up. Its real numbers are natural logarithms."""

    votes: tuple[int, ...]
    decisions: list[int]
    sizes: Vector
    """The levels of each section, up to a common factor."""
    ratios: Vector
    """The step up over the step down, for each section or each pair of sections."""
    spans: Vector
    """How far each ratio can usefully move."""
    hysteresis: Vector
    """The jump at a change of decision, as a share of all the levels. It is empty for none."""
    scale: float = 0
    """The shorter step. In a randomized counter, a step below 1 is the chance of a step of 1."""
    exits: Any = ()
    """The chances of leaving the two ends. It is empty unless the counter is randomized."""

    @property
    def levels(self) -> float:
        """Return the number of levels at which `sizes` need no scaling."""
        return float(np.exp(self.sizes).sum())

    @property
    def dimensions(self) -> int:
        """Count the numbers that an optimizer may move."""
        return 1 + sum(map(len, (self.sizes, self.ratios, self.exits, self.hysteresis)))

    def moved(self, offsets: Vector) -> Self:
        """Return this shape moved by one offset in each dimension, where 1 is a large change.

        The offsets are in the order sizes, ratios, scale, exits and hysteresis. Their factors are
        tuned: an offset of 1 changes a size by e^0.3, or about a third.
        """
        lengths = len(self.sizes), len(self.ratios), 1, len(self.exits)
        sizes, ratios, (scale,), exits, hysteresis = np.split(offsets, np.cumsum(lengths))
        return replace(
            self,
            sizes=self.sizes + 0.3 * sizes,
            ratios=self.ratios + 0.3 * self.spans * ratios,
            scale=self.scale + 0.3 * scale,
            exits=self.exits + exits,
            hysteresis=self.hysteresis + 0.5 * hysteresis,
        )

    def finer(self) -> Self:
        """Return the same counter with more freedom: own steps for each section, or else halves."""
        finer = replace(self, ratios=self.ratios.repeat(2), spans=self.spans.repeat(2))
        if len(self.ratios) < len(self.sizes):
            return finer
        return replace(
            finer,
            sizes=self.sizes.repeat(2) - math.log(2),
            decisions=np.repeat(self.decisions, 2).tolist(),
        )

    def stretched(self, states: int) -> Self:
        """Return the same counter spread over so many `states`, with longer steps to match."""
        return replace(self, scale=math.log(states / self.levels))

    def randomized(self, states: int) -> Self:
        """Return the same counter squeezed into `states`, with a chance for its short step.

        The scale is held where the longer step is still a whole level. Both exits start at a chance
        of 1.
        """
        scale = max(self.stretched(states).scale, -abs(self.ratios[0]))
        return replace(self, scale=scale, exits=np.zeros(2))

    def core(self, states: int) -> Line:
        """Round this shape to a counter of so many `states`, at least one for each section.

        Each section gets one level, and the rest in proportion to its size. One ratio gives a
        `Steps` counter, or with `exits` a `Randomized` one, and several give a `Ladder`.
        """
        weights = np.exp(self.sizes - self.sizes.max())
        spare_below = np.round(weights.cumsum() / weights.sum() * (states - len(weights)))
        sizes = (np.diff(spare_below, prepend=0) + 1).astype(int).tolist()

        is_randomized = len(self.exits)
        scale = self.scale if is_randomized else max(self.scale, 0)
        ratios = self.ratios.repeat(len(sizes) // len(self.ratios))
        # Row 0 has each section's step up, and row 1 its step down. The shorter is e^scale.
        steps = np.exp(np.minimum(scale + np.maximum([ratios, -ratios], 0), math.log(states)))
        up, down = _rounded(np.maximum(steps, 1), self.spans.min())

        jump = sum(math.ceil(states * math.exp(min(share, 0))) for share in self.hysteresis)
        keys: dict[str, Any] = {
            "votes": self.votes,
            "decisions": self.decisions,
            "hysteresis": jump,
        }
        if len(self.ratios) > 1:
            return Ladder(sizes=sizes, up=up, down=down, **keys)
        keys |= {"states": states, "threshold": sizes[0], "up": up[0], "down": down[0]}
        if is_randomized:
            return Randomized(**keys, **_chance_keys(steps[:, 0], np.exp(self.exits)))
        return Steps(**keys)


def by_likelihood(axis: Axis, depths: Vector, hysteresis: float) -> Shape:
    """Return the shape whose steps are log-likelihood ratios, as in a CUSUM test.

    It has room for `depths[k]` nats of evidence for case k, and a change of decision jumps so many
    nats of `hysteresis`. Each pair of neighbouring bands gets two sections, with the same steps.

    Sections 2i and 2i + 1 lie below and above threshold i, so a middle band has two. A level is
    worth the lesser of the nats of a vote up and a vote down, and a section's size is its band's
    depth in such levels. A ratio's span is the two votes' nats together, up to a tuned 2.

    `axis.bands` has the cases' indices from the bottom up, and `axis.evidence` has the nats of a
    vote up and of a vote down at each threshold.
    """
    up, down = np.transpose(axis.evidence)
    room = np.array([depths[band].max() for band in axis.bands])
    if len(room) > 2:  # one sample must not carry the level past a middle band
        up = np.minimum(up, room[1:])
        down = np.minimum(down, room[:-1])
    nats_per_level = np.minimum(up, down)
    sizes = np.maximum(room.repeat(2)[1:-1] / nats_per_level.repeat(2), 1)
    # A long step from a neighbouring pair's section must not use up this pair's depth.
    sizes[2::2] += np.maximum(-np.diff(up / nats_per_level), 0)
    sizes[1:-1:2] += np.maximum(np.diff(down / nats_per_level), 0)
    return Shape(
        axis.votes,
        np.repeat(axis.decisions, 2)[1:-1].tolist(),
        sizes=np.log(sizes),
        ratios=np.log(up / down),
        spans=np.minimum(up + down, 2),
        hysteresis=np.log([hysteresis / nats_per_level.min() / sizes.sum()] if hysteresis else []),
    )


def _rounded(steps: Vector, span: float) -> Any:
    """Round steps to just enough binary places for some tens of values within the `span`.

    The unit is the largest power of two within a twelfth of step × span. It is at most 1, and for a
    step below 8 at most 1/32.
    """
    units = np.minimum(2 ** np.floor(np.log2(steps * span / 12)), np.where(steps < 8, 1 / 32, 1))
    return (np.round(steps / units) * units).tolist()


def _chance_keys(steps: Vector, exits: Vector) -> dict[str, Any]:
    """Return a randomized counter's chances to three digits, and a draw wide enough for them.

    `steps` has the chances of a step up and down, and `exits` the factors on those at the bottom
    and the top. So their products are the rarest moves. Each is raised to at least 4 values of the
    widest draw. The draw then has 4 bits more than the rarest needs, if it can, so that rounding
    changes that chance by at most one part in 32.
    """
    least = 2.0 ** (2 - MAX_DRAW_BITS)
    steps = steps.clip(least, 1)
    exits = exits.clip(least / steps, 1)
    width = math.ceil(-math.log2(min(steps * exits))) + 4
    names = "up_chance", "down_chance", "leave_bottom", "leave_top"
    keys = {name: float(f"{p:.3g}") for name, p in zip(names, [*steps, *exits], strict=True)}
    return keys | {"random_bits": min(width, MAX_DRAW_BITS)}
