"""Solves a large chain that soon forgets its start, by stepping a few vectors until they settle.

A shift register is such a chain, and its states are too densely connected to eliminate. Stepping
neither fills in nor subtracts. Each function gives None if its chain has not settled in time.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fewbits.exact.powers import Floats

_MOST_STEPS = 1500
_CHECKED_EVERY = 8
_PRECISION = 1e-12


def stepped_rewards(matrix: csr_array, inside: NDArray[np.bool_], rewards: Floats) -> Floats | None:
    """Return from each state the mean sum of `rewards` until the chain leaves `inside`.

    From each state it follows the mean reward on step t, the chance of leaving on that step, and
    that of still being inside. Once the first is nearly the same multiple of the second everywhere,
    the least and the greatest multiple bound all that is still to come.
    """
    rows, sums = matrix[inside], np.zeros(len(inside))
    within, so_far = rows[:, inside], sums[inside]
    now = np.column_stack([rewards[inside], rows @ ~inside, np.ones(len(so_far))])
    for step in range(_MOST_STEPS):
        reward, leaving, staying = now.T
        if step % _CHECKED_EVERY == 0 and leaving[reward > 0].all():
            multiples = reward[leaving > 0] / leaving[leaving > 0]
            sums[inside] = so_far + multiples.min(initial=1e300) * staying * reward.any()
            if (
                so_far + multiples.max(initial=0) * staying <= sums[inside] * (1 + _PRECISION)
            ).all():
                return sums
        so_far, now = so_far + reward, within @ now
    return None


def stepped_shares(matrix: csr_array, closed: NDArray[np.bool_]) -> Floats | None:
    """Return the stationary distribution of the `closed` set of states.

    It starts from one state. A part that is only seldom entered then keeps growing, however slowly,
    so it cannot look settled before it is.
    """
    shares, backwards = np.zeros(len(closed)), csr_array(matrix.T)
    shares[closed.argmax()] = 1
    for _ in range(_MOST_STEPS):
        earlier, shares = shares, backwards @ shares
        if (abs(shares - earlier) < shares * _PRECISION / 10)[closed].all():
            return np.asarray(shares)
    return None
