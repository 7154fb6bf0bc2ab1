"""Takes any number of steps of a small chain by repeated squaring, at a cost that is logarithmic.

Nothing is subtracted, so small chances keep their digits. Vectors are the rows of an array.

A number of steps is split into its bits, and each bit that is set applies one square, A^(2^bit).
`floor_nonzero` keeps a tiny chance from underflowing to 0, and `renormalized` scales each row to
add up to 1 again.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from fewbits.exact.words import SMALLEST, floor_nonzero, renormalized
from fewbits.loops import compiled

Floats = NDArray[np.float64]
Action = TypeVar("Action", bound=Callable[..., Any])

# Up to so many states, a matrix is squared without looking for columns of zeros.
_SMALL = 128


class Powers:
    """The powers of a stochastic matrix A, each square of which is computed once."""

    def __init__(self, matrix: Floats) -> None:
        self._squares = [matrix]

    def square(self, times: int) -> Floats:
        """Return A^(2^times)."""
        while len(self._squares) <= times:
            last = self._squares[-1]
            # A window's end leads to few states, which is worth finding out for a large matrix.
            entered = last.any(axis=0) if len(last) > _SMALL else slice(None)
            self._squares.append(renormalized(last[:, entered] @ last[entered]))
        return self._squares[times]

    def power(self, steps: int) -> Floats:
        """Return A^steps."""
        squares = list(self._factors(steps)) or [np.eye(len(self.square(0)))]
        return reduce(lambda product, square: renormalized(product @ square), squares)

    def after(self, steps: int, values: Floats) -> Floats:
        """Return from each state the mean of each row of `values`, so many `steps` on."""
        return reduce(
            lambda means, square: floor_nonzero(means @ square.T), self._factors(steps), values
        )

    def expected(self, steps: ArrayLike, values: Floats, reward: Floats | None = None) -> Floats:
        """Return for each n in `steps` the mean of `values` n steps on, plus each step's `reward`.

        That is A^n·values + Σ A^t·reward over t < n. One row of values serves for all.
        """
        steps = np.asarray(steps)
        means = np.array(np.broadcast_to(values, (len(steps), values.shape[-1])), float)
        for bit in range(int(steps.max()).bit_length()):
            square, taken = self.square(bit), np.flatnonzero(steps >> bit & 1)
            means[taken] = floor_nonzero(means[taken] @ square.T)
            if reward is not None:
                means[taken] += reward
                # It becomes the sum over twice as many steps, for the next bit.
                reward = floor_nonzero(reward + square @ reward)
        return means

    def distributions(self, steps: NDArray[np.int64], start: Floats) -> Floats:
        """Return for each n in `steps` the distribution n steps after the distribution `start`.

        Every row begins as `start`. For each bit, the rows whose n has that bit are multiplied by
        A^(2^bit), so all the rows share the same few squares.
        """
        shares = np.tile(start, (len(steps), 1))
        for bit in range(int(steps.max()).bit_length()):
            taken = np.flatnonzero(steps >> bit & 1)
            shares[taken] = floor_nonzero(shares[taken] @ self.square(bit))
        return shares

    def envelope(self, doublings: int, values: Floats) -> Floats:
        """Bound from above the mean of `values` after any number of steps below 2^doublings.

        Each round takes the larger of the bound so far and that bound 2^bit steps on, which doubles
        the steps that it covers.
        """
        for bit in range(doublings):
            values = np.maximum(values, floor_nonzero(values @ self.square(bit).T))
        return values

    def visits(self, steps: int, start: Floats) -> Floats:
        """Return the mean time in each state over so many `steps`, from the distribution
        `start`.

        `block` is the time in each state over the first 2^bit steps. A bit that is set puts such a
        block in front of the steps that are counted so far.
        """
        total, block = np.zeros_like(start), start
        for bit in range(steps.bit_length()):
            if steps >> bit & 1:
                total = block + total @ self.square(bit)
            block = block + block @ self.square(bit)
        return total

    def _factors(self, steps: int) -> Iterator[Floats]:
        """Yield the squares whose product is A^steps."""
        return (self.square(bit) for bit in range(steps.bit_length()) if steps >> bit & 1)


class SparsePowers(Powers):
    """The powers of a large matrix with few entries, whose few steps are taken one by one."""

    def square(self, times: int) -> Any:
        """Return A^(2^times), as an operator that is never formed as a matrix."""
        return _Repeated(self._sparse, 1 << times)

    @cached_property
    def _sparse(self) -> Any:
        from scipy.sparse import csr_array  # slow to import

        return csr_array(self._squares[0])


@dataclass(frozen=True)
class _Repeated:
    """A power of a sparse `matrix` that is never formed, and multiplies as an array does."""

    matrix: Any
    times: int
    __array_ufunc__ = None  # so that numpy leaves `array @ this` to `__rmatmul__`

    @property
    def T(self) -> "_Repeated":  # noqa: N802
        return _Repeated(self.matrix.T.tocsr(), self.times)

    def __matmul__(self, columns: Floats) -> Floats:
        result, matrix = columns.reshape(len(columns), -1).copy(), self.matrix
        _multiply(matrix.indptr, matrix.indices, matrix.data, result, self.times)
        return result.reshape(columns.shape)

    def __rmatmul__(self, rows: Floats) -> Floats:
        return (self.T @ rows.T).T


@compiled()
def _multiply(
    starts: NDArray[np.int32],
    targets: NDArray[np.int32],
    chances: Floats,
    values: Floats,
    times: int,
) -> None:
    """Multiply `values` in place so many `times` by a sparse matrix, and let no entry underflow.

    Row r of the matrix has the entries `starts[r]` up to `starts[r + 1]` of `chances`, in the
    columns `targets`.
    """
    sums = np.empty_like(values)
    for _ in range(times):
        sums[:] = 0
        for row in range(len(values)):
            for entry in range(starts[row], starts[row + 1]):
                chance, target = chances[entry], np.uint32(targets[entry])
                for column in range(values.shape[1]):
                    sums[row, column] += chance * values[target, column]
        for row in range(len(values)):
            for column in range(values.shape[1]):
                total = sums[row, column]
                values[row, column] = max(total, SMALLEST) if total else 0.0


def on_one_thread(action: Action) -> Action:
    """Keep BLAS to one thread during `action`, which takes many small products.

    Its threads wait for each other longer than they multiply, and on a busy machine four times as
    long.
    """
    return cast(Action, threadpool_limits.wrap(limits=1, user_api="blas")(action))
