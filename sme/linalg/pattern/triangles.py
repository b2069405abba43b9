"""The closed walks of length three, exactly."""

import numpy as np

from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.core.progress import Progress
from sme.linalg.pattern.compiled import compiled, slices


def cube_diagonal(matrix: Matrix, progress: Progress) -> FloatArray:
    """The diagonal of A³, in O(m^1.5) time for m nonzeros.

    Each edge is followed only towards its end of higher degree, so each triangle is found once
    and no hub's neighbours are scanned over and over (Chiba and Nishizeki 1985).
    """
    size, degrees = matrix.shape[0], np.diff(matrix.indptr)
    rank = np.argsort(np.argsort(degrees, kind="stable")).astype(np.int32)
    upward = np.repeat(rank, degrees) < rank[matrix.indices]
    starts = np.concatenate([[0], np.cumsum(upward, dtype=np.int32)])[matrix.indptr].astype(
        np.uint32
    )
    ends, weights = matrix.indices[upward].astype(np.uint32), matrix.data[upward]

    triangles, scratch = np.zeros(size), np.zeros(size)
    cost = 1 + np.mean(np.diff(starts).astype(float) ** 2)
    for part in slices(size, cost, "counting triangles", progress):
        _add_triangles(starts, ends, weights, part.start, part.stop, scratch, triangles)

    # The other walks take a loop, either at the node itself or at a neighbour.
    loops = matrix.diagonal()
    if not loops.any():
        return 2 * triangles
    squares = matrix.power(2)
    return np.asarray(
        2 * triangles + 2 * loops * squares.sum(axis=1) + squares @ loops - 2 * loops**3
    )


@compiled
def _add_triangles(
    starts: IntArray,
    ends: IntArray,
    weights: FloatArray,
    first: int,
    stop: int,
    weight_to: FloatArray,
    triangles: FloatArray,
) -> None:
    for node in range(first, stop):
        begin, end = starts[node], starts[node + 1]
        for edge in range(begin, end):
            weight_to[ends[edge]] = weights[edge]
        for edge in range(begin, end):
            middle, total = ends[edge], 0.0
            for onward in range(starts[middle], starts[middle + 1]):
                closing = weight_to[ends[onward]]
                if closing != 0:
                    product = weights[edge] * weights[onward] * closing
                    triangles[ends[onward]] += product
                    total += product
            triangles[node] += total
            triangles[middle] += total
        for edge in range(begin, end):
            weight_to[ends[edge]] = 0
