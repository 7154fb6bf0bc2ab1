"""Analyzes a machine with too many states for dense matrices, beside a timer that runs freely.

The figures are found as in `timed`, with sparse matrices in place of dense ones. Two kinds of
machine keep those sparse. One hardly moves within a period, so the squares of an ordinary clock's
matrix stay sparse. The other counts errors, and is cleared by the tick, so few states begin a
period; its clocks are uniformized.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fewbits.exact.elimination import eliminate
from fewbits.exact.machine import require_tabulable
from fewbits.exact.paths import sparse
from fewbits.exact.solving import log_largest
from fewbits.exact.sparse_powers import FillInError, SparsePowers
from fewbits.exact.timers.large_bound import LargePhaseBound
from fewbits.exact.timers.timed import FreeTimerChain, Period
from fewbits.exact.uniformized import UniformizedPowers
from fewbits.spec.errors import InputError
from fewbits.spec.numbers import LOG_RANGE


@dataclass(frozen=True, eq=False, kw_only=True)
class LargeTimerChain(FreeTimerChain):
    """The chain of a machine with many states, whose periods are all `timer` clocks."""

    def matrix(self, moves: NDArray[np.int32], taken: Any = True) -> csr_array:
        """Return the chance of going from each state to each other by `moves`, all of which are
        taken."""
        return sparse(moves, self._chances)

    def log_rough_deadline(self, confidence: float) -> float:
        """Let the longest mean wait from a period's start stand for the deadline.

        That only has to show which sources are the worst, and takes no search of the phases.
        """
        if self.log_error > math.log10(1 - confidence):
            return math.inf
        return self._waits[0]

    def _one_period(self, inside: NDArray[np.bool_], clock: csr_array, tick: csr_array) -> Period:
        """Join an ordinary `clock` and a `tick` into a whole period, and write it as a table.

        Squaring is not tried for a window, whose tick leads to few states. Only those have a column
        in the period's matrix. Each row of the table is filled up with moves that have no chance.
        """
        begins = np.unique(tick.indices)
        clocks: Any = UniformizedPowers(clock)
        if len(begins) > len(inside) // 16:
            with suppress(FillInError):
                squares = SparsePowers(clock)
                squares.square(self.timer.bit_length())
                clocks = squares
        (whole,) = clocks.carried([self.timer - 1], tick[:, begins])
        widths = np.diff(whole.indptr)
        require_tabulable(len(inside), widths.max())
        is_used = np.arange(widths.max()) < widths[:, np.newaxis]
        moves, chances = np.zeros(is_used.shape, np.int32), np.zeros(is_used.shape)
        moves[is_used], chances[is_used] = begins[whole.indices], whole.data
        return Period(clocks, tick, whole, eliminate(moves, chances, inside))

    def _log_error_beyond_floats(self, log_share: float) -> float:
        """Keep `log_share`, unless the chain stays both right and wrong for too long to resolve."""
        for inside in self.wrong, ~self.wrong:
            waits, _ = self._gathered(inside)
            if log_largest(waits) <= LOG_RANGE:
                return log_share
        raise InputError(
            f"under {self.source} the decision changes too seldom either way for its share of the "
            f"time to be resolved: less than once in 1e{LOG_RANGE} clocks; "
            "move that p away from the threshold"
        )

    def _log_reaction_beyond_floats(self) -> float:
        """Give the end of the range that floats resolve, which the true reaction exceeds."""
        return LOG_RANGE

    @cached_property
    def _bound(self) -> LargePhaseBound:
        """The bound on the chance of being wrong, over all states and phases."""
        return LargePhaseBound(
            *self._bounded,
            relapses=self._relapses[0],
            mean_periods=10 ** min(self._waits[0], 99) / self.timer,
        )
