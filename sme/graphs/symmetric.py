"""The symmetric matrices that functions are taken of: a graph's, or the user's own."""

from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array, diags_array

from sme.core.arrays import Matrix
from sme.errors import InputError
from sme.graphs.matrices import canonical
from sme.graphs.objects import GraphLike, as_array, as_graph
from sme.graphs.options import GraphOptions

MatrixKind = Literal["adjacency", "laplacian", "normalized_laplacian"]

ROUNDING_STEPS = 100  # of the input's precision: an asymmetry within this many is rounding


def graph_matrix(adjacency: Matrix, kind: MatrixKind) -> Matrix:
    """A, D − A, or D^−½(D − A)D^−½. As in networkx, an isolated node has a row of zeros."""
    if kind == "adjacency" or not adjacency.nnz:
        return adjacency
    degrees: Any = adjacency.sum(axis=1)
    matrix: Any = csr_array(diags_array(degrees) - adjacency)
    if kind == "normalized_laplacian":
        roots = np.sqrt(degrees)
        matrix.data /= np.repeat(roots, np.diff(matrix.indptr)) * roots[matrix.indices]
    return canonical("The graph", matrix)


def known_bounds(kind: MatrixKind) -> tuple[float, float] | None:
    return (0.0, 2.0) if kind == "normalized_laplacian" else None


def as_symmetric(source: GraphLike, options: GraphOptions) -> Matrix:
    """An array as it is, with entries of any sign; anything else as a graph's adjacency matrix."""
    if hasattr(source, "columns") or not (hasattr(source, "ndim") or isinstance(source, list)):
        return as_graph(source, options).matrix(options)
    array = np.asarray(source) if isinstance(source, list | np.ndarray) else as_array(source)
    if array.ndim != 2 or array.shape[0] != array.shape[1] or array.dtype.kind not in "biuf":
        raise InputError(
            f"The matrix must be square and real, and this has the shape {array.shape} and the "
            f"type {array.dtype}."
        )
    matrix = canonical("The matrix", array)
    if not (finite := np.isfinite(matrix.data)).all():
        entry = int(finite.argmin())
        raise InputError(
            f"The matrix has {matrix.data[entry]} at {_place(matrix, entry)}. Fix that entry."
        )

    transpose = matrix.T.tocsr()
    skew: Any = matrix - transpose
    if not skew.nnz:
        return matrix
    entry = int(np.abs(skew.data).argmax())
    precision = np.finfo(array.dtype if array.dtype.kind == "f" else float).eps
    if abs(skew.data[entry]) > ROUNDING_STEPS * precision * np.abs(matrix.data).max():
        row, column = _place(skew, entry)
        raise InputError(
            f"The matrix is not symmetric: it has {matrix[row, column]:g} at {row, column} and "
            f"{matrix[column, row]:g} at {column, row}. Pass (A + A.T) / 2 if that is meant."
        )
    return canonical("The matrix", matrix / 2 + transpose / 2)


def _place(matrix: Matrix, entry: int) -> tuple[int, int]:
    return int(np.searchsorted(matrix.indptr, entry, side="right")) - 1, int(matrix.indices[entry])
