"""The closed walks of length three, exactly."""

import numpy as np

from sme.backends import Operator
from sme.core.arrays import FloatArray, Matrix


def cube_diagonal(matrix: Matrix, operator: Operator) -> FloatArray:
    """The diagonal of A³, for a symmetric matrix and its operator."""
    walks = 2 * operator.triangles()
    # The other walks take a loop, either at the node itself or at a neighbour.
    loops = matrix.diagonal()
    if not loops.any():
        return walks
    squares = matrix.copy().power(2)  # which sorts the rows, and a device may be reading them
    return np.asarray(walks + 2 * loops * squares.sum(axis=1) + squares @ loops - 2 * loops**3)
