"""Sums along a matrix's rows. Each takes one pass, or none if all the weights are equal."""

import numpy as np
from scipy.sparse import csr_array

from sme.core.arrays import FloatArray, Interval, Matrix
from sme.core.memo import remembered


def weight_range(matrix: Matrix) -> Interval:
    """The least and the largest stored entry."""
    data = matrix.data if matrix.nnz else np.zeros(1)
    return remembered(matrix, "weight range", lambda: (float(data.min()), float(data.max())))


def is_non_negative(matrix: Matrix) -> bool:
    return weight_range(matrix)[0] >= 0


def loops(matrix: Matrix) -> FloatArray:
    return remembered(matrix, "loops", matrix.diagonal)


def row_sums(matrix: Matrix, power: int = 1) -> FloatArray:
    """Σⱼ |A[i, j]| ** power."""

    def compute() -> FloatArray:
        least, largest = np.array(weight_range(matrix))
        with np.errstate(over="ignore"):
            if least == largest:
                return np.asarray(np.diff(matrix.indptr) * abs(least) ** power)
            sizes = with_entries(matrix, np.abs(matrix.data) ** power)
            return np.asarray(sizes @ np.ones(matrix.shape[0]))

    return remembered(matrix, ("row sums", power), compute)


def with_entries(matrix: Matrix, entries: FloatArray) -> Matrix:
    """Other numbers on the same pattern, which is shared."""
    return csr_array((entries, matrix.indices, matrix.indptr), shape=matrix.shape)
