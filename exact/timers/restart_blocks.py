"""Follows a chain whose long counters the samples restart, a block of clocks at a time.

Where in its block a period ends is then not known, so the worst place is taken. That is exact for
blocks of one clock, and otherwise an upper bound.

The work goes backwards in time. A vector holds, for each state, the mean of some values a number of
clocks later, and a matrix times that vector adds one clock.

`Powers.square(b)` is the matrix of 2^b clocks, and `Powers.envelope(b, v)` bounds the mean of v
from above over any fewer clocks than that.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.powers import Floats, Powers


@dataclass(frozen=True)
class RestartChain:
    """The matrices of a chain whose periods the samples restart.

    `clock` is that of an ordinary clock, `tick` that of a period's last, and `onward` the part of
    `clock` that restarts nothing. Each state has a period of `lengths` clocks, occurs from its
    `earliest` phase to its `latest`, and has a 1 in `wrong` if its decision is wrong.
    """

    clock: Floats
    onward: Floats
    tick: Floats
    lengths: NDArray[np.int64]
    earliest: NDArray[np.int64]
    latest: NDArray[np.int64]
    wrong: Floats

    @cached_property
    def periods(self) -> list[int]:
        """The lengths of the periods that last more than a clock, in rising order."""
        return sorted(set(self.lengths.tolist()) - {1})

    @cached_property
    def clocks(self) -> Powers:
        """The powers of an ordinary clock's matrix."""
        return Powers(self.clock)

    def unrolled(self, length: int) -> "RestartChain":
        """Return the same chain with a state for each phase of the periods of that `length`.

        The states of that length stand for phase 0, and a copy of them is appended for each later
        phase. A move that restarts nothing leads to the next copy, and the last copy moves as on a
        tick. All of these then have periods of one clock.
        """
        members, count = np.flatnonzero(self.lengths == length), len(self.lengths)
        origins = np.r_[np.arange(count), np.tile(members, length - 1)]
        copies = [members, *np.arange(count, len(origins)).reshape(length - 1, -1)]
        clock, onward, tick = (
            np.pad(matrix[origins], ((0, 0), (0, len(origins) - count)))
            for matrix in (self.clock, self.onward, self.tick)
        )
        within = self.onward[members][:, members]
        for now, following in pairwise(copies):
            clock[now] -= onward[now]
            clock[np.ix_(now, following)] = within
        clock[copies[-1]] = tick[copies[-1]]
        phases = np.pad(np.arange(1, length).repeat(len(members)), (count, 0))
        lengths, earliest, latest = (x[origins] for x in (self.lengths, self.earliest, self.latest))
        is_unrolled, is_unmet = lengths == length, (phases < earliest) | (phases > latest)
        return RestartChain(
            clock,
            onward,
            tick,
            lengths=np.where(is_unrolled, 1, lengths),
            # A copy for a phase that never occurs gets the empty range of phases from 1 to 0.
            earliest=np.where(is_unrolled, is_unmet, earliest),
            latest=np.where(is_unrolled, 0, latest),
            wrong=self.wrong[origins],
        )


class Blocks:
    """Upper bounds on the mean of `values` after each number of blocks of 2^`doublings` clocks.

    They are found backwards in time, a block at a time. A block must be at most half of any period.

    `_fresh[n]` has the bound after n blocks, from each state at the start of its period.
    """

    def __init__(self, chain: RestartChain, doublings: int, values: Floats) -> None:
        self.clocks = 1 << doublings
        self._chain, self._doublings = chain, doublings
        self._counters = [_Counter(chain, length, doublings, values) for length in chain.periods]
        self._fresh = [values]

    def bounds(self, blocks: int) -> Floats:
        """Bound the mean after so many `blocks`, from every state at each phase in which it is
        met.

        It first extends `_fresh` as far as needed. A state whose period is one clock takes a block
        of ordinary clocks, and each `_Counter` steps the states of its own length. The result is
        one flat list of bounds, of which callers take the worst.
        """
        chain = self._chain
        while len(self._fresh) <= blocks:
            fresh = self._fresh[-1]
            soon = chain.clocks.envelope(self._doublings, fresh)
            later = chain.clocks.square(self._doublings) @ fresh
            for each in self._counters:
                later[each.states] = each.step(fresh, soon)
            self._fresh.append(later)
        brief = self._fresh[blocks][(chain.lengths == 1) & (chain.earliest == 0)]
        return np.concatenate([brief, *(each.bounds(blocks) for each in self._counters)])


class _Counter:
    """The `states` of one `length`, whose phases go in blocks too.

    From any but the last block of phases, the bound is what it would be if the period were endless,
    plus the difference that its end makes, as far as the count lasts until then.
    """

    def __init__(self, chain: RestartChain, length: int, doublings: int, values: Floats) -> None:
        """Prepare the matrices for blocks of 2^`doublings` clocks.

        `_survivals[b]` has the chances of the paths of 2^b clocks that restart nothing, and
        `_restarts[b]` those of all other paths. `_whole_way` survives from the first block of
        phases to the one before the last.

        Three lists gain an entry with each block of time. `_endless` has the bounds if the period
        never ended, `_ending` those from its last block of phases, and `_differences` what the end
        adds to `_endless` from the block before the last.
        """
        self.states = states = np.flatnonzero(chain.lengths == length)
        self._chain, self._doublings = chain, doublings
        self._last_block = (length - 1) >> doublings
        self._may_end_early = length % (1 << doublings) > 0
        self._tick = chain.tick[states]
        self._survivals, self._restarts = [], []
        survival = chain.onward[states][:, states]
        for bit in range(length.bit_length()):
            self._survivals.append(survival)
            if bit <= doublings:
                restarts = chain.clocks.square(bit)[states]
                restarts[:, states] = np.maximum(restarts[:, states] - survival, 0)
                self._restarts.append(restarts)
            survival = survival @ survival
            survival *= survival > 1e-100  # or products of such chances would underflow
        self._whole_way = np.linalg.matrix_power(self._survivals[doublings], self._last_block - 1)
        first = values[states]
        self._endless, self._ending, self._differences = [first], [first], [0 * first]

    def step(self, fresh: Floats, soon: Floats) -> Floats:
        """Go back a block, and return the bounds at the start of a period. `fresh` are those for
        all states, and `soon` bounds their means after any fewer clocks than a block."""
        # From the last block of phases, the tick may come on any clock. Take the worst, by
        # doubling.
        ending, after_restart = self._tick @ soon, self._chain.clock @ soon
        for survival, restarts in zip(self._survivals, self._restarts[:-1], strict=False):
            ending = np.maximum(ending, survival @ ending + restarts @ after_restart)
        survival, restarted = self._survivals[self._doublings], self._restarts[-1] @ fresh
        # `nearly` is from the block of phases before the last, which leads into the last.
        endless, nearly = (
            survival @ each[-1] + restarted for each in (self._endless, self._ending)
        )
        self._endless.append(endless)
        self._ending.append(ending)
        self._differences.append(
            (np.maximum(nearly, ending) if self._may_end_early else nearly) - endless
        )
        # From a period's start, the difference counts only once the count has come that far.
        felt = self._differences[max(len(self._differences) - self._last_block, 0)]
        return np.asarray(endless + self._whole_way @ felt)

    def bounds(self, blocks: int) -> Floats:
        """Bound the mean after so many `blocks`, from these states in each block of phases.

        Row 0 is for the period's last block of phases, and each further row for one block earlier.
        Such a row takes the difference from `lags` blocks of time ago, times the chance of no
        restart for that long. Only the entries of states that occur in their row's phases are
        returned.
        """
        lags = np.arange(min(blocks + 1, self._last_block))
        rows = np.array(self._differences[blocks::-1][: len(lags)])
        for bit in range(len(lags).bit_length()):
            taken = np.flatnonzero(lags >> bit & 1)
            rows[taken] = rows[taken] @ self._survivals[self._doublings + bit].T
        rows = np.vstack([self._ending[blocks], self._endless[blocks] + rows])
        # The blocks of phases in which each state occurs. The last row stands for all before it.
        own = self._last_block - np.arange(len(rows))[:, np.newaxis]
        is_begun = self._chain.earliest[self.states] >> self._doublings <= own
        own[-1] = 0
        is_over = self._chain.latest[self.states] >> self._doublings < own
        return rows[is_begun & ~is_over]
