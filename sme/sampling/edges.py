"""A directed graph's edges, grouped by their target."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sme.core.arrays import IntArray, Matrix
from sme.core.compiled import compiled
from sme.errors import InputError, LimitError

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
    def from_edge_index(
        cls, edge_index: Any, num_nodes: int, num_sources: int | None = None
    ) -> "InEdges":
        """Group the columns (source, target). With `num_sources`, those are of another type."""
        counts = num_nodes if num_sources is None else num_sources, num_nodes
        sources, targets = check_pairs("edge_index", edge_index, *counts)
        if max(*counts, len(sources)) > MAX_COUNT:
            raise LimitError(f"Sampling takes {MAX_COUNT:,} nodes or edges at most. Use a part.")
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

    def induced(
        self, sources: IntArray, targets: IntArray, room: int = MAX_COUNT
    ) -> tuple[IntArray, IntArray]:
        """All edges from these sources to these targets: their ends as positions, and their ids."""
        sources, targets = sources.astype(np.uint32), targets.astype(np.uint32)
        degrees = self.starts[targets + 1] - self.starts[targets]
        table = np.empty((3, check_room(degrees, room)), np.uint32)
        with lent_positions(int(sources.max(initial=0)) + 1) as positions:
            count = _induce(self.starts, self.pairs, sources, targets, positions, table)
            positions[sources] = -1
        return table[:2, :count].astype(np.int64), table[2, :count].astype(np.int64)


@contextmanager
def lent_positions(size: int) -> Iterator[IntArray]:
    """Lend an array with −1 for each node, to be handed back in that state.

    Each thread keeps one, so a small batch of a huge graph costs no more than its size.
    """
    spare = vars(_scratch).pop("positions", ())
    if not len(spare) > size:
        spare = np.full(size + 1, -1, np.int32)
    yield spare
    _scratch.positions = spare  # not after an error, which may have left marks


def check_pairs(what: str, given: Any, num_sources: int, num_targets: int) -> IntArray:
    """Return a row of sources and a row of targets."""
    ends = np.asarray(given)
    if ends.ndim != 2 or len(ends) != 2 or (ends.size and ends.dtype.kind not in "iu"):
        raise InputError(
            f"{what} must be two rows of integers, not {ends.dtype} of shape {ends.shape}."
        )
    for nodes, count in zip(ends, (num_sources, num_targets), strict=True):
        if nodes.size and not 0 <= nodes.min() <= nodes.max() < count:
            raise InputError(
                f"{what} names the node {nodes.min() if nodes.min() < 0 else nodes.max()}, but "
                f"there are {count:,} nodes. Check num_nodes, and that x has a row for each node."
            )
    return np.ascontiguousarray(ends, np.int64)


def check_nodes(what: str, given: Any, num_nodes: int) -> IntArray:
    """Return node ids, or the nodes of a mask, as an array of ids."""
    nodes = np.asarray(given)
    if nodes.dtype == bool:
        if nodes.shape != (num_nodes,):
            raise InputError(
                f"{what}: the mask has the shape {nodes.shape}, but there are {num_nodes:,} "
                "nodes. Give it one entry for each node."
            )
        return np.flatnonzero(nodes)
    if nodes.ndim != 1 or (nodes.size and nodes.dtype.kind not in "iu"):
        raise InputError(
            f"{what} must be a row of integers or a mask, not {nodes.dtype} of shape {nodes.shape}."
        )
    if (outside := (nodes < 0) | (nodes >= num_nodes)).any():
        raise InputError(
            f"{what}: {nodes[outside][0]} is out of range. The graph has {num_nodes:,} nodes, "
            "counted from 0."
        )
    return nodes.astype(np.int64)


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
    starts: IntArray,
    pairs: IntArray,
    sources: IntArray,
    targets: IntArray,
    positions: IntArray,
    table: IntArray,
) -> int:
    for position in range(len(sources) - 1, -1, -1):  # a repeated node stands at its first place
        positions[sources[position]] = position
    count, beyond = 0, len(positions) - 1  # the last place stands for all later nodes
    for target, node in enumerate(targets):
        for row in range(starts[node], starts[node + 1]):
            source = positions[min(pairs[row, 0], beyond)]
            table[0, count], table[1, count], table[2, count] = source, target, pairs[row, 1]
            count += source >= 0
    return count
