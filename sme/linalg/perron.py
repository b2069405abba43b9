"""The nodes whose value the leading eigenvector alone decides.

exp(βA)[i, i] = exp(βλ₁)·v[i]² + a rest between 0 and exp(βλ₂). Where the rest is negligible,
no probe is needed. On a social or web graph at β = 1 that is often every node.
"""

import numpy as np

from sme.core.arrays import FloatArray, Matrix
from sme.core.progress import Progress
from sme.linalg.subspace import Subspace

SMALLEST_ENTRY = 1e-280  # float64 holds it with all its digits


def dominated_log_values(
    matrix: Matrix, beta: float, subspace: Subspace, tolerance: float, progress: Progress
) -> FloatArray:
    """log exp(βA)[i, i] where the leading term gives it to the tolerance, and NaN elsewhere.

    The vector comes from a power iteration on non-negative numbers. Unlike Lanczos's, its tiny
    entries are as accurate as its large ones.
    """
    size = matrix.shape[0]
    first, second = float(subspace.values[0]), subspace.second_eigenvalue_bound()
    log_threshold = (beta * (second - first) - np.log(tolerance / 2)) / 2
    if log_threshold > -np.log(size) / 2:  # not even an entry of average size would pass
        return np.full(size, np.nan)
    threshold = max(np.exp(log_threshold), SMALLEST_ENTRY)

    shift = (first - second) / 2  # balances the rest of the spectrum, [−λ₁, λ₂], around zero
    rate = (second + shift) / (first + shift)
    vector, error = np.abs(subspace.vectors[:, 0], dtype=np.float64), 1.0
    progress.begin("finding the leading eigenvector", np.log(threshold * tolerance) / np.log(rate))
    while error > tolerance / 4 * max(vector.min(), threshold):
        vector = matrix @ vector + shift * vector
        vector /= np.linalg.norm(vector)
        error *= rate
        progress.advance(1)
    eigenvalue = float(np.sum(vector * (matrix @ vector)))
    return np.asarray(beta * eigenvalue + 2 * np.log(np.where(vector >= threshold, vector, np.nan)))
