"""The times of a sparse product and of LAPACK, in one unit: a CPU device's nonzero·columns.

They are the same on every machine, so that the choice between the two is too.
"""

import math

from sme.backends.protocol import ROW_COST
from sme.core.arrays import Matrix

EIGENPAIRS_COST, EIGENVALUES_COST = 2.0, 1.0  # times n³
MAX_EIGENPAIRS, MAX_EIGENVALUES = 4096, 8192  # rows: each then takes about half a gigabyte


def product_cost(matrix: Matrix) -> float:
    """For one column."""
    return float(matrix.nnz + ROW_COST * matrix.shape[0])


def lapack_cost(size: int, vectors: bool) -> float:
    if size > (MAX_EIGENPAIRS if vectors else MAX_EIGENVALUES):
        return math.inf
    return (EIGENPAIRS_COST if vectors else EIGENVALUES_COST) * size**3
