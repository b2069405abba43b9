"""Merge listed edges into a matrix in which each edge, or each arc, stands once."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sme.core.arrays import FloatArray, Matrix
from sme.errors import Fix, InputError
from sme.graphs.edges import Edges, name_edge
from sme.graphs.labels import PIECE, Indices
from sme.graphs.options import Duplicates
from sme.graphs.sparse import pattern_of, rounding, symmetrised, with_values
from sme.graphs.weights import Unusable, Weights

MANY_ENTRIES = 200_000  # fewer are transposed in a millisecond or two, without loading a compiler

Keys = NDArray[np.int64]


@dataclass(frozen=True)
class Repeats:
    """What a matrix of largest weights does not show of the edges that were listed again."""

    count: int = 0
    conflict: str | None = None  # names an edge whose repeats differ in weight
    entries: Indices = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    sums: FloatArray = field(default_factory=lambda: np.empty(0))  # for those entries


@dataclass(eq=False)
class Merged:
    """`largest` holds each edge's largest weight, even 0, or ones if there are no weights.

    The matrices that are derived from it are kept, so that a backend can recognise them.
    """

    largest: Matrix
    repeats: Repeats = field(default_factory=Repeats)
    is_mirrored: bool = False  # whether it was made symmetric

    @cached_property
    def extent(self) -> tuple[float, float]:
        values = self.largest.data
        return (float(values.min()), float(values.max())) if len(values) else (1, 1)

    @cached_property
    def loops(self) -> int:
        has_zeros = self.extent[0] <= 0 <= self.extent[1]
        matrix = pattern_of(self.largest) if has_zeros else self.largest
        return int(np.count_nonzero(matrix.diagonal()))

    @cached_property
    def as_symmetric(self) -> "Merged | None":
        """Arcs as edges, if each is listed once each way with the same weight, up to rounding."""
        if self.is_mirrored:
            return self
        if self.repeats.count:
            return None
        if self.largest.nnz > MANY_ENTRIES and (verdict := self._surveyed()) is not None:
            return self if verdict else None
        if (matrix := symmetrised(self.largest)) is None:
            return None
        return self if matrix is self.largest else Merged(matrix, is_mirrored=True)

    def _surveyed(self) -> bool | None:
        """Whether the matrix is symmetric, or None if rounding may be all that is in the way."""
        from sme.graphs.fingerprint import survey

        (least, greatest), matrix = self.extent, self.largest
        is_symmetric, self.loops = survey(matrix, with_values=least != greatest)
        if is_symmetric or least == greatest:
            return is_symmetric
        sizes = np.abs(matrix.data)
        all_count = sizes.min() > rounding(matrix) * sizes.max()
        return False if all_count and not survey(matrix, with_values=False)[0] else None

    @cached_property
    def one_way(self) -> Matrix:
        """The arcs that lack a mirror image."""
        pattern = pattern_of(self.largest)
        matrix: Matrix = pattern > pattern.T
        return matrix

    @cached_property
    def ones(self) -> Matrix:
        if self.extent == (1, 1):
            return self.largest
        return with_values(self.largest, np.ones(self.largest.nnz))

    def weighted(self, duplicates: Duplicates | None) -> Matrix:
        if self.repeats.conflict and not duplicates:
            raise InputError(
                f"{self.repeats.conflict}: the edge is given more than once, with different "
                "weights. Pass ",
                *(Fix(duplicates="sum"), " or ", Fix(duplicates="max"), "."),
            )
        return (self._summed if duplicates == "sum" and self.repeats.count else self)._nonzero

    @cached_property
    def _summed(self) -> "Merged":
        if not np.isfinite(self.repeats.sums).all():
            raise InputError("The weights of a repeated edge sum to infinity. Scale them down.")
        values = self.largest.data.copy()
        values[self.repeats.entries] = self.repeats.sums
        return Merged(with_values(self.largest, values))

    @cached_property
    def _nonzero(self) -> Matrix:
        if self.extent[0] > 0 or self.largest.data.all():
            return self.largest
        matrix = self.largest.copy()
        matrix.eliminate_zeros()
        return matrix


def merge_arcs(edges: Edges) -> Merged:
    """A[i, j] for an arc from i to j. An edge that is declared undirected goes both ways."""
    if edges.directed is not None and not np.all(edges.directed):
        both_ways = np.logical_not(edges.directed) & np.not_equal(*edges.ends.T)
        edges = edges.select(np.r_[: len(edges.ends), np.flatnonzero(both_ways)])
        edges.ends[len(both_ways) :] = edges.ends[len(both_ways) :, ::-1].copy()
    return _merge(edges, mirror=False)


def merge_edges(edges: Edges) -> Merged:
    """The symmetric matrix. In symmetric input, an arc and its mirror image are not repeats."""
    if edges.directed is not None and np.any(edges.directed):
        sources, targets = edges.ends.T
        is_up, is_down = (edges.directed & way for way in (sources < targets, sources > targets))
        if is_up.sum() == is_down.sum():
            up, down = (_in_order(edges.select(way), mirror=True) for way in (is_up, is_down))
            if np.array_equal(up[0], down[0]) and np.all(up[1] == down[1]):
                edges = edges.select(~is_down)
    return _merge(edges, mirror=True)


def _merge(edges: Edges, *, mirror: bool) -> Merged:
    size = len(edges.nodes)
    keys, weights = _in_order(edges, mirror=mirror)
    is_first = np.ones(len(keys), dtype=bool)
    is_first[1:] = keys[1:] != keys[:-1]
    keys = keys if is_first.all() else keys[is_first]
    repeats = Repeats(len(is_first) - len(keys))
    if isinstance(weights, Unusable):
        pattern = _assemble(keys, size, np.ones(len(keys), dtype=bool), mirror=mirror)
        return Merged(with_values(pattern, np.ones(pattern.nnz)), repeats, mirror)

    # Entries are edge numbers from 1, as SciPy would drop a 0.
    numbered = _assemble(keys, size, np.arange(1, len(keys) + 1, dtype=np.int32), mirror=mirror)
    edge_of_entry = np.subtract(numbered.data, 1, out=numbered.data)
    if not repeats.count:
        return Merged(with_values(numbered, weights[edge_of_entry]), repeats, mirror)
    starts = np.flatnonzero(is_first)
    largest = np.maximum.reduceat(weights, starts)
    if len(conflicts := keys[np.minimum.reduceat(weights, starts) != largest]):
        ends = np.array(divmod(conflicts[0], size))
        repeats = replace(repeats, conflict=name_edge(edges.origin, edges.nodes, ends))
    with np.errstate(over="ignore", invalid="ignore"):  # refused if the sums are asked for
        sums = np.add.reduceat(weights, starts)
    entries = np.flatnonzero((sums != largest)[edge_of_entry])
    repeats = replace(repeats, entries=entries, sums=sums[edge_of_entry[entries]])
    return Merged(with_values(numbered, largest[edge_of_entry]), repeats, mirror)


def _in_order(edges: Edges, *, mirror: bool) -> tuple[Keys, Weights]:
    """Sort edges by their place in the flattened matrix: with `mirror`, in its upper triangle."""
    size, count = len(edges.nodes), len(edges.ends)
    keys = np.empty(count, dtype=np.int64)
    for start in range(0, count, PIECE):
        ends = edges.ends[start : start + PIECE].T.astype(np.int64, order="C")
        rows, columns = (ends.min(axis=0), ends.max(axis=0)) if mirror else ends
        keys[start : start + PIECE] = rows * size + columns
    if isinstance(edges.weights, Unusable):
        keys.sort()
        return keys, edges.weights
    if (size * size) << (bits := count.bit_length()) > 2**64:
        order = np.argsort(keys)
        return keys[order], edges.weights[order]
    # With each edge's number in the low bits, a plain sort does it, at a fifth of the time.
    packed, shift, mask = keys.view(np.uint64), np.uint64(bits), np.uint64(2**bits - 1)
    packed <<= shift
    packed |= np.arange(count, dtype=np.uint32)
    packed.sort()
    weights = edges.weights[(packed & mask).view(np.int64)]
    packed >>= shift
    return keys, weights


def _assemble(keys: Keys, size: int, entries: NDArray[Any], *, mirror: bool) -> Any:
    indptr = np.searchsorted(keys, np.arange(size + 1) * size).astype(np.int32)
    columns = np.remainder(keys, size, out=np.empty(len(keys), np.int32), casting="unsafe")
    matrix = csr_array((entries, columns, indptr), shape=(size, size))
    return matrix.maximum(matrix.T) if mirror else matrix
