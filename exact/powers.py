"""Takes any number of steps of a small chain by repeated squaring, at a cost that is logarithmic.

Nothing is subtracted, so small chances keep their digits. Vectors are the rows of an array.

A number of steps is split into its bits, and each bit that is set applies one square, A^(2^bit).
`floor_nonzero` keeps a tiny chance from underflowing to 0, and `renormalized` scales each row to
add up to 1 again.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from fewbits.exact.words import floor_nonzero, renormalized

Floats = NDArray[np.float64]
Action = TypeVar("Action", bound=Callable[..., Any])


class Powers:
    """The powers of a stochastic matrix A, each square of which is computed once."""

    def __init__(self, matrix: Floats) -> None:
        self._squares = [matrix]

    def square(self, times: int) -> Floats:
        """Return A^(2^times)."""
        while len(self._squares) <= times:
            self._squares.append(self._squared(self._squares[-1]))
        return self._squares[times]

    def after(self, steps: int, values: Floats) -> Floats:
        """Return from each state the mean of each row of `values`, so many `steps` on."""
        return reduce(
            lambda means, square: floor_nonzero(means @ square.T), self._factors(steps), values
        )

    def expected(
        self, steps: ArrayLike, values: Floats, reward: Floats | None = None, forwards: bool = False
    ) -> Floats:
        """Return for each n in `steps` the mean of `values` n steps on, plus each step's `reward`.

        That is A^n·values + Σ A^t·reward over t < n. One row of values serves for all.

        Going `forwards` transposes A. A distribution as `values` then gives the one n steps later,
        and as `reward` it gives the mean time in each state over those steps.
        """
        steps = np.asarray(steps)
        means = values + np.zeros((len(steps), 1))
        for bit in range(int(steps.max()).bit_length()):
            square = self.square(bit) if forwards else self.square(bit).T
            (taken,) = (steps >> bit & 1).nonzero()
            if len(taken):
                means[taken] = floor_nonzero(means[taken] @ square)
                if reward is not None:
                    means[taken] += reward
            if reward is not None:
                # It becomes the sum over twice as many steps, for the next bit.
                reward = floor_nonzero(reward + reward @ square)
        return means

    def envelope(self, doublings: int, values: Floats) -> Floats:
        """Bound from above the mean of `values` after any number of steps below 2^doublings.

        Each round takes the larger of the bound so far and that bound 2^bit steps on, which doubles
        the steps that it covers.
        """
        for bit in range(doublings):
            values = np.maximum(values, floor_nonzero(values @ self.square(bit).T))
        return values

    def _squared(self, matrix: Floats) -> Floats:
        """Multiply `matrix` by itself."""
        return renormalized(matrix @ matrix)

    def _factors(self, steps: int) -> Iterator[Floats]:
        """Yield the squares whose product is A^steps."""
        return (self.square(bit) for bit in range(steps.bit_length()) if steps >> bit & 1)


def on_one_thread(action: Action) -> Action:
    """Keep BLAS to one thread during `action`, which takes many small products.

    Its threads wait for each other longer than they multiply, and on a busy machine four times as
    long.
    """
    return cast(Action, threadpool_limits.wrap(limits=1, user_api="blas")(action))
