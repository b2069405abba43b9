"""What graphs need of CSR matrices: a canonical form, and a test of symmetry."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sme.core.arrays import FloatArray, Matrix
from sme.graphs.labels import Indices
from sme.graphs.limits import check_size

ROUNDING_STEPS = 100  # of the entries' precision: an asymmetry within this many is rounding
SAMPLE = 1000  # entries that show whether a matrix was computed in single precision


def canonical(origin: str, source: Any) -> Matrix:
    """Convert to sorted int32 CSR without zeros, copying only what must change."""
    dtype = np.complex128 if source.dtype.kind == "c" else np.float64
    if isinstance(source, np.ndarray):
        source = np.asarray(source, dtype)  # SciPy takes no float16
    matrix: Any = csr_array(source)
    check_size(origin, edges=matrix.nnz // 2)
    indices, indptr = (np.asarray(part, np.int32) for part in (matrix.indices, matrix.indptr))
    matrix = csr_array((np.asarray(matrix.data, dtype), indices, indptr), shape=matrix.shape)
    # SciPy remembers the format of the user's own matrix from one call to the next.
    is_csr = getattr(source, "format", None) == "csr"
    matrix.has_canonical_format = (source if is_csr else matrix).has_canonical_format
    if not (matrix.has_canonical_format and (matrix.data != 0).all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    result: Matrix = matrix
    return result


def with_values(pattern: Any, values: Any) -> Matrix:
    """Put other values on a canonical matrix's entries, sharing its indices."""
    matrix: Matrix = csr_array((values, pattern.indices, pattern.indptr), shape=pattern.shape)
    matrix.has_canonical_format = True
    return matrix


def pattern_of(matrix: Matrix) -> Any:
    """True for each stored entry, even a zero."""
    return with_values(matrix, np.ones(matrix.nnz, dtype=bool))


def place_of(matrix: Matrix, entry: int) -> Indices:
    """The row and column of a stored entry."""
    return np.array([np.searchsorted(matrix.indptr, entry, "right") - 1, matrix.indices[entry]])


def symmetrised(matrix: Matrix) -> Matrix | None:
    """The matrix if it is symmetric, (A + Aᵀ)/2 if only rounding is in the way, and else None."""
    transpose = matrix.T.tocsr()
    skew: Any = (matrix - transpose).tocoo()
    if not skew.nnz:
        return None if (pattern_of(matrix) != pattern_of(transpose)).nnz else matrix
    scales = np.sqrt(np.maximum(_row_maxima(matrix), _row_maxima(transpose)))
    if (np.abs(skew.data) > rounding(matrix) * scales[skew.row] * scales[skew.col]).any():
        return None
    return canonical("The matrix", matrix / 2 + transpose / 2)


def rounding(matrix: Matrix) -> float:
    """The asymmetry that rounding may leave, as a share of the entries around it."""
    values = matrix.data[:SAMPLE]
    with np.errstate(over="ignore"):
        is_single = (values.astype(np.float32) == values).all() and (values % 1).any()
    return ROUNDING_STEPS * float(np.finfo(np.float32 if is_single else np.float64).eps)


def _row_maxima(matrix: Any) -> FloatArray:
    return np.ravel(abs(matrix).max(axis=1).toarray())
