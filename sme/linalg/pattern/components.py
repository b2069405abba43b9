"""The connected components of a symmetric matrix."""

import functools
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.core.memo import remembered
from sme.linalg.pattern.ordering import component_order, restrict
from sme.linalg.pattern.rows import with_entries

STACK_ENTRIES = 1 << 22  # in one call of LAPACK
SIZE_CLASSES = 16, 32, 64, 128, 256  # a batch takes as many columns as its largest component
BATCH_ROWS = 1 << 16  # keeps a batch's blocks small, and its launches long


class Components:
    """`order` lists the nodes component by component, with neighbours close together."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix
        self.order, self.sizes = remembered(matrix, "components", lambda: component_order(matrix))
        self.firsts = np.cumsum(self.sizes) - self.sizes

    @functools.cached_property
    def labels(self) -> IntArray:
        """The component of each node."""
        labels = np.empty(len(self.order), np.int32)
        labels[self.order] = np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)
        return labels

    def holding(self, nodes: IntArray | None) -> IntArray:
        """The components of these nodes, or all for None."""
        if nodes is None:
            return np.arange(len(self.sizes))
        return np.flatnonzero(np.bincount(self.labels[nodes]))

    def places(self, chosen: IntArray) -> IntArray:
        """For each of `nodes(chosen)`, its number within its component."""
        sizes = self.sizes[chosen]
        return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)

    def nodes(self, chosen: IntArray) -> IntArray:
        if len(chosen) == 1:
            return self.order[self.firsts[chosen[0]] :][: self.sizes[chosen[0]]]
        return self.order[np.repeat(self.firsts[chosen], self.sizes[chosen]) + self.places(chosen)]

    def submatrix(self, chosen: IntArray) -> Matrix:
        """The rows and columns `nodes(chosen)`. Asking again gives the same object."""

        def build() -> Matrix:
            found = restrict(self.matrix, self.nodes(chosen))
            return with_entries(found, found.data) if found is self.matrix else found

        return remembered(self.matrix, ("submatrix", chosen.tobytes()), build)

    def stacks(self, chosen: IntArray) -> Iterator[tuple[IntArray, FloatArray]]:
        """Components of equal size as a stack of dense matrices, with a row of nodes for each."""
        for size in np.unique(self.sizes[chosen]):
            members = chosen[self.sizes[chosen] == size]
            step = max(STACK_ENTRIES // size**2, 1)
            for first in range(0, len(members), step):
                nodes = self.nodes(members[first : first + step])
                rows = restrict(self.matrix, nodes)
                columns = rows.indices if len(nodes) == size else rows.indices % size
                folded = csr_array((rows.data, columns, rows.indptr), shape=(len(nodes), size))
                yield nodes.reshape(-1, size), folded.toarray().reshape(-1, size, size)

    def batches(self, chosen: IntArray, kinds: IntArray | int = 0) -> Iterator[IntArray]:
        """Group components of one kind and of similar size, to share their columns and launches."""
        kinds = kinds * (len(SIZE_CLASSES) + 1) + np.searchsorted(SIZE_CLASSES, self.sizes[chosen])
        for kind in np.unique(kinds):
            members = chosen[kinds == kind]
            step = max(BATCH_ROWS // self.sizes[members].max(), 1)
            for first in range(0, len(members), step):
                yield members[first : first + step]


def places_in(nodes: IntArray, size: int) -> IntArray:
    """Where each of so many nodes is in the list, or −1."""
    places = np.full(size, -1, np.int32)
    places[nodes] = np.arange(len(nodes), dtype=np.int32)
    return places
