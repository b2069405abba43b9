"""The nodes within some steps of a few others."""

import numpy as np

from sme.core.arrays import IntArray, Matrix


def ball(matrix: Matrix, centres: IntArray, radius: int, max_entries: float) -> IntArray | None:
    """The centres and then the other nodes, or None if their rows have too many entries."""
    marks = np.zeros(matrix.shape[0], np.int32)
    marks[centres] = 1
    levels, entries = [centres], 0
    for steps_left in range(radius, -1, -1):
        level = levels[-1]
        size = int((matrix.indptr[level + 1] - matrix.indptr[level]).sum())
        # The levels hardly ever shrink, so a ball that will be too large shows early.
        if (entries := entries + size) + steps_left * size > max_entries:
            return None
        if steps_left:
            around = matrix[level].indices
            around = around[marks[around] == 0]
            marks[around] = numbers = np.arange(1, len(around) + 1)  # a repeat keeps its last
            levels.append(around[marks[around] == numbers])
    return np.concatenate(levels)
