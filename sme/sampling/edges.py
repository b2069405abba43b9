"""A directed graph's edges, grouped by their target."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sme.core.arrays import IntArray, Matrix
from sme.errors import InputError, LimitError
from sme.linalg.pattern.compiled import compiled

MAX_COUNT = 2**31 - 1  # of nodes and of edges: ids of 32 bits halve the traffic to memory

_scratch = threading.local()


@dataclass(frozen=True)
class InEdges:
    """The edges into node i are the rows `starts[i]:starts[i + 1]` of `pairs`, in the user's order.

    A row holds the source and the edge's id. Side by side, both cost one cache miss.
    """

    starts: IntArray
    pairs: IntArray

    @classmethod
    def from_edge_index(cls, edge_index: Any, num_nodes: int) -> "InEdges":
        """Group the columns (source, target) of an array with two rows."""
        ends = np.asarray(edge_index)
        if ends.ndim != 2 or len(ends) != 2 or (ends.size and ends.dtype.kind not in "iu"):
            raise InputError(
                f"edge_index must be two rows of integers, not {ends.dtype} of shape {ends.shape}."
            )
        if max(num_nodes, ends.shape[1]) > MAX_COUNT:
            raise LimitError(f"Sampling takes {MAX_COUNT:,} nodes or edges at most. Use a part.")
        if ends.size and not 0 <= ends.min() <= ends.max() < num_nodes:
            raise InputError(
                f"edge_index names the nodes {ends.min()} to {ends.max()}, but there are "
                f"{num_nodes:,} nodes. Check num_nodes, and that x has a row for each node."
            )
        sources, targets = np.ascontiguousarray(ends, np.int64)
        starts = _starts(np.bincount(targets, minlength=num_nodes))
        pairs = np.empty((len(sources), 2), np.uint32)
        _group(sources, targets, starts.copy(), pairs)
        return cls(starts, pairs)

    @property
    def num_nodes(self) -> int:
        return len(self.starts) - 1

    @property
    def sources(self) -> IntArray:
        return self.pairs[:, 0]

    @property
    def ids(self) -> IntArray:
        return self.pairs[:, 1]

    def targets(self) -> IntArray:
        return np.repeat(np.arange(self.num_nodes, dtype=np.uint32), np.diff(self.starts))

    def where(self, keep: Any) -> "InEdges":
        """The graph of the rows that a mask keeps. Edges keep their ids."""
        return InEdges(_starts(keep)[self.starts], self.pairs[keep])

    def undirected(self) -> Matrix:
        """The symmetric matrix of ones, without loops."""
        arcs = self.where(self.sources != self.targets())
        parts = np.ones(len(arcs.pairs)), arcs.sources, arcs.starts
        matrix: Matrix = csr_array(parts, shape=(self.num_nodes, self.num_nodes))
        matrix.sum_duplicates()
        return (matrix + matrix.T).sign()

    def induced(self, nodes: IntArray, room: int = MAX_COUNT) -> tuple[IntArray, IntArray]:
        """All edges among these nodes: their ends as positions in `nodes`, and their ids."""
        nodes = nodes.astype(np.uint32)
        table = np.empty(
            (3, check_room(self.starts[nodes + 1] - self.starts[nodes], room)), np.uint32
        )
        with self.positions() as positions:
            count = _induce(self.starts, self.pairs, nodes, positions, table)
            positions[nodes] = -1
        return table[:2, :count].astype(np.int64), table[2, :count].astype(np.int64)

    @contextmanager
    def positions(self) -> Iterator[IntArray]:
        """Lend an array with −1 for each node, to be handed back in that state.

        Each thread keeps one, so a small batch of a huge graph costs no more than its size.
        """
        spare = vars(_scratch).pop("positions", ())
        if not len(spare) > self.num_nodes:
            spare = np.full(self.num_nodes + 1, -1, np.int32)
        yield spare
        _scratch.positions = spare  # not after an error, which may have left marks


def check_room(counts: IntArray, room: int) -> int:
    """The sum of some nodes' numbers of edges. Call this before allocating for them."""
    if (total := int(counts.sum())) > room:
        raise LimitError(
            f"The batch would take {total:,} more edges, where its limit leaves room for {room:,}. "
            "Lower num_neighbors, or use fewer seeds in a batch."
        )
    return total


def _starts(counts: IntArray) -> IntArray:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.uint32)


@compiled
def _group(sources: IntArray, targets: IntArray, ends: IntArray, pairs: IntArray) -> None:
    for edge, target in enumerate(targets):
        pairs[ends[target], 0] = sources[edge]
        pairs[ends[target], 1] = edge
        ends[target] += 1


@compiled
def _induce(
    starts: IntArray, pairs: IntArray, nodes: IntArray, positions: IntArray, table: IntArray
) -> int:
    for position in range(len(nodes) - 1, -1, -1):  # a repeated node stands at its first place
        positions[nodes[position]] = position
    count = 0
    for target, node in enumerate(nodes):
        for row in range(starts[node], starts[node + 1]):
            source = positions[pairs[row, 0]]
            table[0, count], table[1, count], table[2, count] = source, target, pairs[row, 1]
            count += source >= 0
    return count
