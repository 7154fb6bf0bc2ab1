"""Follows a chain's chance of being wrong, one step at a time."""

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.interrupts import uninterrupted
from fewbits.loops import compiled


@uninterrupted
@compiled(fastmath=True)
def worst_chances(
    moves: NDArray[np.int32],
    chances: NDArray[np.float64],
    wrong: NDArray[np.float64],
    steps: int,
    enough: float,
) -> NDArray[np.float64]:
    """Return after each step the highest mean of `wrong` from any state, until it is `enough`.

    Each step replaces a state's value with the mean of its successors', so one pass covers every
    start. Two buffers take turns, and `wrong` is overwritten. The rows of `chances` repeat.
    """
    worst = np.empty(steps + 1)
    earlier, worst[0] = np.empty_like(wrong), wrong.max()
    for step in range(steps):
        if worst[step] <= enough:
            return worst[: step + 1]
        wrong, earlier, highest, row = earlier, wrong, 0.0, 0
        for state in range(len(moves)):
            chance = 0.0
            for symbol in range(moves.shape[1]):
                target = np.uint32(moves[state, symbol])
                chance += chances[row, symbol] * earlier[target]
            row = row + 1 if row + 1 < len(chances) else 0  # a remainder would be slower
            # Subnormal floats are many times slower, and this is only compared with 1.
            wrong[state] = chance if chance > 1e-200 else 0.0
            highest = max(highest, chance)
        worst[step + 1] = highest
    return worst
