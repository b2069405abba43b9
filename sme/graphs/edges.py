"""Edges as an input lists them, and how they merge into a symmetric matrix."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sme.core.arrays import Matrix
from sme.errors import InputError
from sme.graphs.labels import Indices, Labels
from sme.graphs.limits import check_size
from sme.graphs.weights import Floats, Unusable, Weights

Keys = NDArray[np.int64]


@dataclass(frozen=True)
class Edges:
    """Edges with their repeats. `ends` has a row for each, of two positions in `nodes`.

    `directed` tells which edges are arcs, or that all or none are.
    """

    origin: str
    nodes: Labels
    ends: Indices
    weights: Weights
    directed: bool | NDArray[np.bool_] = False

    def select(self, chosen: NDArray[np.bool_]) -> "Edges":
        """Some of the edges, without their direction."""
        weights = self.weights if isinstance(self.weights, Unusable) else self.weights[chosen]
        return replace(self, ends=self.ends[chosen], weights=weights, directed=False)


@dataclass(frozen=True)
class Notes:
    """What an adjacency matrix does not show of its input."""

    repeats: int = 0
    has_weights: bool = False  # other than ones
    fault: str | None = None  # why the weights cannot be used
    conflict: str | None = None  # names an edge whose repeats differ in weight
    # The matrix holds a repeated edge's largest weight. These are its places there, and its sum.
    repeated: Indices = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    sums: Floats = field(default_factory=lambda: np.empty(0))


def name_edge(origin: str, nodes: Labels, ends: Indices) -> str:
    return f"{origin}, edge {tuple(nodes[ends].tolist())}"


def with_values(
    pattern: "csr_array[np.float64 | np.int32, tuple[int, int]]", values: Floats
) -> Matrix:
    """Put other values on a canonical matrix's entries, sharing its indices."""
    matrix = csr_array((values, pattern.indices, pattern.indptr), shape=pattern.shape)
    matrix.has_canonical_format = True
    return matrix


def merge(edges: Edges, *, undirected: bool) -> tuple[Matrix, Notes]:
    """Build the symmetric matrix in which each edge counts once."""
    size = len(edges.nodes)
    check_size(edges.origin, nodes=size, edges=len(edges.ends))
    if np.any(edges.directed):
        edges = _without_direction(edges, allow_one_way=undirected)
    keys, weights = _in_order(edges)
    is_first = _starts_a_run(keys)
    keys = keys[is_first]
    repeats = len(is_first) - len(keys)
    if isinstance(weights, Unusable):
        notes = Notes(repeats, weights.has_numbers, fault=weights.reason)
        pattern = _symmetric(keys, size, np.ones(len(keys), dtype=bool))
        return with_values(pattern, np.ones(pattern.nnz)), notes

    # Entries are edge numbers from 1, as SciPy would drop a 0.
    numbered = _symmetric(keys, size, np.arange(1, len(keys) + 1, dtype=np.int32))
    starts = np.flatnonzero(is_first)
    largest = np.maximum.reduceat(weights, starts)
    conflicts = keys[np.minimum.reduceat(weights, starts) != largest]
    conflict = _name_key(edges, conflicts[0]) if len(conflicts) else None
    with np.errstate(over="ignore"):  # `Graph.matrix` refuses an infinite sum, if it is asked for
        sums = np.add.reduceat(weights, starts)
    edge_of_entry = np.subtract(numbered.data, 1, out=numbered.data)
    repeated = np.flatnonzero((sums != largest)[edge_of_entry])
    has_weights = bool((weights != 1).any())
    notes = Notes(repeats, has_weights, None, conflict, repeated, sums[edge_of_entry[repeated]])
    return with_values(numbered, largest[edge_of_entry]), notes


def _in_order(edges: Edges) -> tuple[Keys, Weights]:
    """Sort the edges by a key, their place in the flattened upper triangle."""
    keys = np.minimum(*edges.ends.T, dtype=np.int64)
    keys *= len(edges.nodes)
    keys += np.maximum(*edges.ends.T)
    if isinstance(edges.weights, Unusable):
        keys.sort()
        return keys, edges.weights
    order = np.argsort(keys)
    return keys[order], edges.weights[order]


def _name_key(edges: Edges, key: np.int64) -> str:
    return name_edge(edges.origin, edges.nodes, np.array(divmod(key, len(edges.nodes))))


def _starts_a_run(keys: Keys) -> NDArray[np.bool_]:
    is_first = np.ones(len(keys), dtype=bool)
    is_first[1:] = keys[1:] != keys[:-1]
    return is_first


def _symmetric(keys: Keys, size: int, entries: NDArray[Any]) -> Any:
    """Mirror the upper triangle."""
    indptr = np.searchsorted(keys, np.arange(size + 1) * size).astype(np.int32)
    columns = np.remainder(keys, size, out=np.empty(len(keys), np.int32), casting="unsafe")
    upper = csr_array((entries, columns, indptr), shape=(size, size))
    return upper.maximum(upper.T)


def _without_direction(edges: Edges, *, allow_one_way: bool) -> Edges:
    """Turn arcs into edges. In symmetric input, an arc and its mirror image are not repeats."""
    sources, targets = edges.ends.T
    up, up_weights = _in_order(edges.select(edges.directed & (sources < targets)))
    is_down = edges.directed & (sources > targets)
    down, down_weights = _in_order(edges.select(is_down))
    if np.array_equal(up, down) and np.all(up_weights == down_weights):
        return edges.select(~is_down)
    if not allow_one_way:
        one_way = np.setxor1d(up[_starts_a_run(up)], down[_starts_a_run(down)], assume_unique=True)
        two_way, _ = _in_order(edges.select(edges.directed ^ np.ones(len(sources), dtype=bool)))
        if len(one_way := one_way[~np.isin(one_way, two_way)]):
            raise InputError(
                f"{_name_key(edges, one_way[0])}: the input is directed, and this arc goes one "
                f"way only ({len(one_way):,} in all). Pass undirected=True to treat arcs as edges."
            )
    return edges
