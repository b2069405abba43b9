"""The leading eigenvector of a connected, non-negative matrix, with each entry to its own digits.

A filter gives the large entries, and leaves noise in the small ones. Those are set to 0 and filled
in again by the power iteration. In x / v that is a Markov chain: it averages relative errors, and
never amplifies one.
"""

import math

import numpy as np

from sme.backends import Block, Operator
from sme.core.arrays import FloatArray
from sme.linalg.chebyshev import clenshaw

NOISE = 1e-11  # what the filter leaves of the other eigenvectors
SMALLEST_ENTRY = 1e-280  # float64 holds it with all its digits
SWEEP = 6  # products between two looks: an even number, for a bipartite graph


def perron_pair(
    operator: Operator, start: FloatArray, second: float, threshold: float, tolerance: float
) -> tuple[float, FloatArray]:
    """λ₁, and its unit eigenvector to a relative tolerance, with 0 below the threshold.

    `start` is a rough such vector, and `second` a bound on λ₂ that lies well below λ₁.
    """
    block, eigenvalue, residual = _normalized(operator, operator.upload(start[:, None]))
    others = -eigenvalue - residual, second
    rate = np.arccosh((2 * eigenvalue - sum(others)) / (others[1] - others[0]))
    degree = max(math.ceil(np.log(max(2 * residual / (eigenvalue - second) / NOISE, 1)) / rate), 1)
    operator.progress.begin("finding the leading eigenvector", degree + 5 * SWEEP)
    block = operator.apply(clenshaw(np.eye(degree + 1)[-1], others), block)
    block, eigenvalue, _ = _normalized(operator, block)

    vector = operator.download(block)
    vector[vector < 10 * NOISE] = 0
    threshold = max(threshold, SMALLEST_ENTRY)
    allowed = tolerance / 2 * (1 - (max(second, 0) / eigenvalue) ** SWEEP)
    walk, floor = operator.walk(operator.upload(vector)), threshold / math.sqrt(operator.size)
    while True:
        walk.advance(np.tile([1 / eigenvalue, 0, 0], (SWEEP, 1)))
        previous, vector = vector, operator.download(walk.current)
        if (np.abs(vector - previous) <= allowed * np.maximum(vector, floor)).all():
            return eigenvalue, np.where(vector >= threshold, vector, 0)[:, 0]


def _normalized(operator: Operator, block: Block) -> tuple[Block, float, float]:
    """The unit vector, its Rayleigh quotient, and the norm of its residual."""
    length = math.sqrt(operator.column_squares(block)[0])
    block = operator.step((0, 1 / length, 0), block)[0]
    image, dots = operator.step((1, 0, 0), block)
    residual = operator.step((0, 1, -float(dots[0, 0])), image, block)[1][1, 0]
    return block, float(dots[0, 0]), math.sqrt(residual)
