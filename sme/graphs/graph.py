"""The graph that every computation starts from."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sme.core.arrays import Matrix
from sme.errors import InputError
from sme.graphs.edges import Edges, Notes, merge, with_values
from sme.graphs.labels import Labels
from sme.graphs.options import GraphOptions
from sme.graphs.pairs import from_pairs


@dataclass(frozen=True)
class GraphSummary:
    """What was read."""

    nodes: int
    edges: int
    loops: int
    merged_repeats: int
    unused_weights: bool

    def __str__(self) -> str:
        counts = {"node": self.nodes, "edge": self.edges}
        extras = {"loop": self.loops, "merged repeat": self.merged_repeats}
        counts |= {noun: count for noun, count in extras.items() if count}
        text = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
        return f"{text}; weights not used" if self.unused_weights else text


class Graph:
    """An undirected graph. Get one from `read_graph` or `Graph.from_edges`.

    Attributes:
        nodes: The labels, in the order of the input.
        adjacency: A symmetric CSR matrix of the weights, or of ones where the input has no usable
            weights. A repeated edge has its largest weight.
        notes: What `adjacency` does not show of the input, such as its repeats.
    """

    def __init__(self, nodes: Labels, adjacency: Matrix, notes: Notes) -> None:
        nodes.flags.writeable = False  # results share this array
        self.nodes = nodes
        self.adjacency = adjacency
        self.notes = notes

    @classmethod
    def from_edges(cls, pairs: Any, weights: Any = None) -> "Graph":
        """Build a graph from pairs of labels: a list, an (edges, 2) array or a data frame.

        `weights` holds a number for each edge, or names a column of the data frame.

        >>> Graph.from_edges([("a", "b"), ("b", "c")])
        <Graph: 3 nodes, 2 edges>
        """
        return build(from_pairs("Graph.from_edges", pairs, weights))

    @property
    def num_nodes(self) -> int:
        return len(self.nodes)

    @property
    def num_edges(self) -> int:
        """The number of distinct edges, without loops."""
        return (self.adjacency.nnz - self._num_loops) // 2

    @cached_property
    def id(self) -> str:
        """A hash of all that can change a result, which a file's name cannot."""
        notes, matrix = self.notes, self.adjacency
        facts = int(notes.repeats), *map(bool, (notes.has_weights, notes.fault, notes.conflict))
        digest = hashlib.sha256(ascii((self.nodes.tolist(), facts)).encode())
        repeated = np.asarray(notes.repeated, np.int64)
        for part in matrix.indptr, matrix.indices, matrix.data, repeated, notes.sums:
            digest.update(np.ascontiguousarray(part).data)
        return digest.hexdigest()[:32]

    @cached_property
    def _num_loops(self) -> int:
        # Counted on the pattern, so that a loop of weight zero is seen.
        pattern = with_values(self.adjacency, np.ones(self.adjacency.nnz, dtype=bool))
        return int(np.count_nonzero(pattern.diagonal()))

    def matrix(self, options: GraphOptions) -> Matrix:
        """Return the matrix to compute on. It may share memory with the graph: do not change it."""
        notes = self.notes
        if not options.weighted:
            if notes.has_weights and not notes.fault:
                return with_values(self.adjacency, np.ones(self.adjacency.nnz))
            return self.adjacency
        if notes.fault:
            raise InputError(notes.fault)
        if notes.conflict and not options.duplicates:
            raise InputError(
                f"{notes.conflict}: the edge is given more than once, with different weights. "
                'Pass duplicates="sum" or duplicates="max".'
            )
        matrix = self.adjacency
        if options.duplicates == "sum" and notes.repeats:
            if np.isinf(notes.sums).any():
                raise InputError("The weights of a repeated edge sum to infinity. Scale them down.")
            matrix = with_values(matrix, matrix.data.copy())
            matrix.data[notes.repeated] = notes.sums
        if not matrix.data.all():
            matrix = matrix.copy()
            matrix.eliminate_zeros()
        return matrix

    def positions(self, labels: Sequence[Any]) -> NDArray[np.int64]:
        """The rows of the nodes with these labels. The text "7" also finds the number 7."""
        known = self.nodes.tolist() if labels else []
        rows = {str(label): row for row, label in enumerate(known)}
        rows |= {label: row for row, label in enumerate(known)}
        for label in labels:
            if not isinstance(label, Hashable) or label not in rows:
                example = f" Its labels are such as {known[0]!r}." if known else ""
                raise InputError(f"The graph has no node {label!r}.{example}")
        return np.array([rows[label] for label in labels], np.int64)

    def summary(self, options: GraphOptions) -> GraphSummary:
        return GraphSummary(
            nodes=self.num_nodes,
            edges=self.num_edges,
            loops=self._num_loops,
            merged_repeats=self.notes.repeats,
            unused_weights=self.notes.has_weights and not options.weighted,
        )

    def __repr__(self) -> str:
        weighted = ", with weights" if self.notes.has_weights else ""
        return f"<Graph: {self.summary(GraphOptions(weighted=True))}{weighted}>"


def build(edges: Edges, *, undirected: bool = False) -> Graph:
    """Merge what a reader found. `undirected` accepts arcs that go one way."""
    return Graph(edges.nodes, *merge(edges, undirected=undirected))
