"""What a bucket counts in each word, and the leaks that suit it."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from fewbits.design.axis import axes, neighbours
from fewbits.design.family import timed_keys
from fewbits.design.goal import Goal
from fewbits.exact.words import per_clock
from fewbits.spec.sources import Source
from fewbits.spec.timed import MAX_PERIOD, Bucket


@dataclass(frozen=True)
class Front:
    """What a bucket counts, and `rates`: how much of it a clock brings on each side of the gap."""

    goal: Goal
    cap: int
    mirrored: bool
    once: bool = False

    @cached_property
    def rates(self) -> list[float]:
        return sorted(map(self._rate, *neighbours(self.goal)))

    @property
    def likelihood_leak(self) -> float:
        """The leak for each clock at which the level is a log-likelihood ratio."""
        low, high = np.clip(
            np.divide(self.rates, self.cap), self.rates[1] * 1e-9 / self.cap, 1 - 1e-9
        )
        up, down = math.log(high / low), math.log1p(-low) - math.log1p(-high)
        return self.cap * down / (up + down)

    @property
    def leaks(self) -> tuple[float, float]:
        """The least and the most worth trying. With `once` they are ticks for each clock."""
        low, high = self.rates
        if self.once:
            return high / 8, 4 * high
        return max(low + (high - low) / 16, high / 100), high - (high - low) / 8

    def bucket(self, steps: tuple[int, int], leak: float, jump: bool) -> Bucket:
        """With too few clocks to a tick to set the leak by, the steps set it."""
        goal, (up, down) = self.goal, steps
        unit, clocks = goal.requirement.whole_tick or 1, (1 if self.once else down / up) / leak
        if clocks < 4 * unit and not self.once:
            ratio = Fraction(leak * unit).limit_denominator(8 * up)
            up, down, clocks = ratio.denominator, max(ratio.numerator, 1), unit
        return Bucket(
            up=up, down=down, jump=jump, decisions=self._decisions, cap=self.cap, once=self.once,
            mirrored=self.mirrored, **timed_keys(goal, min(clocks, MAX_PERIOD / 2)),
        )  # fmt: skip

    @cached_property
    def _decisions(self) -> tuple[int, ...]:
        return axes(self.goal)[0].decisions[:: -1 if self.mirrored else 1]

    def _rate(self, source: Source) -> float:
        ones = np.arange(self.goal.requirement.word + 1, dtype=np.uint16)
        process = per_clock(source, np.minimum(ones[::-1] if self.mirrored else ones, self.cap))
        counts = source.settled @ process.sum(axis=2)
        if not (self.once and counts[1]):
            return float(counts @ np.arange(len(counts)))
        # One over the mean wait for the next one, to which a burst's later ones add nothing.
        leaving = -process[:, 0]
        np.fill_diagonal(leaving, 0)
        np.fill_diagonal(leaving, process[:, 1].sum(axis=1) - leaving.sum(axis=1))
        return 1 / float(source.settled @ np.linalg.solve(leaving, np.ones(len(leaving))))
