"""A graph as a random walk crosses it. In a PyG graph, each listed arc counts, with its weight."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.errors import InputError
from sme.graphs.convert.objects import as_graph, from_pyg
from sme.graphs.options import GraphOptions
from sme.graphs.weights import Unusable


def is_listed(graph: Any, options: GraphOptions) -> bool:
    return hasattr(graph, "edge_index") and not (options.duplicates or options.undirected)


def walked(graph: Any, options: GraphOptions) -> Matrix:
    if is_listed(graph, options):
        return summed(*listed_arcs(graph, options))
    return as_graph(graph, options).matrix(options, arcs=True)


def listed_arcs(data: Any, options: GraphOptions) -> tuple[int, IntArray, FloatArray]:
    """A PyG graph as messages cross it: its size, its `edge_index`, and any `edge_weight`."""
    edges = from_pyg(data, options)
    size, ends, weights = len(edges.nodes), edges.ends.T, edges.weights
    has_weights = getattr(data, "edge_weight", None) is not None
    if not (has_weights if options.weighted is None else options.weighted):
        return size, ends, np.ones(ends.shape[1])
    if isinstance(weights, Unusable):
        raise InputError(f"{weights.cause}. Fix it, or leave out edge_weight.")
    if (weights < 0).any():
        edge = tuple(edges.ends[weights.argmin()].tolist())
        cause = f"{edges.origin}, edge {edge}: the weight is negative"
        raise InputError(f"{cause}. Fix it, or leave out edge_weight.")
    return size, ends, weights / (weights.max(initial=0) or 1)  # so that no sum overflows


def summed(size: int, ends: IntArray, weights: FloatArray) -> Matrix:
    """The matrix in which an arc counts as often as it is listed."""
    matrix: Matrix = csr_array((weights, tuple(ends)), shape=(size, size), dtype=float)
    return matrix
