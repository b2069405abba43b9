"""Ready-made functions for `diagonal`, `trace`, `entries` and `apply`. Any vectorised f will do."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import ndtr

from sme.core.arrays import FloatArray, Function
from sme.errors import InputError


@dataclass(frozen=True)
class exp:
    """exp(beta·x). Its entries for an adjacency matrix are communicabilities."""

    beta: float = 1.0
    is_monotone: ClassVar = True  # so a few samples show all its features

    def __call__(self, x: FloatArray) -> FloatArray:
        return np.asarray(np.exp(self.beta * x))


def heat(time: float = 1.0) -> Function:
    """exp(−time·x), the heat kernel of a Laplacian."""
    return exp(-time)


def resolvent(alpha: float) -> Function:
    """1 / (1 − alpha·x), as in Katz centrality. Keep 1/alpha outside the spectrum."""
    return lambda x: 1 / (1 - alpha * x)


def log(shift: float = 0.0) -> Function:
    """log(x + shift). Its trace is the log-determinant."""
    return lambda x: np.log(x + shift)


def step(threshold: float = 0.0, width: float = 0.05) -> Function:
    """0 below the threshold and 1 above. Its trace counts the eigenvalues above.

    No polynomial follows a jump, so the step is blurred by a Gaussian with the standard deviation
    `width`. The number of terms grows as the width of the spectrum over this.
    """
    if not width > 0:
        raise InputError(f"width={width!r} is not allowed: it should be greater than 0.")
    return lambda x: ndtr((x - threshold) / width)
