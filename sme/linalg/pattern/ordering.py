"""Renumber a matrix so that neighbours lie close in memory."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from sme.core.arrays import IntArray, Matrix

CACHED_ROWS = 4096  # a block of this many rows stays in the cache in any order
CLUSTERED_ROWS = 1 << 17  # from here a block outgrows the last cache, so clusters pay
LOCAL_SHARE = 0.7  # an order that keeps this many nonzeros that near the diagonal is good already


def local_order(matrix: Matrix) -> IntArray:
    """The first of these that is local: the given order, a breadth-first one, that in clusters.

    Breadth-first serves as well as reverse Cuthill–McKee, whose SciPy version is quadratic in
    a hub's degree.
    """
    size = matrix.shape[0]
    if size <= CACHED_ROWS or not matrix.nnz or _is_local(matrix, np.arange(size)):
        return np.arange(size)
    hub = int(np.diff(matrix.indptr).argmax())
    reached = breadth_first_order(matrix, hub, return_predecessors=False)
    others = np.ones(size, bool)
    others[reached] = False
    order = np.concatenate([reached, np.flatnonzero(others)])
    if size < CLUSTERED_ROWS or _is_local(matrix, position := inverse(order)):
        return order
    from sme.linalg.pattern.clusters import cluster

    return order[np.argsort(cluster(matrix, order, position)[order], kind="stable")]


def inverse(order: IntArray) -> IntArray:
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    return position


def _is_local(matrix: Matrix, position: IntArray) -> bool:
    """Whether most nonzeros, by a sample, lie near the diagonal once the rows are moved so."""
    entries = np.linspace(0, matrix.nnz - 1, CACHED_ROWS).astype(matrix.indptr.dtype)
    rows = np.searchsorted(matrix.indptr, entries, side="right") - 1
    distances = np.abs(position[rows] - position[matrix.indices[entries]])
    return bool(np.mean(distances < CACHED_ROWS) > LOCAL_SHARE)


def restrict(matrix: Matrix, nodes: IntArray) -> Matrix:
    """matrix[nodes][:, nodes] for whole components, in time that ignores the others."""
    if len(nodes) == matrix.shape[0] and (np.diff(nodes) > 0).all():
        return matrix
    position = np.empty(matrix.shape[0], np.int32)
    position[nodes] = np.arange(len(nodes))
    rows = matrix[nodes]
    return csr_array((rows.data, position[rows.indices], rows.indptr), shape=(len(nodes),) * 2)
