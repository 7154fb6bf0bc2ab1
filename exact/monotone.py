"""Proves that more ones never push a machine's decision the other way.

Two copies of the machine get the same input, but for one clock on which the first gets a one more.
If the second can never be right while the first is wrong, no figure of that decision gets worse
as p rises, since any two streams differ by a series of such changes.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.timed_machine import TimedMachine
from fewbits.loops import compiled

_MOST_PAIRS = 1 << 23
"""These take a second or two, beyond which a scan of the range is no slower."""


@lru_cache(8)
def helpful_direction(machine: Machine, decision: int) -> int:
    """Give 1 if more ones never lose `decision`, −1 if fewer never do, or 0 if neither is shown.

    `letters[n]` is the letter of a word with n ones, or None for single bits.
    """
    if isinstance(machine, TimedMachine) and not machine.is_free:  # the copies would not keep step
        return 0
    letters = np.arange(2) if machine.letters is None else machine.letters
    # These are the distinct pairs of letters whose words differ by one 1.
    fewer, more = np.unique([letters[:-1], letters[1:]], axis=1)
    firsts, seconds = (machine.tables[:, each].ravel() for each in (more, fewer))
    is_due = machine.only_ticks if isinstance(machine, TimedMachine) else machine.decisions < 0
    pairs = np.unique(firsts.astype(np.int64) * machine.states + seconds)
    moves = np.ascontiguousarray(machine.edges, np.int32)
    return _search_pairs(pairs, moves, machine.decisions == decision, is_due)


@compiled()
def _search_pairs(
    pairs: NDArray[np.int64],
    moves: NDArray[np.int32],
    is_right: NDArray[np.bool_],
    is_due: NDArray[np.bool_],
) -> int:
    """Search all that the two copies can reach from `pairs`, and give the direction that is left.

    A pair is first·states + second, where the first copy had the extra one. A pair in which only
    one copy is right rules out a direction. If neither is ruled out the result is 1.

    A state that `is_due` is only met on a period's last clock, so it takes no ordinary clock, nor
    does its twin. Those are the even columns of `moves`.
    """
    pending, seen, helps, harms = list(pairs), set(pairs), False, False
    while pending:
        first, second = divmod(pending.pop(), len(moves))
        helps |= is_right[first] > is_right[second]
        harms |= is_right[first] < is_right[second]
        if (helps and harms) or len(seen) > _MOST_PAIRS:
            return 0
        ticks_only = int(is_due[first] or is_due[second])
        for column in range(ticks_only, moves.shape[1] * (first != second), 1 + ticks_only):
            pair = np.int64(moves[first, column]) * len(moves) + moves[second, column]
            if pair not in seen:
                seen.add(pair)
                pending.append(pair)
    return -1 if harms else 1
