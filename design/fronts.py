"""A timed machine's front end: what it counts in each word, and the leaks that suit that count.

A bucket's *leak* is the mean count per clock at which its level neither rises nor falls.

`goal.facing_probes[0]` has the two sources nearest to the threshold, one on each side. With a hold
band, each part of a bucket has its own two, and is a CUSUM test between them.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from fewbits.design.axis import bit_evidence
from fewbits.design.goal import Goal
from fewbits.exact.words import per_clock
from fewbits.spec.core import MAX_LEVELS
from fewbits.spec.sources import Chances, Source
from fewbits.spec.timed import MAX_PERIOD, Bucket

_LONGEST_UPPER_STEP = 16


@dataclass(frozen=True)
class CountingFrontEnd:
    """Counts the ones in each word up to `cap`, or if `mirrored` the zeros.

    With `once`, all those between two ticks count as one, so that a burst does. Rates and
    leaks are those of one `part` of a bucket: 0 for the lower, and 1 for the upper.
    """

    goal: Goal
    cap: int
    mirrored: bool
    once: bool = False
    part: int = 0

    @classmethod
    def of_rarer_symbol(cls, goal: Goal, cap: int, once: bool = False) -> "CountingFrontEnd":
        """Return the front end that counts whichever bit is rarer around the threshold."""
        return cls(goal, cap, sum(source.ones for source in goal.facing_probes[0]) > 1, once)

    @property
    def decisions(self) -> tuple[int, ...]:
        """List the decisions from that of the lowest count up."""
        return self.goal.band_decisions[:: -1 if self.mirrored else 1]

    def process(self, source: Source) -> Chances:
        """Return the source's process over one clock, with the count as its symbol.

        Entry [state, count, next] is the chance of that count and that next state of the source.
        `per_clock` takes the count for each number of ones that a word can have.
        """
        ones = np.arange(self.goal.requirement.word + 1)
        return per_clock(source, np.minimum(ones[::-1] if self.mirrored else ones, self.cap))

    def rate(self, source: Source) -> float:
        """Return the mean count per clock.

        `source.settled` is the stationary distribution of the source's states.
        """
        process = self.process(source)
        counts = source.settled @ process.sum(axis=2)
        if not (self.once and counts[1]):
            return float(counts @ np.arange(len(counts)))
        # It is one over the mean wait for the next one, to which a burst's later ones add nothing.
        # `leaving` is I − Q, where Q has the moves that count nothing, so the mean waits w solve
        # leaving·w = 1. Its diagonal is a sum of the ways out, as 1 − Q would lose rare chances.
        leaving = -process[:, 0]
        np.fill_diagonal(leaving, 0)
        np.fill_diagonal(leaving, process[:, 1].sum(axis=1) - leaving.sum(axis=1))
        return 1 / float(source.settled @ np.linalg.solve(leaving, np.ones(len(leaving))))

    @cached_property
    def rates(self) -> list[float]:
        """Return the rates on the two sides of the threshold, the lower first."""
        return sorted(map(self.rate, *self.goal.facing_probes_in(self.decisions[self.part])))

    @property
    def likelihood_leak(self) -> float:
        """Return the leak at which a bucket's level is a log-likelihood ratio.

        The count is taken as `cap` independent bits. With `up` nats for a one and `down` for a
        zero, the evidence balances at a share down/(up + down) of ones. The clip keeps both finite.
        """
        chances = np.divide(self.rates, self.cap)
        up, down = bit_evidence(*chances.clip(self.rates[1] * 1e-9 / self.cap, 1 - 1e-9))
        return self.cap * down / (up + down)

    @property
    def leak_range(self) -> tuple[float, float]:
        """Return the least and the most leak worth trying. With `once` they are ticks per clock.

        A leak must lie between the two rates, and tuned margins keep it off both: a sixteenth of
        their distance or a hundredth of the higher rate below, and an eighth of the distance above.
        With `once`, a period spans from a quarter of a count to eight counts at the higher rate.
        """
        low, high = self.rates
        if self.once:
            return high / 8, 4 * high
        return max(low + (high - low) / 16, high / 100), high - (high - low) / 8

    def bucket(self, up: int, down: int, leak: float, jump: bool = True) -> Bucket:
        """Return a bucket, not yet sized, whose period gives these steps that `leak`.

        If the period would be too short to set finely, the steps are changed instead.

        The level balances at leak = down/(up·period), or with `once` the period is 1/leak. A period
        is a whole number of `unit`s: clocks, or the requirement's ticks. Below four of those it
        becomes one, and down/up is the nearest fraction with up to eight times the step up.
        """
        unit = self.goal.requirement.whole_tick or 1
        clocks = (1 if self.once else down / up) / leak
        if clocks < 4 * unit and not self.once:
            ratio = Fraction(leak * unit).limit_denominator(8 * up)
            up = ratio.denominator
            down = max(ratio.numerator, 1)
            clocks = unit
        bucket = Bucket(
            up=up, down=down, jump=jump, decisions=self.decisions, cap=self.cap, once=self.once,
            mirrored=self.mirrored, **self.goal.timed_keys(min(clocks, MAX_PERIOD / 2)),
        )  # fmt: skip
        return self._with_upper_steps(bucket, leak)

    def _with_upper_steps(self, bucket: Bucket, leak: float) -> Bucket:
        """Give the upper part its own steps, if a hold band sets its rates apart from the lower's.

        Both parts meet a deadline soonest with leaks that lie a little towards the band. So where
        `leak` is the lower part's likelihood leak times a `shift`, the upper part gets its own
        divided by that, by means of a longer step up.

        If that step would take too many levels, the period grows instead, and the lower part's step
        down with it.
        """
        upper = replace(self, part=1)
        if upper.rates == self.rates or bucket.latch:
            return bucket
        shift = 1 if self.once else leak / self.likelihood_leak
        gain = bucket.up * self.likelihood_leak / upper.likelihood_leak * shift**2
        stretch = math.ceil(gain / max(_LONGEST_UPPER_STEP, bucket.up))
        if stretch > 1 and bucket.interval > 1 and not self.once:
            keys = self.goal.timed_keys(min(bucket.interval * stretch, MAX_PERIOD / 2))
            bucket = bucket.changed(down=bucket.down * stretch, upper_down=bucket.down, **keys)
            gain /= stretch
        return bucket.changed(upper_up=min(round(gain) or 1, MAX_LEVELS))
