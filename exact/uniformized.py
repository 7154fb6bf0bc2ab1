"""Takes any number of steps of a large chain that mostly waits, as a count of errors does.

This is Jensen's uniformization. If no state is left with a chance above θ, the chain's matrix is
A = (1 − θ)·I + θ·B, where B is a stochastic matrix too. Then A^n·v is the mean of B^k·v over a
binomial number k of *jumps*. Once a count has saturated, B^k·v changes no more, so the work does
not grow with n.

From one jump to the next, a value changes only where a successor's has. Following just those
states makes a whole sweep linear in the length of a count that steps by one. Nothing small is ever
the difference of two large numbers, so small chances keep their digits.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import betainc, xlogy

from fewbits.exact.powers import Floats
from fewbits.exact.words import SMALLEST, floor_nonzero
from fewbits.loops import compiled
from fewbits.spec.errors import InputError

_ROUNDING = 1e-14
"""A relative difference below this is taken for none."""
# The most updates of a sum in one sweep, the most jumps, and the most states times columns.
_MOST_UPDATES, _MOST_JUMPS, _MOST_ENTRIES = 1 << 32, 1 << 21, 1 << 26
# So many weights are tabulated at once.
_WEIGHTS_AT_ONCE = 1 << 22
_TOO_RESTLESS = (
    "beside a long timer, over 1,024 states can be analyzed only if each period's end clears a "
    "count that waits between errors, or if the states hardly move within a period; cut the "
    "module at an inner signal"
)


class UniformizedPowers:
    """The powers of a sparse stochastic matrix A, with the methods of `SparsePowers`."""

    def __init__(self, matrix: csr_array) -> None:
        """Find θ and B. What rounding leaves on the diagonal of B would look like a chance.

        Of a state's chances to stay and to leave, only the smaller has all its digits.
        """
        staying = matrix.diagonal()
        moving = matrix - diags_array(staying)
        leaving = moving.sum(axis=1)
        self._rate = rate = min(float(leaving.max()), 1) or 0.5
        self._log_wait = float(xlogy(1, staying.min()) if rate > 0.5 else np.log1p(-rate))
        extra, scale = (staying - staying.min(), staying) if rate > 0.5 else (rate - leaving, rate)
        self._jump = csr_array(moving + diags_array(extra * (extra > _ROUNDING * scale))) / rate
        self._jump.eliminate_zeros()
        self._back = csr_array(self._jump.T)
        self._jumps = 1024
        """The most that any sweep has needed so far."""

    def expected(
        self, steps: ArrayLike, values: Floats, reward: Floats | None = None, forwards: bool = False
    ) -> Floats:
        """Return for each n in `steps` a row of A^n·values + Σ A^t·reward over t < n.

        `values` is one vector. Going `forwards` transposes A, to carry a distribution.
        """
        means = self._swept(steps, values, forwards)
        if reward is not None:
            means += self._swept(steps, reward, forwards, summed=True)
        return means

    def carried(self, steps: list[int], matrix: csr_array) -> list[csr_array]:
        """Return A^n·matrix for each n in `steps`, with a sweep for each column."""
        states, columns = matrix.shape
        if states * columns > _MOST_ENTRIES:
            raise InputError(_TOO_RESTLESS)
        swept = (self._swept(steps, each.toarray().ravel()) for each in csr_array(matrix.T))
        stacked = hstack([csr_array(each.reshape(1, -1)).T for each in swept]).tocsr()
        return [stacked[row * states : (row + 1) * states] for row in range(len(steps))]

    def _swept(
        self, steps: ArrayLike, vector: Floats, forwards: bool = False, summed: bool = False
    ) -> Floats:
        """Return A^n·vector for each n in `steps`, or if `summed`, the sum of those for all t < n.

        A distribution is carried `forwards`, by the transposed matrix. The sweep is repeated with
        more jumps until it has come to rest, or until further ones can neither have a chance worth
        counting nor reach a new state.
        """
        steps = np.asarray(steps)
        mean = steps.max() * self._rate
        enough = int(min(steps.max(), mean + 40 * mean**0.5 + 200 + len(vector)))
        matrix, back = (self._back, self._jump) if forwards else (self._jump, self._back)
        links = matrix.indptr, matrix.indices, matrix.data, back.indptr, back.indices
        sums: list[Floats] = []
        while len(sums) < len(steps):
            jumps = min(self._jumps, enough)
            rows = tuple(steps[len(sums) :][: _WEIGHTS_AT_ONCE // self._jumps].tolist())
            found = np.zeros((len(vector), len(rows)))
            weights = _weights(rows, self._rate, self._log_wait, jumps, summed)
            if _sweep(*links, vector.astype(float), *weights, found) or jumps == enough:
                sums.extend(found.T)
            elif jumps >= _MOST_JUMPS:
                raise InputError(_TOO_RESTLESS)
            else:
                self._jumps *= 2
        return floor_nonzero(np.array(sums))


@lru_cache(2)
def _weights(
    steps: tuple[int, ...], rate: float, log_wait: float, jumps: int, summed: bool
) -> tuple[Floats, Floats]:
    """Weigh each number k of jumps up to `jumps`, in a column for each n in `steps`.

    The weight is P(X = k), where X is binomial with n trials at the chance `rate`, and `log_wait`
    is ln(1 − rate). If `summed`, it is the mean number of steps spent after just k jumps, P(X > k)
    / rate. The last row has the weight of all larger k too. The results are the weights' sums below
    each row, and from it on.
    """
    n, k = np.array(steps, float), np.arange(jumps + 1.0)[:, np.newaxis]

    def at_least(successes: int, trials: Floats) -> Floats:
        """Return the chance of so many `successes` or more, which is 0 only if it is impossible."""
        chance = betainc(successes, np.maximum(trials - successes + 1, 1), rate) if successes else 1
        return np.asarray(np.maximum(chance, SMALLEST) * (trials >= successes))

    def from_each_on(weights: Floats) -> Floats:
        return np.ascontiguousarray(weights[::-1].cumsum(axis=0)[::-1])

    with np.errstate(all="ignore"):
        ratios = np.where(k > 0, np.maximum(n - k + 1, 0) / k, 1)
        logs = (
            np.log(ratios).cumsum(axis=0) + xlogy(k, rate) + np.where(n > k, (n - k) * log_wait, 0)
        )
    weights = np.maximum(np.exp(logs), SMALLEST) * (logs > -np.inf)
    weights[-1] = at_least(jumps, n)
    if summed:
        weights[:-1] = from_each_on(weights)[1:] / rate
        # This is the mean of X − jumps where that is positive, over the rate.
        beyond = n * at_least(jumps, n - 1) - jumps / rate * at_least(jumps + 1, n)
        weights[-1] = np.maximum(beyond, SMALLEST) * (n > jumps)
    return np.vstack([np.zeros_like(n), weights[:-1].cumsum(axis=0)]), from_each_on(weights)


@compiled()
def _sweep(
    starts: NDArray[np.int32],
    targets: NDArray[np.int32],
    chances: Floats,
    back_starts: NDArray[np.int32],
    sources: NDArray[np.int32],
    values: Floats,
    below: Floats,
    onward: Floats,
    sums: Floats,
) -> bool:
    """Add B^k·values to `sums` with the weights of each k, and tell if the values came to rest.

    Row s of B has the entries from `starts[s]` up to `starts[s + 1]` of `chances`, in the columns
    `targets`. `back_starts` and `sources` list each state's predecessors likewise.

    A value is added only when it changes, with the weight of all the jumps `since` its last change.
    That weight is taken from the smaller of the sums `below` and `onward`, to keep its digits.
    """
    states = len(values)
    since, queued = np.zeros((2, states), np.int32)
    active, changed, fresh = np.arange(states), np.arange(states), np.empty(states)
    count, updates = states, 0
    for jump in range(1, len(below)):
        changes = 0
        for state in active[:count]:
            mean = 0.0
            for entry in range(starts[state], starts[state + 1]):
                mean += chances[entry] * values[targets[entry]]
            mean = max(mean, SMALLEST) if mean else 0.0
            if abs(mean - values[state]) > _ROUNDING * mean:
                changed[changes], fresh[changes] = state, mean
                changes += 1
        count = 0
        updates += changes * (8 + sums.shape[1])  # finding a value costs about eight updates
        if updates > _MOST_UPDATES:
            raise InputError(_TOO_RESTLESS)
        for index in range(changes):
            state = changed[index]
            first, value = since[state], values[state]
            for column in range(sums.shape[1] if value else 0):
                early, late = below[jump, column], onward[first, column]
                weight = (
                    early - below[first, column] if early < late else late - onward[jump, column]
                )
                sums[state, column] += value * weight
            values[state], since[state] = fresh[index], jump
            for source in sources[back_starts[state] : back_starts[state + 1]]:
                if queued[source] != jump:
                    queued[source], active[count] = jump, source
                    count += 1
        if not count:
            break
    for state in range(states):
        for column in range(sums.shape[1]):
            sums[state, column] += values[state] * onward[since[state], column]
    return count == 0
