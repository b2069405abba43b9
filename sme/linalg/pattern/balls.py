"""The nodes within some steps of a few others."""

import numpy as np

from sme.core.arrays import IntArray, Matrix


def ball(matrix: Matrix, centres: IntArray, radius: int, max_entries: float) -> IntArray | None:
    """The centres and then the other nodes, or None if their rows have too many entries."""
    degrees, is_reached = np.diff(matrix.indptr), np.zeros(matrix.shape[0], bool)
    levels, entries = [centres], int(degrees[centres].sum())
    for step in range(1, radius + 1):
        is_reached[levels[-1]] = True
        # The levels hardly ever shrink, so a ball that will be too large shows early.
        if entries + (radius - step) * degrees[levels[-1]].sum() > max_entries:
            return None
        around = matrix[levels[-1]].indices
        levels.append(np.unique(around[~is_reached[around]]))
        entries += int(degrees[levels[-1]].sum())
    return np.concatenate(levels) if entries <= max_entries else None
