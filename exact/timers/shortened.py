"""Cuts a machine's long periods short, to look for paths in it.

A steady input soon brings the state to rest, or into a loop. So one clock in the middle of a period
can stand for very many, if they are a whole number of each loop.

That is the *long clock*. The time to *settle* is the most clocks that a steady input takes to bring
the state into its loop.

A timed machine's `moves` are those of an ordinary clock, by [state, letter, event]. `lengths` has
each state's period, `restarts` marks the moves that begin a new one, and `phase` is the clocks of
the first that have passed at reset.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.paths import Runs, closed_set_names, distances_to, quickest_path, times_to
from fewbits.exact.timed_machine import TimedMachine
from fewbits.spec.errors import InputError

_LEAST_SETTLING = 32
"""Room for a path that needs a changing input, unless the states are fewer, or very many."""
_MOST_STATES = 1 << 23


class TooDeepError(InputError):
    """A count within a window is too long for the window to be cut short."""


@dataclass(frozen=True, eq=False)
class Shortened:
    """A `machine` as the plain machine `whole`, with its shortened timer among the states.

    State s of `whole` is `machine`'s state `origins[s]`, and takes `clocks[s]` real clocks to
    enter. A state that is `hurried` meets the long clock before it has had the time to come to
    rest. It `skips_phases` if some state is not met at every phase between its first and its last.
    """

    machine: Machine
    whole: Machine
    origins: NDArray[np.intp]
    clocks: NDArray[np.float64]
    hurried: NDArray[np.bool_]
    skips_phases: bool = False

    @cached_property
    def moves(self) -> NDArray[np.int32]:
        """The table of moves, with a column for each letter and random event."""
        return self.whole.edges

    def steady(self, column: int) -> NDArray[np.int32]:
        """Return the table of moves that has only one `column`."""
        return self.moves[:, column : column + 1]

    def column(self, sample: int) -> int:
        """Return the column of a clock on which every sample is `sample`, with the first random
        event.
        """
        letters = self.machine.letters
        # `letters` is indexed by a word's ones, so [-0] is a word of zeros and [-1] one of ones.
        return int(sample if letters is None else letters[-sample]) * len(self.machine.chances)

    def times_to(self, goals: NDArray[np.bool_], column: int | None = None) -> NDArray[np.float64]:
        """Count from each state the fewest clocks to one of `goals`, by any input or by one
        `column`.
        """
        return times_to(self.moves if column is None else self.steady(column), goals, self.clocks)

    def stays_at(self, decision: int, column: int) -> NDArray[np.bool_]:
        """Tell for each state whether one steady input keeps the output at `decision` for ever."""
        return np.isinf(self.times_to(self.whole.decisions != decision, column))

    def settled(self, column: int) -> NDArray[np.bool_]:
        """Tell for each state whether an endless run of one input keeps visiting it."""
        return closed_set_names(self.steady(column)) >= 0

    def leaps(self, column: int) -> Iterator[tuple[NDArray[np.int32], NDArray[np.float64]]]:
        """Yield where 1, 2, 4 and more steps of one input lead from each state, and their clocks.

        Together they are enough steps to pass every state.
        """
        onward = self.moves[:, column]
        clocks = self.clocks[onward]
        for _ in range(len(onward).bit_length()):
            yield onward, clocks
            onward, clocks = onward[onward], clocks + clocks[onward]

    def path(self, start: int, goals: NDArray[np.bool_]) -> tuple[Runs | None, int]:
        """Find a shortest input to one of `goals`, as `runs_along` gives it, and that state.

        If no goal can be reached, the result is None and `start`.
        """
        times = self.times_to(goals)
        if times[start] == np.inf:
            return None, start
        columns, states = quickest_path(self.moves, start, times, self.clocks)
        return self.runs_along(columns, states), states[-1]

    def runs_along(self, columns: list[int], states: list[int]) -> Runs | None:
        """Give the real machine's input for the `columns` that lead through `states` here.

        There is none in runs if only an input that keeps changing can outlast a period.

        Each column is one real clock, except where it enters a state by the long clock. The skipped
        clocks are then filled with one steady input that leaves the state as it was, the path's own
        if that does. Equal neighbours are joined into runs of (column, clocks).
        """
        steps = []
        for column, (state, entered) in zip(columns, pairwise(states), strict=True):
            if extra := int(self.clocks[entered]) - 1:
                choices = column, *range(self.moves.shape[1])
                waits = (each for each in choices if self._returns(state, each, extra))
                if (wait := next(waits, None)) is None:
                    return None
                steps.append((wait, extra))
            steps.append((column, 1))
        runs = groupby(steps, key=itemgetter(0))
        return tuple((column, sum(n for _, n in run)) for column, run in runs)

    def _returns(self, state: int, column: int, clocks: int) -> bool:
        """Tell whether so many `clocks` of one input leave the state as it was, within a period.

        It holds the input until the state comes round, without a restart. That loop's length must
        divide `clocks`.
        """
        assert isinstance(self.machine, TimedMachine)
        moves, _, restarts = self.machine.by_column
        state = first = self.origins[state]
        for loop in range(1, len(moves) + 1):
            if restarts[state, column]:
                break
            if (state := moves[state, column]) == first:
                return clocks % loop == 0
        return False


@lru_cache(2)
def shortened(machine: Machine) -> Shortened:
    """Cut the periods of `machine` short. Several figures in a row ask for the same one.

    A long period keeps four times the clocks that settling and a loop take, plus enough for the
    skipped clocks to be a whole number of loops. The short timer then becomes part of the state,
    and the state at the middle phase is charged for the skipped clocks.

    A machine without a timer stands for itself. One that resets within a period keeps the clocks
    from there to its first tick, as far as the short period has them.
    """
    states = machine.states
    if not isinstance(machine, TimedMachine):
        return Shortened(
            machine, machine, np.arange(states), np.ones(states), np.zeros(states, bool)
        )
    moves, loops, sizes = _steady_loops(machine)
    room = min(states, _LEAST_SETTLING, _MOST_STATES // (8 * states))
    loop = math.lcm(*sizes)
    # The clocks in which any steady input brings the state into its loop, and round it.
    rhythm = max(int(distances_to(moves, loops >= 0).max()), room) + loop
    periods, least = machine.lengths, 4 * rhythm
    lengths = np.minimum(periods, least + (periods - least) % loop)
    if int(lengths.max()) * states > _MOST_STATES:
        raise TooDeepError(
            "beside a long timer, a count of over about 1,000 errors is too long to search for the "
            "shortest inputs that show a glitch, a bounce, a stuck input or a faulty clear; "
            "leave out glitch and bounce, and hold a clear port low with --set"
        )
    to_go = periods[machine.start] - machine.phase
    phase = max(int(lengths[machine.start] - to_go), 0) if machine.phase else 0
    brief = replace(machine, lengths=lengths, phase=phase)
    whole = brief.whole()
    # A state of `whole` has the number phase × states + state.
    phases, origins = np.divmod(np.flatnonzero(whole.reached()), states)
    to_middle, skipped = lengths[origins] // 2 - phases, (periods - lengths)[origins]
    hurried = (to_middle > 0) & (to_middle <= rhythm) & (skipped > 0)
    clocks, skips_phases = 1.0 + (to_middle == 0) * skipped, len(origins) < brief.whole_states
    return Shortened(machine, whole.reachable(), origins, clocks, hurried, skips_phases)


def clocks_in_step(machine: Machine) -> int:
    """Give the length of a small count that goes round beside the timer whatever the input, or 0.

    The analysis takes each state to be met at every phase, so its times can be that much too long.
    """
    common = math.gcd(*_steady_loops(machine)[2]) if isinstance(machine, TimedMachine) else 1
    return common if common > 1 else 0


def _steady_loops(machine: TimedMachine) -> tuple[NDArray[np.int32], NDArray[np.int32], set[int]]:
    """Set all steady inputs side by side, as one machine, and find its loops and their lengths.

    Each column of the table gets its own copy of the states, so every state has one move. A move
    that restarts the period counts as staying put. The results are that table, the name of each
    state's loop or −1, and the set of the loops' lengths.
    """
    moves, _, restarts = machine.by_column
    places = np.arange(moves.size).reshape(-1, len(moves))
    moves = np.where(restarts.T, places, places[:, :1] + moves.T).reshape(-1, 1)
    loops = closed_set_names(moves)
    return moves, loops, set(np.unique(loops[loops >= 0], return_counts=True)[1].tolist())
