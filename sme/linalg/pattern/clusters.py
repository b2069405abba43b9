"""Small clusters of a graph, by label propagation with a cap on their size."""

import numpy as np

from sme.core.arrays import IntArray, Matrix
from sme.linalg.pattern.compiled import compiled

MAX_SIZE = 2048  # a cluster's rows of a block then fit one core's cache
PASSES = 3  # more bring hardly any further edges inside


def cluster(matrix: Matrix, order: IntArray, position: IntArray) -> IntArray:
    """Label each node with the position, in the order, of the node that its cluster grew from."""
    labels = position.astype(np.uint32)
    sizes, votes = np.ones(len(order), np.int32), np.zeros(len(order), np.int32)
    arrays = [array.astype(np.uint32) for array in (matrix.indptr, matrix.indices, order)]
    for _ in range(PASSES):
        _propagate(arrays[0], arrays[1], arrays[2], labels, sizes, votes)
    return labels


@compiled
def _propagate(
    starts: IntArray,
    neighbours: IntArray,
    order: IntArray,
    labels: IntArray,
    sizes: IntArray,
    votes: IntArray,
) -> None:
    """Move each node to the cluster that most of its neighbours are in, if that has room."""
    for node in order:
        around = neighbours[starts[node] : starts[node + 1]]
        best, most = labels[node], 0
        for other in around:
            label = labels[other]
            votes[label] += 1
            if votes[label] > most and (sizes[label] < MAX_SIZE or label == labels[node]):
                best, most = label, votes[label]
        for other in around:
            votes[labels[other]] = 0
        sizes[labels[node]] -= 1
        sizes[best] += 1
        labels[node] = best
