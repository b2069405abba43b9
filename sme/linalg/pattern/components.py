"""The connected components of a symmetric matrix, and exact eigenpairs for the small ones."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from scipy.sparse.csgraph import connected_components

from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.linalg.pattern.ordering import local_order, restrict

CHEAP_SIZE = 128  # any number of components this small are solved faster than they are sampled
TRUE_DIGITS = 13  # of an eigenvalue from LAPACK, counted from the largest
STACK_ENTRIES = 1 << 22  # in one call of LAPACK


class Components:
    """`order` lists the nodes component by component, with neighbours close together."""

    def __init__(self, matrix: Matrix) -> None:
        self._matrix = matrix
        # A symmetric matrix's strong components are its components, and need no transpose.
        self.labels = connected_components(matrix, connection="strong")[1]
        self.sizes = np.bincount(self.labels)
        self.firsts = np.cumsum(self.sizes) - self.sizes
        order = local_order(matrix)
        self.order = order[np.argsort(self.labels[order], kind="stable")]

    def places(self, chosen: IntArray) -> IntArray:
        """For each of `nodes(chosen)`, its number within its component."""
        sizes = self.sizes[chosen]
        return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)

    def nodes(self, chosen: IntArray) -> IntArray:
        return self.order[np.repeat(self.firsts[chosen], self.sizes[chosen]) + self.places(chosen)]

    def split(self, max_size: int, num_graphs: int = 1) -> tuple[IntArray, IntArray]:
        """The components to solve by LAPACK, and the others.

        Each graph may spend as much as two components of the largest size would take.
        """
        by_size = np.argsort(self.sizes, kind="stable")
        sizes = self.sizes[by_size].astype(float)
        cost = np.cumsum(np.where(sizes > CHEAP_SIZE, sizes**3, 0))
        count = np.count_nonzero((sizes <= max_size) & (cost <= 2.0 * num_graphs * max_size**3))
        return by_size[:count], by_size[count:]

    def stacks(self, chosen: IntArray) -> Iterator[tuple[IntArray, FloatArray]]:
        """Components of equal size as a stack of dense matrices, with a row of nodes for each."""
        for size in np.unique(self.sizes[chosen]):
            members = chosen[self.sizes[chosen] == size]
            step = max(STACK_ENTRIES // size**2, 1)
            for first in range(0, len(members), step):
                nodes = self.nodes(members[first : first + step])
                entries = restrict(self._matrix, nodes).tocoo()
                dense = np.zeros((len(nodes), size))
                dense[entries.row, entries.col % size] = entries.data
                yield nodes.reshape(-1, size), dense.reshape(-1, size, size)

    def eigenvalues(self, chosen: IntArray) -> FloatArray:
        """The chosen components' eigenvalues, one in each node's place. NaN for other nodes."""
        values = np.full(len(self.labels), np.nan)
        for nodes, dense in self.stacks(chosen):
            values[nodes] = np.linalg.eigvalsh(dense)
        return values


@dataclass(frozen=True)
class Part:
    """One graph's share of a matrix: its exact eigenvalues, sorted, and the large components."""

    components: Components
    first: int  # its first row
    eigenvalues: FloatArray
    rest_nodes: IntArray
    rest: Matrix | None

    def solved(self) -> "Part":
        """With the large components' eigenvalues too."""
        found = self.components.eigenvalues(np.unique(self.components.labels[self.rest_nodes]))
        eigenvalues = _tidy(np.sort(np.append(self.eigenvalues, found[self.rest_nodes])))
        return Part(self.components, self.first, eigenvalues, self.rest_nodes[:0], None)

    def places_in_rest(self, rows: IntArray) -> IntArray:
        """Where these rows of the graph are in `rest`, or −1."""
        places = np.full(len(self.components.labels), -1)
        places[self.rest_nodes] = np.arange(len(self.rest_nodes))
        return places[self.first + rows]

    def local_shares(self, rows: IntArray, edges: FloatArray) -> FloatArray:
        """For sorted rows, their eigenvectors' squared entries summed by bin. 0 for the rest."""
        shares, wanted = np.zeros((len(rows), len(edges) - 1)), self.first + rows
        labels = np.unique(self.components.labels[wanted[~np.isin(wanted, self.rest_nodes)]])
        for nodes, dense in self.components.stacks(labels):
            values, vectors = np.linalg.eigh(dense)
            for stack, place in np.argwhere(np.isin(nodes, wanted)):
                row = np.searchsorted(wanted, nodes[stack, place])
                shares[row] = np.histogram(
                    _tidy(values[stack]), edges, weights=vectors[stack, place] ** 2
                )[0]
        return shares


def split_graphs(matrix: Matrix, sizes: list[int], max_size: int) -> Iterator[Part]:
    """Take apart a block-diagonal matrix of graphs, whose small components share LAPACK calls."""
    components = Components(matrix)
    small, large = components.split(max_size, len(sizes))
    eigenvalues, rest_nodes = components.eigenvalues(small), components.nodes(large)
    for first, stop in pairwise(accumulate(sizes, initial=0)):
        own = eigenvalues[first:stop]
        nodes = rest_nodes[(first <= rest_nodes) & (rest_nodes < stop)]
        rest = restrict(matrix, nodes) if len(nodes) else None
        yield Part(components, first, _tidy(np.sort(own[~np.isnan(own)])), nodes, rest)


def _tidy(eigenvalues: FloatArray) -> FloatArray:
    """Round off LAPACK's noise, so that an eigenvalue of exactly 0 or 1 stays in one bin."""
    radius = float(np.abs(eigenvalues).max(initial=0))
    return (
        np.round(eigenvalues, TRUE_DIGITS - math.ceil(math.log10(radius))) + 0.0
        if radius
        else eigenvalues
    )
