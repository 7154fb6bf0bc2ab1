"""Proves that more ones never push a machine's decision the other way.

Two copies of the machine get the same input, but for one clock on which the first gets a one more.
If the second can never be right while the first is wrong, no figure of that decision gets worse
as p rises, since any two streams differ by a series of such changes.
"""

from functools import lru_cache

import numpy as np

from fewbits.exact.machine import Machine
from fewbits.exact.timed_machine import TimedMachine

_MOST_PAIRS, _MOST_CLOCKS = 1 << 21, 1 << 14
"""Each takes a second or two, beyond which a scan of the range is no slower."""


@lru_cache(8)
def helpful_direction(machine: Machine, decision: int) -> int:
    """Give 1 if more ones never lose `decision`, −1 if fewer never do, or 0 if neither is shown.

    It searches breadth first through the pairs of states that the two copies can be in. A pair in
    which only one copy has `decision` rules out a direction. The proof is complete when no new pair
    turns up.

    `firsts` are the states of the copy that had the extra one. `letters[n]` is the letter of a word
    with n ones, or None for single bits. If neither direction is ruled out the result is 1, and if
    the search outgrows its limits it is 0.
    """
    if isinstance(machine, TimedMachine) and not machine.is_free:  # the copies would not keep step
        return 0
    letters = np.arange(2) if machine.letters is None else machine.letters
    # These are the distinct pairs of letters whose words differ by one 1.
    fewer, more = np.unique([letters[:-1], letters[1:]], axis=1)
    firsts, seconds = (machine.tables[:, each].ravel() for each in (more, fewer))
    moves, is_right = machine.edges, machine.decisions == decision
    # A state that is only met on a period's last clock takes no ordinary clock, nor does its twin.
    is_due = machine.only_ticks if isinstance(machine, TimedMachine) else None
    seen, directions = set[int](), {1, -1}
    for _ in range(_MOST_CLOCKS):
        keys = (firsts.astype(np.int64) * machine.states + seconds)[firsts != seconds]
        if not (new := set(keys.tolist()) - seen):
            return max(directions)
        seen |= new
        firsts, seconds = np.divmod(np.fromiter(new, np.int64), machine.states)
        gains = is_right[firsts].astype(int) - is_right[seconds]
        directions -= set(np.unique(-gains).tolist())
        if not directions or len(seen) > _MOST_PAIRS:
            break
        taken = np.ones((len(firsts), moves.shape[1]), bool)
        if is_due is not None:
            # The even columns are those of an ordinary clock, and the odd ones those of a tick.
            taken[is_due[firsts] | is_due[seconds], ::2] = False
        firsts, seconds = moves[firsts][taken], moves[seconds][taken]
    return 0
