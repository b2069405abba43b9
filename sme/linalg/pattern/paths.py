"""The walks of up to three steps between given pairs of nodes, exactly.

A pair counts as an edge of weight 0, so that its paths of two and three steps close triangles and
squares. Each of those is found once, from its node of highest degree (Chiba and Nishizeki 1985).
"""

import numpy as np
from scipy.sparse import csr_array

from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.core.compiled import compiled, slices
from sme.core.progress import Progress
from sme.linalg.pattern.ordering import inverse, restrict
from sme.linalg.pattern.rows import loops, row_sums


def short_walks(
    matrix: Matrix, rows: IntArray, columns: IntArray, length: int, progress: Progress
) -> FloatArray:
    """Aᵏ[rows, columns] for k = 1 up to a length of 1 or 3. No pair is on the diagonal."""
    order = np.argsort(np.diff(matrix.indptr), kind="stable")
    ranked = restrict(matrix, order).T.tocsr()  # which sorts each row
    low, high = np.sort(inverse(order)[np.array([rows, columns])], axis=0).astype(np.int32)
    places = _find(ranked.indptr, ranked.indices, low, high)
    ones = np.where(places >= 0, ranked.data[places], 0)
    if length == 1:
        return ones[None]
    if (missing := places < 0).any():
        ranked = _with_zeros(ranked, low[missing], high[missing])
        places = _find(ranked.indptr, ranked.indices, low, high)

    own, size = loops(matrix), matrix.shape[0]
    paths, scratch = np.zeros((ranked.nnz, 2)), np.zeros((size, 2))
    arrays = ranked.indptr, ranked.indices, ranked.data, own[order], scratch, paths
    for part in slices(size, 1 + counting_work(matrix) / size, "counting short walks", progress):
        _add_paths(part.start, part.stop, *arrays)
    twos, threes = (paths[places] + paths[_find(ranked.indptr, ranked.indices, high, low)]).T

    # The other walks take a loop at an end, or go back and forth along an edge there.
    at_ends, squares = own[rows] + own[columns], row_sums(matrix, 2)
    returns = squares[rows] + squares[columns] + own[rows] * own[columns] - ones**2
    return np.array([ones, twos + at_ends * ones, threes + at_ends * twos + returns * ones])


def counting_work(matrix: Matrix) -> float:
    """A bound on the paths of two steps that counting looks at."""
    degrees = np.diff(matrix.indptr).astype(float)
    return float(degrees @ np.minimum(degrees, np.sqrt(matrix.nnz) / 2))


def _with_zeros(matrix: Matrix, low: IntArray, high: IntArray) -> Matrix:
    entries = matrix.tocoo()
    places = np.concatenate([entries.row, low, high]), np.concatenate([entries.col, high, low])
    return csr_array((np.pad(entries.data, (0, 2 * len(low))), places), shape=matrix.shape)


@compiled
def _find(starts: IntArray, ends: IntArray, rows: IntArray, columns: IntArray) -> IntArray:
    """The place of each entry among sorted rows, or −1."""
    places = np.empty(len(rows), np.int64)
    for pair in range(len(rows)):
        first, stop = starts[rows[pair]], starts[rows[pair] + 1]
        place = first + np.searchsorted(ends[first:stop], columns[pair])
        places[pair] = place if place < stop and ends[place] == columns[pair] else -1
    return places


@compiled
def _add_paths(
    first: int,
    stop: int,
    starts: IntArray,
    ends: IntArray,
    weights: FloatArray,
    loops: FloatArray,
    from_top: FloatArray,
    paths: FloatArray,
) -> None:
    """Follow top → middle → end through lower nodes. `from_top` sums A and A² from the top."""
    for top in range(first, stop):
        below = starts[top] + np.searchsorted(ends[starts[top] : starts[top + 1]], top)
        for phase in range(3):  # add up the wedges, close them, and clear the sums
            for down in range(starts[top], below):
                middle, weight, twos, threes = ends[down], weights[down], 0.0, 0.0
                from_top[middle, 0] = weight if phase < 2 else 0
                for onward in range(starts[middle], starts[middle + 1]):
                    end = ends[onward]
                    if end >= top:
                        break
                    if end == middle:
                        continue
                    if phase == 1:
                        closing = from_top[end, 0]
                        others = from_top[end, 1] - weight * weights[onward]
                        twos += weights[onward] * closing
                        threes += weights[onward] * (others + closing * loops[end])
                        paths[onward, 0] += weight * closing / 2
                        paths[onward, 1] += weight * (others + closing * loops[top] / 2)
                    elif phase == 0:
                        from_top[end, 1] += weight * weights[onward]
                    else:
                        from_top[end, 1] = 0
                paths[down, 0] += twos
                paths[down, 1] += threes
