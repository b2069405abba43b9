"""A sampled subgraph, under the names of PyG's batch attributes, and its two-way form."""

import warnings
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from sme.core.arrays import IntArray
from sme.sampling.types import EDGE, NODE, EdgeType, NodeType

REVERSE = "rev_"  # PyG's ToUndirected gives this prefix to the edge types that it adds


class Nodes(NamedTuple):
    """The seeds, and then each hop's new nodes. If disjoint, `batch` is each one's seed."""

    n_id: IntArray
    num_sampled_nodes: list[int]
    batch: IntArray | None = None

    def first_places(self) -> IntArray:
        """Each node's own position, but for a repeated seed that of its first copy."""
        places, seeds = np.arange(len(self.n_id)), self.n_id[: self.num_sampled_nodes[0]]
        if self.batch is None:
            _, firsts, which = np.unique(seeds, return_index=True, return_inverse=True)
            places[: len(seeds)] = firsts[which]
        return places


class Edges(NamedTuple):
    """`edge_index` holds positions in `n_id`, and `e_id` columns of the graph's own edge_index."""

    edge_index: IntArray
    e_id: IntArray | None
    num_sampled_edges: list[int] | None = None


class Sample(NamedTuple):
    nodes: dict[NodeType, Nodes]
    edges: dict[EdgeType, Edges]

    def fields(self) -> dict[str, Any]:
        """The attributes of a sample without types."""
        every = self.nodes[NODE]._asdict() | self.edges[EDGE]._asdict()
        return {name: value for name, value in every.items() if value is not None}

    def both_ways(self) -> "Sample":
        """Each edge and its reverse once, sorted by target.

        An added reverse has its edge's id. With types it may be of another type, so none has an id.
        """
        edges, firsts = {}, {name: nodes.first_places() for name, nodes in self.nodes.items()}
        for name, own in self.edges.items():
            if (reverse := _reverse_type(name, self.edges)) is None:
                warnings.warn(f"{name} has no reverse type, and stays one-way.", stacklevel=2)
                edges[name] = own
                continue
            ends = np.hstack([own.edge_index, self.edges[reverse].edge_index[::-1]])
            edge_index, kept = _coalesced(ends, firsts[name[0]], firsts[name[-1]])
            if reverse[1] == name[1].removeprefix(REVERSE) != name[1]:  # PyG lists these by source
                edge_index = edge_index[:, np.argsort(edge_index[0], kind="stable")]
            ids = own.e_id if name == EDGE else None
            edges[name] = Edges(edge_index, None if ids is None else np.tile(ids, 2)[kept])
        return Sample(self.nodes, edges)


def _reverse_type(name: EdgeType, types: Collection[EdgeType]) -> EdgeType | None:
    source, word, target = name
    for other in REVERSE + word, word.removeprefix(REVERSE):
        if other != word and (target, other, source) in types:
            return target, other, source
    if source == target:
        return name
    back = [other for other in types if (other[0], other[-1]) == (target, source)]
    return back[0] if len(back) == 1 else None


def _coalesced(ends: IntArray, sources: IntArray, targets: IntArray) -> tuple[IntArray, IntArray]:
    """The distinct edges and their columns in `ends`, given the first places of the nodes.

    Only the first copy of a repeated seed sends, or its neighbours would count it twice. Every
    copy receives the same edges.
    """
    senders, receivers = sources[ends[0]], targets[ends[1]]
    _, kept = np.unique(receivers * len(sources) + senders, return_index=True)
    starts = np.searchsorted(receivers[kept], np.arange(len(targets) + 1))
    counts = np.diff(starts)[targets]
    kept = kept[
        np.arange(counts.sum()) + (starts[targets] - counts.cumsum() + counts).repeat(counts)
    ]
    return np.stack([senders[kept], np.arange(len(targets)).repeat(counts)]), kept
