"""Graphs from SciPy's sparse matrices and NumPy's dense ones."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sme.core.arrays import Matrix
from sme.errors import InputError
from sme.graphs.edges import Edges, Notes, name_edge
from sme.graphs.graph import Graph, build
from sme.graphs.limits import check_size
from sme.graphs.weights import are_usable, from_objects


def count_nodes(origin: str, rows: int, columns: int) -> int:
    """A rectangular matrix is a bipartite graph, with its rows first and then its columns."""
    nodes = rows if rows == columns else rows + columns
    check_size(origin, nodes=nodes)
    return nodes


def from_matrix(origin: str, source: Any, *, undirected: bool) -> Graph:
    """Read an adjacency matrix, leaving it unchanged. Nodes are numbered from 0."""
    if source.ndim != 2 or source.dtype.kind not in "biufc":
        raise InputError(
            f"{origin}: expected two dimensions of numbers, not {source.ndim} of {source.dtype}."
        )
    rows, columns = source.shape
    nodes = np.arange(count_nodes(origin, rows, columns))
    matrix = canonical(origin, source)
    if rows == columns and matrix.dtype == np.float64 and are_usable(matrix.data).all():
        transpose = matrix.T.tocsr()  # if it is equal, it is also the graph's own copy
        parts = "indptr", "indices", "data"
        if all(np.array_equal(getattr(matrix, part), getattr(transpose, part)) for part in parts):
            return Graph(nodes, transpose, Notes(has_weights=bool((matrix.data != 1).any())))

    entries = matrix.tocoo(copy=False)
    ends = np.column_stack([entries.row, entries.col + (len(nodes) - columns)])
    weights = from_objects(entries.data, lambda index: name_edge(origin, nodes, ends[index]))
    edges = Edges(origin, nodes, ends, weights, directed=rows == columns)
    return build(edges, undirected=undirected)


def canonical(origin: str, source: Any) -> Matrix:
    """Convert to sorted int32 CSR without zeros, copying only what must change."""
    dtype = np.complex128 if source.dtype.kind == "c" else np.float64
    if isinstance(source, np.ndarray):
        source = np.asarray(source, dtype)  # SciPy takes no float16
    matrix: Any = csr_array(source)
    check_size(origin, edges=matrix.nnz // 2)
    indices, indptr = (np.asarray(part, np.int32) for part in (matrix.indices, matrix.indptr))
    matrix = csr_array((np.asarray(matrix.data, dtype), indices, indptr), shape=matrix.shape)
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    result: Matrix = matrix
    return result
