"""The window counter that an engineer would write: the shortest that is accurate enough."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewbits.design.axis import neighbours
from fewbits.design.baselines import Baseline, crossings, judged_blockwise
from fewbits.design.family import takes_single_samples, timed_keys
from fewbits.design.goal import Goal, Trial
from fewbits.exact.blocks import band_chances
from fewbits.exact.words import per_clock, summed
from fewbits.spec.cases import bands
from fewbits.spec.core import MAX_BLOCK
from fewbits.spec.sources import Chances, Source
from fewbits.spec.timed import MAX_PERIOD, TimedWindow
from fewbits.spec.window import Window

_CROWDED_WORD = 0.02
"""With more ones than this in a word, an OR loses enough of them to matter."""
_MARGINS = (1, 1.05, 1.15, 1.4, 2)
"""An alarm that rises early is wrong for longer than the count alone says, by up to these."""
_MOST_QUICK_STATES, _MOST_STATES = 200, 640


class Windows(Baseline):
    """It counts whichever symbol is rarer, and raises its alarm as soon as the count is reached.

    With a count too high for that analysis it waits for the window's end, which takes as long to
    clear.
    """

    role = "window"

    def search(self, goal: Goal, tried: Sequence[Trial]) -> Iterator[Trial]:
        # Only buckets take words too, and they tell only two rates apart.
        self._is_the_last_hope = not (tried or takes_single_samples(goal))
        return super().search(goal, tried)

    def sized(self, goal: Goal) -> Iterator[Trial]:
        for margin in _MARGINS:
            if (shortest := self._shortest(margin)) is None:
                return
            clocks, cuts = shortest
            states = 2 * cuts[-1] * max(len(source.process) for _, source in self._points)
            keys = {"thresholds": cuts, "decisions": self._decisions, "mirrored": self._mirrored}
            if states > _MOST_QUICK_STATES and self.takes_plain_bits:
                yield judged_blockwise(goal, Window(length=clocks, **keys))  # type: ignore[arg-type]
                return
            if states > _MOST_STATES and not self._is_the_last_hope:
                return
            core = TimedWindow(cap=self._cap, **keys, **timed_keys(goal, clocks))  # type: ignore[arg-type]
            if (trial := goal.judge(core)).inaccuracy <= 0 or goal.budget:
                break
        yield trial

    def _shortest(self, margin: float) -> tuple[int, tuple[int, ...]] | None:
        unit = self.goal.requirement.whole_tick or 1
        doubled = (unit << n for n in range((MAX_PERIOD // unit).bit_length()))
        enough = next((clocks for clocks in doubled if self._thresholds(clocks, margin)), None)
        if enough is None:
            return None
        lengths = range(unit * (enough // unit // 2 + 1), enough + 1, unit)
        found = lengths[
            bisect_left(lengths[:-1], True, key=lambda n: bool(self._thresholds(n, margin)))
        ]
        # Whole thresholds make the error ragged, so a somewhat shorter window may do as well.
        shorter = np.unique(np.linspace(0.8 * found, found, 60) // unit).astype(int) * unit
        each = ((n, self._thresholds(n, margin)) for n in [*shorter[shorter > 0].tolist(), found])
        return next((clocks, cuts) for clocks, cuts in each if cuts)

    def _thresholds(self, clocks: int, margin: float) -> tuple[int, ...] | None:
        """Each in turn is made the lowest that is accurate enough, from where likelihoods cross."""
        trials = clocks * (1 if self._cap else self.goal.requirement.word)
        is_too_high = self._gaps[0][0] * trials > MAX_BLOCK  # for any window, and slow to sum
        if is_too_high or (cuts := crossings(self._gaps, trials)) is None:
            return None
        is_accurate = False
        for place in reversed(range(len(cuts))):
            low, high = np.multiply(self._gaps[place], trials)
            low = max(low, 1, *(cut + 1 for cut in cuts[:place]))
            high = max(min([math.ceil(high), *(cut - 1 for cut in cuts[place + 1 :])]), low)
            spread = np.r_[np.linspace(low, high, 256), np.geomspace(low, high, 256)]
            choices = np.tile(cuts, (len(options := np.unique(spread.astype(int))), 1))
            choices[:, place] = options
            spell = clocks * self.goal.requirement.word
            passing = choices[self.accurate(margin * self._errors(clocks, trials, choices), spell)]
            if len(passing):
                cuts, is_accurate = tuple(passing[0].tolist()), True
        return cuts if is_accurate else None

    def _errors(self, clocks: int, trials: int, choices: NDArray[np.int64]) -> Chances:
        """For each choice of thresholds, each case's chance of a wrong verdict."""
        errors = np.zeros((len(choices), len(self.goal.cases)))
        for case, source in self._points:
            if source.has_memory:
                counts = source.settled @ summed(self._counted(source), clocks, _MOST_STATES).sum(
                    axis=2
                )
                band = (np.arange(len(counts))[:, np.newaxis, np.newaxis] >= choices).sum(axis=2)
                wrong = counts @ (np.array(self._decisions)[band] != self.goal.cases[case].decision)
            else:
                chances = band_chances(self._chance(source), trials, choices)
                wrong = chances @ np.not_equal(self._decisions, self.goal.cases[case].decision)
            errors[:, case] = np.maximum(errors[:, case], wrong)
        return errors

    def _counted(self, source: Source) -> Chances:
        """The process of what each clock adds to the count."""
        ones = np.arange(self.goal.requirement.word + 1, dtype=np.uint16)
        return per_clock(
            source, np.minimum(ones[::-1] if self._mirrored else ones, self._cap or len(ones))
        )

    def _chance(self, source: Source) -> float:
        """That a clock counts, behind an OR, or else that a sample does."""
        if self._cap:
            return float(source.settled @ self._counted(source)[:, 1].sum(axis=1))
        return float(source.distribution[1 - self._mirrored])

    @cached_property
    def _points(self) -> list[tuple[int, Source]]:
        return [(case, each) for case, sources in enumerate(self.goal.probes) for each in sources]

    @cached_property
    def _gaps(self) -> list[tuple[float, float]]:
        """The chances on either side of each threshold."""
        gaps = [(self._chance(low), self._chance(high)) for low, high in neighbours(self.goal)]
        return [(high, low) for low, high in reversed(gaps)] if self._mirrored else gaps

    @cached_property
    def _decisions(self) -> tuple[int, ...]:
        decisions = tuple(self.goal.cases[run[0]].decision for run in bands(self.goal.cases))
        return decisions[::-1] if self._mirrored else decisions

    @cached_property
    def _mirrored(self) -> bool:
        return bool(np.mean([source.ones for _, source in self._points]) > 0.5)

    @cached_property
    def _cap(self) -> int | None:
        word = self.goal.requirement.word
        most = max(source.distribution[1 - self._mirrored] for _, source in self._points)
        return 1 if word == 1 or word * most < _CROWDED_WORD else None
