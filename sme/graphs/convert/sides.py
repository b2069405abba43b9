"""Graphs of two kinds of nodes, whose labels may be the same."""

from dataclasses import replace
from typing import Any

import numpy as np

from sme.graphs.edges import Edges
from sme.graphs.graph import Graph, build
from sme.graphs.labels import Labels, number_integers

SIDES = "left", "right"


def build_list(edges: Edges, bipartite: bool, **notes: Any) -> Graph:
    """The graph of an edge list. If `bipartite`, the two columns' nodes are kept apart."""
    if not bipartite:
        return build(edges, **notes)
    size = len(edges.nodes)
    used, indices = number_integers((edges.ends + np.array([0, size])).ravel(), rising=True)
    left, right = edges.nodes[used[used < size]], edges.nodes[used[used >= size] - size]
    sided = replace(edges, nodes=sided_labels(left, right), ends=indices.reshape(-1, 2))
    return with_sides(build(sided, **notes), len(left))


def sided_labels(left: Any, right: Any) -> Labels:
    sides = zip(SIDES, (left, right), strict=True)
    return np.array([f"{side}:{label}" for side, labels in sides for label in labels], dtype=object)


def with_sides(graph: Graph, left: int) -> Graph:
    """Note in the node table that so many nodes, the first, are on the left."""
    sides = np.array(SIDES, dtype=object)
    graph.node_table["side"] = np.repeat(sides, [left, graph.num_nodes - left])
    return graph
