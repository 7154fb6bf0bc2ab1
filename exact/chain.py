"""A Markov chain that can also say from when on its decision is right.

`allowed` is the chance of being wrong that a deadline leaves, 1 − confidence.

Each clock brings `word` samples, whose effect shows `delay` clocks late. `log_reaction_clocks` is
the mean time until the decision is first right, from the worst state, and is infinite if there is a
trap.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fewbits.exact import deadline
from fewbits.exact.deadline import Deadline
from fewbits.exact.markov import MarkovChain
from fewbits.spec.errors import require_range

# A longer time is not followed, so that counts of clocks fit 64 bits.
_MOST_CLOCKS = 1 << 62


@dataclass(frozen=True, eq=False, kw_only=True)
class Chain(MarkovChain):
    """All that a machine does under one source: the figures of its chain, and its deadlines.

    `settles` takes a column of `moves` and a decision. It gives the clocks of that input alone
    that lead to that decision for good from any state, or None.
    """

    settles: Callable[[int, int], int | None]
    _deadlines: dict[tuple[float, float], Deadline | None] = field(default_factory=dict, init=False)

    def deadline(self, confidence: float, wanted: float = math.inf) -> Deadline | None:
        """Find the time from which the decision is right with `confidence`, from the worst state.

        It does not depend on `wanted`, unless it is only a bound that is later than that. It is
        then refined, as far as that can show the time to be enough.
        """
        key = confidence, wanted
        if key not in self._deadlines:
            allowed = 1 - confidence
            if self.never_settles(confidence):
                found = None
            elif wanted == math.inf:
                found = self._in_samples(
                    self._steady_deadline(allowed) or self._find_deadline(allowed)
                )
            else:
                found = self.deadline(confidence)
                is_told = found and (found.exact or found.samples <= wanted)
                if not is_told and 0 <= (clocks := self._clocks(wanted)) < _MOST_CLOCKS:
                    found = self._in_samples(self._refined(allowed, clocks)) or found
            self._deadlines[key] = found
        return self._deadlines[key]

    def never_settles(self, confidence: float) -> bool:
        """Tell whether a trap, or the long-run error, rules out any deadline."""
        return self.log_error > math.log10(1 - confidence) or self.has_trap

    def is_late(self, confidence: float, wanted: float) -> bool:
        """Tell whether a time that `deadline` cannot show to be enough is surely too short."""
        clocks = self._clocks(wanted)
        # If it were enough from every state, the mean time would be at most clocks / confidence.
        if clocks <= 0 or math.log10(clocks / confidence) < self.log_reaction_clocks:
            return True
        return clocks < _MOST_CLOCKS and self._is_late(1 - confidence, clocks)

    def log_deadline(self, confidence: float, wanted: float) -> float:
        """Return the logarithm of `deadline`, which is infinite if none was found."""
        return deadline.log_samples(self.deadline(confidence, wanted))

    def log_rough_deadline(self, confidence: float) -> float:
        """Estimate the deadline quickly, for a search to steer by."""
        return self._log_samples(deadline.log_rough(self, 1 - confidence))

    def log_deadline_error(self, wanted: float) -> float:
        """Return the error as it counts against a deadline of `wanted` samples."""
        return deadline.log_error_counted(self, wanted / self.word)

    def wrong_at(self, clocks: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return the chance of being wrong from the worst state, after each of the rising
        `clocks`."""
        require_range("for a machine of this size, steps", clocks[-1], 0, deadline.most_steps(self))
        return self.wrong_after(int(clocks[-1]))[clocks]

    def _steady_deadline(self, allowed: float) -> Deadline | None:
        """Return the time to settle, if the input will most likely not change in that time.

        It needs a source without memory, which has one row of `chances`. `others` is the chance of
        any input but the likeliest. If the chance of such an input during the settling time is
        `allowed` or less, that time is the deadline. The mean reaction gives a quick first test of
        the same.

        The time is exact only if `allowed` is under a half: the steady input is then itself
        likelier than `allowed`, so no shorter time can be enough.
        """
        chances = self.chances[0]
        others = np.sort(chances)[:-1].sum()
        is_steady = len(self.chances) == 1 and others <= allowed < 0.5
        if not is_steady or others * 10 ** min(self.log_reaction_clocks, 300) > allowed:
            return None
        clocks = self.settles(int(chances.argmax()), self.truth)
        # The middle term is 1 − (1 − others)^clocks.
        if clocks is None or -math.expm1(clocks * math.log1p(-others)) > allowed:
            return None
        return Deadline(clocks, exact=True)

    def _find_deadline(self, allowed: float) -> Deadline | None:
        """Find the deadline in clocks, or an upper bound on it."""
        return deadline.find(self, allowed)

    def _refined(self, allowed: float, clocks: int) -> Deadline | None:
        """Look harder for a deadline of at most so many `clocks`.

        It follows the chance of being wrong step by step, if the mean reaction or `clocks` is
        within the number of steps that can be afforded.
        """
        most = deadline.most_steps(self)
        is_worth_it = clocks <= most or self.log_reaction_clocks < math.log10(most)
        return deadline.stepped(self, allowed, clocks) if is_worth_it else None

    def _is_late(self, allowed: float, clocks: int) -> bool:
        """Tell whether `clocks` are surely too few, given that `_refined` found no deadline.

        They are if all of them could be stepped through, since that search is exact.
        """
        return clocks <= deadline.most_steps(self)

    def _clocks(self, samples: float) -> int:
        """Count the clocks whose effect shows within so many `samples`."""
        return int(min(samples, 1e300) // self.word) - self.delay

    def _in_samples(self, found: Deadline | None) -> Deadline | None:
        return found and found._replace(samples=self.samples(found.samples))
