"""The powers of a large stochastic matrix whose squares stay sparse.

That is so of a machine that forgets or keeps its state between ticks, as a count of ticks does.
"""

from collections.abc import Iterable
from functools import reduce

from scipy.sparse import csr_array

from fewbits.exact.powers import Powers
from fewbits.exact.words import floor_nonzero

_MOST_ENTRIES_A_ROW = 24


class FillInError(Exception):
    """The powers of a matrix have too many entries to keep."""


class SparsePowers(Powers):
    """The powers of a sparse matrix A. Any method raises `FillInError` if those are not sparse."""

    def carried(self, steps: Iterable[int], matrix: csr_array) -> list[csr_array]:
        """Return A^n·matrix for each n in `steps`."""
        return [reduce(_product, self._factors(n), matrix) for n in steps]

    def _squared(self, matrix: csr_array) -> csr_array:
        if matrix.nnz > _MOST_ENTRIES_A_ROW * matrix.shape[0]:
            raise FillInError
        return _product(matrix, matrix)


def _product(later: csr_array, earlier: csr_array) -> csr_array:
    """Multiply two stochastic matrices, with no underflow, and rows that add up to 1 again."""
    product = earlier @ later
    product = csr_array(product / product.sum(axis=1).reshape(-1, 1))
    floor_nonzero(product.data)
    return product
