"""What the pattern of a connected graph says of its closed walks, exactly."""

import numpy as np
from scipy.sparse import csr_array

from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.core.compiled import compiled, slices
from sme.core.progress import Progress
from sme.linalg.pattern.rows import row_sums, with_entries


def period(matrix: Matrix) -> int:
    """The number that divides the length of every closed walk: 2 for a bipartite graph."""
    return _period(matrix.indptr, matrix.indices)


@compiled
def _period(starts: IntArray, ends: IntArray) -> int:
    """The greatest common divisor of the arcs' jumps between the levels of a search."""
    levels, queue = np.full(len(starts) - 1, -1, np.int32), np.zeros(len(starts) - 1, np.int32)
    levels[0], found, divisor = 0, 1, 0
    for node in queue:
        for end in ends[starts[node] : starts[node + 1]]:
            if levels[end] < 0:
                levels[end], queue[found] = levels[node] + 1, end
                found += 1
            jump = abs(levels[node] + 1 - levels[end])
            while jump:  # Euclid's algorithm
                divisor, jump = jump, divisor % jump
        if divisor == 1:
            break
    return divisor


class Squares:
    """The closed walks of four steps in a symmetric matrix without loops.

    A cycle is found once, from its node of highest degree, as two `paths` of two steps that meet.
    There are O(m^1.5) of those for m nonzeros (Chiba and Nishizeki 1985).
    """

    def __init__(self, matrix: Matrix) -> None:
        order = np.argsort(np.diff(matrix.indptr), kind="stable")
        self._matrix, self._ranks = matrix, np.empty(len(order), matrix.indices.dtype)
        self._ranks[order] = np.arange(len(order))
        ranked = csr_array((matrix.data, self._ranks[matrix.indices], matrix.indptr), matrix.shape)
        self._ranked = ranked[order].tocsc()  # which sorts each node's neighbours
        degrees = np.diff(self._ranked.indptr).astype(float)
        is_lower = self._ranked.indices < np.repeat(np.arange(len(order)), degrees.astype(int))
        lower = np.add.reduceat(is_lower, self._ranked.indptr[:-1], dtype=float)
        self.paths = float((degrees * (degrees - 1) - lower * (lower - 1)).sum() / 2)

    def diagonal(self, progress: Progress) -> FloatArray:
        """That of A⁴."""
        ranked, size = self._ranked, len(self._ranks)
        arrays = ranked.indptr.astype(np.uint32), ranked.indices.astype(np.uint32), ranked.data
        cycles, scratch = np.zeros(size), np.zeros(size)
        for part in slices(size, 1 + self.paths / size, "counting squares", progress):
            _add_cycles(*arrays, part.start, part.stop, scratch, cycles)
        # The other walks go out and back twice, or two steps out and back.
        squared, twice = with_entries(self._matrix, self._matrix.data**2), row_sums(self._matrix, 2)
        onward = squared @ twice - row_sums(squared, 2)
        return np.asarray(cycles[self._ranks] + twice**2 + onward)


@compiled
def _add_cycles(
    starts: IntArray,
    ends: IntArray,
    weights: FloatArray,
    first: int,
    stop: int,
    paths_to: FloatArray,
    cycles: FloatArray,
) -> None:
    """Each cycle counts in both directions. Each node's neighbours are sorted."""
    touched = np.empty(len(cycles) + 1, np.uint32)
    for top in range(first, stop):
        count = 0
        for is_second in (False, True):
            for edge in range(starts[top], starts[top + 1]):
                middle, weight, total = ends[edge], weights[edge], 0.0
                if middle > top:
                    break
                for onward in range(starts[middle], starts[middle + 1]):
                    far, path = ends[onward], weight * weights[onward]
                    if far >= top:
                        break
                    if is_second:
                        total += path * (paths_to[far] - path)
                    else:
                        touched[count] = far
                        count += paths_to[far] == 0 and path > 0
                        cycles[far] += 2 * path * paths_to[far]
                        paths_to[far] += path
                cycles[middle] += 2 * total
                cycles[top] += total
        paths_to[touched[:count]] = 0
