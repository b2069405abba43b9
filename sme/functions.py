"""Ready-made functions for `diagonal`, `trace`, `entries` and `apply`. Any vectorised f will do.

These also declare what the estimators cannot see in a bare function: that it has no narrow
feature, where its pole is, and whether it is a sum over walks.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import hyp1f1, ndtr

from sme.core.arrays import FloatArray, Function
from sme.errors import InputError


class Smooth(ABC):
    """A function whose steep parts all show in a few hundred samples and at the ends."""

    @abstractmethod
    def __call__(self, x: FloatArray) -> FloatArray: ...


@dataclass(frozen=True)
class exp(Smooth):
    """exp(beta·x). Its entries for an adjacency matrix are communicabilities."""

    beta: float = 1.0

    def __call__(self, x: FloatArray) -> FloatArray:
        return np.asarray(np.exp(self.beta * x))

    def log(self, x: FloatArray) -> FloatArray:
        return self.beta * x

    def ratios(self, orders: FloatArray) -> FloatArray:
        """Each of these Taylor coefficients over the one before it."""
        return self.beta / orders

    def tail(self, order: int, x: FloatArray) -> FloatArray:
        """The Taylor series from this order on, over its first term."""
        return np.asarray(hyp1f1(1, order + 1, self.beta * x))


@dataclass(frozen=True)
class resolvent(Smooth):
    """1 / (1 − alpha·x), as in Katz centrality. 1/alpha must lie outside the spectrum."""

    alpha: float

    def __call__(self, x: FloatArray) -> FloatArray:
        return 1 / (1 - self.alpha * x)

    def log(self, x: FloatArray) -> FloatArray:
        return np.asarray(-np.log1p(-self.alpha * x))

    def ratios(self, orders: FloatArray) -> FloatArray:
        return np.full(len(orders), self.alpha)

    def tail(self, order: int, x: FloatArray) -> FloatArray:
        return self(x)


@dataclass(frozen=True)
class sinh(Smooth):
    """sinh(beta·x), which counts the walks of odd length."""

    beta: float = 1.0

    def __call__(self, x: FloatArray) -> FloatArray:
        return np.asarray(np.sinh(self.beta * x))


@dataclass(frozen=True)
class cosh(Smooth):
    """cosh(beta·x), which counts the walks of even length."""

    beta: float = 1.0

    def __call__(self, x: FloatArray) -> FloatArray:
        return np.asarray(np.cosh(self.beta * x))


def heat(time: float = 1.0) -> exp:
    """exp(−time·x), the heat kernel of a Laplacian."""
    return exp(-time)


@dataclass(frozen=True)
class log(Smooth):
    """log(x + shift). Its trace is the log-determinant."""

    shift: float = 0.0

    def __call__(self, x: FloatArray) -> FloatArray:
        return np.asarray(np.log(x + self.shift))


@dataclass(frozen=True)
class step(Smooth):
    """0 below the threshold and 1 above. Its trace counts the eigenvalues above.

    No polynomial follows a jump, so the step is blurred by a Gaussian with the standard deviation
    `width`. The number of terms grows as the width of the spectrum over this.
    """

    threshold: float = 0.0
    width: float = 0.05

    def __post_init__(self) -> None:
        if not self.width > 0:
            raise InputError(f"width={self.width!r} is not allowed: it should be greater than 0.")

    def __call__(self, x: FloatArray) -> FloatArray:
        return np.asarray(ndtr((x - self.threshold) / self.width))


def named(function: Function) -> Function:
    """The member of this module that one of NumPy's functions stands for, or else the function.

    >>> named(np.sinh)
    sinh(beta=1.0)
    """
    known = (np.exp, exp), (np.sinh, sinh), (np.cosh, cosh), (np.log, log)
    return next((kind() for ufunc, kind in known if function is ufunc), function)
