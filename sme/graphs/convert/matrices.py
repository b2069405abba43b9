"""Graphs from SciPy's sparse matrices and NumPy's dense ones."""

from typing import Any

import numpy as np

from sme.errors import InputError
from sme.graphs.edges import Edges, name_edge
from sme.graphs.graph import Graph, Notes, build
from sme.graphs.labels import Labels
from sme.graphs.limits import check_size
from sme.graphs.merging import Merged
from sme.graphs.sparse import canonical
from sme.graphs.views import OfMatrix
from sme.graphs.weights import from_objects


def count_nodes(origin: str, rows: int, columns: int) -> int:
    """A rectangular matrix is a bipartite graph, with its rows first and then its columns."""
    nodes = rows if rows == columns else rows + columns
    check_size(origin, nodes=nodes)
    return nodes


def from_matrix(origin: str, source: Any, nodes: Labels | None = None) -> Graph:
    """Take an adjacency matrix, sharing its memory where possible. Nodes count from 0.

    More `nodes` than rows make it a two-mode matrix: they name the rows, and then the columns.
    """
    if source.ndim != 2 or source.dtype.kind not in "biufc":
        raise InputError(
            f"{origin}: expected two dimensions of numbers, not {source.ndim} of {source.dtype}."
        )
    rows, columns = source.shape
    labels = np.arange(count_nodes(origin, rows, columns)) if nodes is None else nodes
    arcs, is_square = Merged(canonical(origin, source)), len(labels) == rows == columns
    if is_square and source.dtype.kind != "c" and np.isfinite(arcs.extent).all():
        notes = Notes(origin, "matrix", directed=True, has_weights=arcs.extent != (1, 1))
        return Graph(labels, OfMatrix(origin, labels, arcs), notes)

    entries = arcs.largest.tocoo(copy=False)
    ends = np.column_stack([entries.row, entries.col + (len(labels) - columns)])
    weights = from_objects(entries.data, lambda index: name_edge(origin, labels, ends[index]))
    return build(Edges(origin, labels, ends, weights, is_square or None), form="matrix")
