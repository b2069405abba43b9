"""Tell in one pass, with no look-ups, whether a large matrix is symmetric.

Each entry above the diagonal adds a hash of its place and value to a sum, and each one below takes
that of its mirror image away. An asymmetric matrix leaves 0 with a chance of 2⁻⁶⁴.
"""

from typing import Any

import numpy as np

from sme.core.arrays import Matrix
from sme.core.compiled import compiled

MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)  # those of SplitMix64
HALF, FOLD = np.uint64(32), np.uint64(29)


def survey(matrix: Matrix, *, with_values: bool) -> tuple[bool, int]:
    """Whether the pattern, or the matrix `with_values`, is symmetric, and its number of loops."""
    bits = np.ascontiguousarray(matrix.data).view(np.uint64) if with_values else None
    skew, loops = _sum_hashes(matrix.indptr, matrix.indices, bits)
    return not skew, int(loops)


@compiled
def _mix(x: Any) -> Any:
    x = (x ^ (x >> HALF)) * MIXERS[0]
    x = (x ^ (x >> FOLD)) * MIXERS[1]
    return x ^ (x >> HALF)


@compiled
def _sum_hashes(indptr: Any, indices: Any, bits: Any) -> tuple[Any, int]:
    skew, loops = np.uint64(0), 0
    for row in range(len(indptr) - 1):
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            column = indices[entry]
            hashed = _mix(np.uint64(min(row, column)) << HALF | np.uint64(max(row, column)))
            if bits is not None:
                hashed = _mix(hashed ^ bits[entry])
            skew += hashed * np.uint64((column > row) - (column < row))
            loops += column == row
    return skew, loops
