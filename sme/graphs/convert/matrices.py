"""Graphs from SciPy's sparse matrices and NumPy's dense ones."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sme.errors import InputError
from sme.graphs.convert.sides import sided_labels, with_sides
from sme.graphs.edges import Edges
from sme.graphs.graph import Graph, Notes, build
from sme.graphs.labels import Indices, Labels, number_objects
from sme.graphs.limits import check_size
from sme.graphs.merging import Merged
from sme.graphs.sparse import canonical
from sme.graphs.views import OfMatrix
from sme.graphs.weights import from_objects


def count_nodes(origin: str, rows: int, columns: int, apart: bool) -> int:
    """Kept `apart`, a matrix is a bipartite graph, with its rows first and then its columns."""
    nodes = rows + columns if apart else rows
    check_size(origin, nodes=nodes)
    return nodes


def from_matrix(
    origin: str, source: Any, nodes: Labels | None = None, *, bipartite: bool = False
) -> Graph:
    """Take an adjacency matrix, sharing its memory where possible. Nodes count from 0."""
    if source.ndim != 2 or source.dtype.kind not in "biufc":
        raise InputError(
            f"{origin}: expected two dimensions of numbers, not {source.ndim} of {source.dtype}."
        )
    rows, columns = source.shape
    apart = bipartite or rows != columns
    labels = np.arange(count_nodes(origin, rows, columns, apart)) if nodes is None else nodes
    arcs = Merged(canonical(origin, source))
    if not apart and source.dtype.kind != "c" and np.isfinite(arcs.extent).all():
        notes = Notes(origin, "matrix", directed=True, has_weights=arcs.extent != (1, 1))
        return Graph(labels, OfMatrix(origin, labels, arcs), notes)
    entries = arcs.largest.tocoo(copy=False)
    ends = np.column_stack([entries.row, entries.col + (len(labels) - columns)])
    graph = _from_entries(origin, labels, ends, entries.data, apart)
    return with_sides(graph, rows) if bipartite else graph


def from_labelled(
    origin: str,
    rows: Sequence[Hashable],
    columns: Sequence[Hashable],
    places: Indices,
    values: NDArray[Any],
    *,
    bipartite: bool,
) -> Graph:
    """A matrix's entries by row and column. A label on both is one node, unless `bipartite`."""
    nodes, positions = number_objects(
        sided_labels(rows, columns) if bipartite else [*rows, *columns]
    )
    ends = positions[places + np.array([0, len(rows)])]
    apart = len(nodes) == len(positions)
    graph = _from_entries(origin, nodes, ends, values, apart)
    return with_sides(graph, len(rows)) if apart else graph


def _from_entries(
    origin: str, nodes: Labels, ends: Indices, values: NDArray[Any], apart: bool
) -> Graph:
    weights = from_objects(values, lambda i: f"{origin}, at {(*nodes[ends[i]].tolist(),)}", "entry")
    return build(Edges(origin, nodes, ends, weights, None if apart else True), form="matrix")
