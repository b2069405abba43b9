"""Lay out a few nodes of a graph in the plane."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph, triu
from scipy.spatial.distance import cdist

from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.errors import LimitError
from sme.graphs.graph import Graph
from sme.graphs.limits import MAX_DRAWN

STEPS = 150  # later ones move no node visibly


@dataclass(frozen=True)
class Drawing:
    """Some nodes and the edges between them.

    Attributes:
        rows: The nodes' positions in the graph.
        edges: A row for each edge, of two places in `rows`. Loops are left out.
        positions: A row (x, y) for each node, within [−1, 1].
    """

    rows: IntArray
    edges: IntArray
    positions: FloatArray


def draw(graph: Graph, rows: IntArray) -> Drawing:
    if len(rows) > MAX_DRAWN:
        raise LimitError(
            f"{len(rows):,} nodes are more than the {MAX_DRAWN} that are drawn. Ask for fewer."
        )
    adjacency = graph.adjacency[rows][:, rows]
    upper = triu(adjacency, 1, format="coo")
    return Drawing(rows, np.column_stack(upper.coords).astype(np.int64), _positions(adjacency))


def _positions(adjacency: Matrix) -> FloatArray:
    """Match distances in the plane to those in the graph, by majorising their stress.

    networkx minimises the same stress, but takes 10 s or more on 500 nodes.

    Reference: Gansner, Koren and North, "Graph drawing by stress majorization", 2004.
    """
    size = adjacency.shape[0]
    if size < 2:
        return np.zeros((size, 2))
    hops = csgraph.shortest_path(adjacency, unweighted=True)
    apart = np.isinf(hops)
    hops[apart] = hops[~apart].max() + 1  # keeps separate components near, but not on each other
    pulls = _reciprocal(hops)
    solve = np.linalg.inv(_laplacian(pulls**2) + 1 / size)  # the shift fixes the centre
    points = np.random.default_rng(0).standard_normal((size, 2))
    for _ in range(STEPS):
        points = solve @ (_laplacian(pulls * _reciprocal(cdist(points, points))) @ points)
    return np.asarray(points / np.abs(points).max())


def _reciprocal(lengths: FloatArray) -> FloatArray:
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)


def _laplacian(weights: FloatArray) -> FloatArray:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)
