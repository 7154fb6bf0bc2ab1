"""Sizes the window counter that an engineer would write: the shortest that is accurate enough.

A window's errors are tails of the distribution of its count, so no chain is solved until its length
is known. That length is found by doubling and then bisection.

`self.accurate(errors, episode)` tells which rows of the cases' errors meet the bounds on accuracy,
if a wrong episode lasts so many samples. The front end counts each word up to its `cap`, which is 1
for an OR and else the whole word, and counts zeros if it is `mirrored`.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.design.baselines import (
    Baseline,
    evaluate_blockwise,
    has_closed_forms,
    likelihood_thresholds,
)
from fewbits.design.family import Candidate
from fewbits.design.fronts import CountingFrontEnd
from fewbits.design.goal import NEAR_MISS, Goal, Trial
from fewbits.exact.blocks import band_chances
from fewbits.exact.words import summed
from fewbits.spec.bounds import Holds
from fewbits.spec.core import MAX_BLOCK
from fewbits.spec.sources import Source
from fewbits.spec.timed import MAX_PERIOD, TimedWindow
from fewbits.spec.window import Window

_CROWDED_WORD = 0.02
"""With more ones than this in a word, an OR loses enough of them to matter."""
_MARGINS = (1, 1.05, 1.15, 1.4, 2)
"""An alarm that rises early is wrong for longer than the count alone says, by up to these."""
_MOST_QUICK_STATES = 200
_MOST_STATES = 640


class Windows(Baseline):
    """Counts whichever bit is rarer, and raises its alarm as soon as the count is reached.

    With a count too high for that analysis it waits for the window's end, which takes as long to
    clear.
    """

    role = "window"

    def smallest(self, goal: Goal, tried: Sequence[Candidate]) -> Trial | None:
        """Size a window with ever more margin on its error, until its whole chain is accurate.

        `cuts` are the thresholds on the count, and a hold band needs `lower_cuts` for the way down.
        Without those, a large window on plain bits is evaluated as one
        that waits for its end, by binomial tails. One that is too large otherwise is given up, if
        another family can serve.

        In a bit budget the first window stands, since it is sized for the error that other families
        reached and not for the goal. If no margin is enough, the last trial is returned.
        """
        # Only buckets take words too, and they tell only two rates apart.
        has_alternatives = tried or goal.takes_single_samples
        front = self._front
        for margin in _MARGINS:
            if (shortest := self._shortest(margin)) is None:
                return None
            clocks, (cuts, lower_cuts) = shortest
            # The chain has about a state for each count, state of the alarm and state of the
            # source.
            states = 2 * cuts[-1] * max(goal.source_states)
            keys: Any = {
                "thresholds": cuts,
                "decisions": front.decisions,
                "mirrored": front.mirrored,
            }
            if lower_cuts[0] < cuts[0]:
                keys["release"] = lower_cuts[0]
            elif states > _MOST_QUICK_STATES and has_closed_forms(goal):
                return evaluate_blockwise(goal, Window(length=clocks, **keys))
            if states > _MOST_STATES and has_alternatives:
                return None
            cap = 1 if front.cap == 1 else None
            if goal.requirement.input == "count":  # No more need be told apart than the threshold.
                cap = min(front.cap, (1 << cuts[-1].bit_length()) - 1)
            # An exact deadline takes seconds here, and beside a timer its estimate is close.
            trial = goal.confirm(
                goal.estimate(TimedWindow(cap=cap, **keys, **goal.timed_keys(clocks))),
                NEAR_MISS / 3,
            )
            if trial.inaccuracy <= 0 or goal.bit_budget:
                break
        return trial

    def _shortest(self, margin: float) -> tuple[int, Any] | None:
        """Return the clocks of about the shortest accurate window, and its thresholds each way.

        The length doubles until it suffices, and bisection then narrows it. Last, 60 lengths from
        four fifths of that up are scanned for the first that suffices.

        Lengths are whole multiples of `unit`, the clocks in any tick that the requirement offers.
        The result is None if even the longest timer is too short.
        """
        unit = self.goal.requirement.whole_tick or 1

        has_band = self.goal.has_one_threshold and self.goal.requirement.find(Holds)
        low, high, *_ = self._front.decisions

        def both_ways(ticks: int) -> Any:
            """Return the thresholds for the way up and for the way down, if there are both."""
            up = self._thresholds(ticks * unit, margin, low)
            down = self._thresholds(ticks * unit, margin, high) if up and has_band else up
            return down and (up, down)

        doubling = (1 << n for n in range((MAX_PERIOD // unit).bit_length()))
        if not (enough := next(filter(both_ways, doubling), 0)):
            return None
        found = bisect_left(range(enough), True, enough // 2 + 1, key=lambda n: bool(both_ways(n)))
        # Whole thresholds make the error ragged, so a somewhat shorter window may do as well.
        shorter = np.unique(np.linspace(0.8 * found, found, 60, dtype=int)).tolist()
        return next(
            (n * unit, cuts) for n in filter(None, [*shorter, found]) if (cuts := both_ways(n))
        )

    def _thresholds(self, clocks: int, margin: float, decision: int) -> tuple[int, ...] | None:
        """Find thresholds that make a window of so many `clocks` accurate, if there are any.

        They are those in force while it has that `decision`, so other hold bands do not count.

        They start where the likelihoods cross. Each in turn is then made as low as it can be.

        From the highest down, a threshold is tried at a grid of values between the mean counts on
        its two sides, and within its neighbours. Each row of `choices` is one set of thresholds. A
        row passes if each case's worst error, times `margin`, meets the bounds.

        `trials` is the most that the window can count, as the n of a binomial. A wrong episode is
        taken to last one window.
        """
        samples = clocks * self.goal.requirement.word
        trials = clocks * self._front.cap
        # These are the chances on either side of each threshold, from the lowest count up.
        pairs = self.goal.facing_probes_in(decision)
        chances = sorted(sorted(map(self._chance, pair)) for pair in pairs)
        is_too_high = chances[0][0] * trials > MAX_BLOCK  # for any window, and slow to sum
        if is_too_high or (cuts := likelihood_thresholds(chances, trials)) is None:
            return None
        accurate_cuts = None
        for place in reversed(range(len(cuts))):
            low, high = np.multiply(chances[place], trials)
            # These are the neighbouring thresholds, with 0 and ∞ past the two ends.
            below, _, above, *_ = (0, *cuts, math.inf)[place:]
            low = max(low, below + 1)
            high = max(min(math.ceil(high), above - 1), low)
            spread = np.linspace(low, high, 256), np.geomspace(low, high, 256)
            options = np.unique(np.array(spread, int))
            choices = np.tile(cuts, (len(options), 1))
            choices[:, place] = options
            errors = [
                np.max(
                    [self._errors(source, case.decision, clocks, choices) for source in probes], 0
                )
                * (case.decision == decision or not case.only_holds)
                for case, probes in zip(self.goal.cases, self.goal.probes, strict=True)
            ]
            if len(passing := choices[self.accurate(margin * np.transpose(errors), samples)]):
                cuts = accurate_cuts = tuple(passing[0].tolist())
        return accurate_cuts

    def _errors(self, source: Source, truth: int, clocks: int, cuts: NDArray[np.int64]) -> Any:
        """Return, for each row of thresholds, the chance that a window does not decide `truth`.

        Independent samples give a binomial count. For bursts, `summed` convolves the source's
        process over the window, which gives the count's distribution up to `_MOST_STATES`.
        """
        is_wrong = np.not_equal(self._front.decisions, truth)
        if not source.has_memory:
            return band_chances(self._chance(source), clocks * self._front.cap, cuts) @ is_wrong
        counts = source.settled @ summed(self._front.process(source), clocks, _MOST_STATES).sum(2)
        bands = np.greater_equal.outer(np.arange(len(counts)), cuts).sum(axis=2)
        return counts @ is_wrong[bands]

    def _chance(self, source: Source) -> float:
        """Return the chance that a clock counts, behind an OR, or else that a sample does."""
        return self._front.rate(source) / self._front.cap

    @cached_property
    def _front(self) -> CountingFrontEnd:
        """Choose an OR of each word if that loses little, and otherwise the full count.

        It counts zeros if ones are the majority, on average over the probes.
        """
        shares = np.array([each.distribution for each in chain(*self.goal.probes)])
        word = self.goal.requirement.word
        mirrored = bool(shares[:, 1].mean() > 0.5)
        is_crowded = word * shares[:, 1 - mirrored].max() >= _CROWDED_WORD
        return CountingFrontEnd(self.goal, word if is_crowded else 1, mirrored)
