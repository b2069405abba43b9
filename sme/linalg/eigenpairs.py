"""f(A) from LAPACK's eigenpairs, with a bound on what rounding does to each entry.

LAPACK gives the exact eigenpairs of some A + E, where ‖E‖ ≤ δ is a few ε·‖A‖. To first order that
changes f(A) by V·(F ⊙ VᵀEV)·Vᵀ, where F holds the divided differences of f between the eigenvalues
(Higham, "Functions of Matrices", 2008, section 3.2).

All arrays have a first axis for a stack of matrices.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sme.core.arrays import BoolArray, FloatArray, Function
from sme.errors import InputError
from sme.linalg import chebyshev
from sme.linalg.bounds import row_rounding

SNAPPED_DIGITS = 3  # an eigenvalue is taken for a number that is shorter by so many of its digits
CHUNK_ENTRIES = 1 << 16  # of F, which then stay in the cache


@dataclass(frozen=True)
class Eigenvalues:
    """Each true eigenvalue is within `uncertainty` of its value."""

    values: FloatArray
    uncertainty: FloatArray

    @classmethod
    def of(cls, dense: FloatArray, computed: FloatArray | None = None) -> "Eigenvalues":
        """Of connected symmetric matrices. LAPACK's noise is taken off those such as 0 and 1."""
        values = np.linalg.eigvalsh(dense) if computed is None else computed
        delta = _rounding(dense.shape[-1]) * np.abs(values).max(axis=1, keepdims=True)
        with np.errstate(all="ignore"):
            per_unit = 10.0 ** -(np.ceil(np.log10(delta)) + SNAPPED_DIGITS)
            nearest = np.rint(values * per_unit) / per_unit + 0.0
        is_snapped = np.abs(nearest - values) <= delta
        values, uncertainty = np.where(is_snapped, nearest, values), delta * (1.0 + is_snapped)
        singular = _is_laplacian(dense)
        values[singular] = np.maximum(values[singular], 0)
        values[singular, 0] = uncertainty[singular, 0] = 0
        return cls(values, uncertainty)

    def evaluate(self, functions: Sequence[Function]) -> tuple[FloatArray, FloatArray]:
        """Each function at the eigenvalues, and how much it varies within their uncertainty."""
        points = self.values + np.multiply.outer([0, -1, 1], self.uncertainty)
        found = chebyshev.evaluate_all(functions, points.ravel()).reshape(-1, *points.shape)
        weights = found[:, 0]
        if not (is_finite := np.isfinite(weights).all(axis=0)).all():
            place = np.unravel_index(is_finite.argmin(), is_finite.shape)
            raise _not_finite(float(self.values[place]), float(self.uncertainty[place]))
        # f may end at an eigenvalue, as a root does at 0. The side on which it exists then counts.
        variation = np.fmax(*(np.abs(found[:, side] - weights) for side in (1, 2)))
        return weights, np.where(np.isnan(variation), np.inf, variation)


class MatrixFunction:
    """V·diag(weights)·Vᵀ, where each weight may be off by its `variation`."""

    def __init__(
        self, spectrum: Eigenvalues, basis: FloatArray, weights: FloatArray, variation: FloatArray
    ) -> None:
        self._spectrum, self._basis, self._weights = spectrum, basis, weights
        self._rounding = _rounding(basis.shape[-1])
        # In this unit no square overflows.
        self._unit = np.maximum(np.abs(weights).max(axis=1, keepdims=True), np.finfo(float).tiny)
        self._sizes, self._variation = np.abs(weights) / self._unit, variation / self._unit

    def dense(self) -> FloatArray:
        return np.asarray((self._basis * self._weights[:, None]) @ self._basis.mT)

    def diagonal(self) -> FloatArray:
        return self._row_means(self._weights)

    def times(self, vectors: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The products, and a bound on the norm of each one's error."""
        parts = self._basis.mT @ vectors
        errors = np.linalg.norm(self._couplings[1][..., None] * parts, axis=1)
        errors += self._rounding * np.linalg.norm(vectors, axis=1)
        return self._basis @ (self._weights[..., None] * parts), self._unit * errors

    def row_scales(self) -> FloatArray:
        """The diagonal of |f|(A). No entry exceeds the geometric mean of its two rows' scales."""
        return self._row_means(np.abs(self._weights))

    def row_norms(self) -> FloatArray:
        return np.asarray(self._unit * np.sqrt(self._row_means(self._sizes**2)))

    def row_errors(self) -> FloatArray:
        """Entry (i, j) is off by at most the sum of these at i and j."""
        errors = self._couplings[0] + self._rounding * self._sizes
        # An entry of V that is lost in rounding may truly be as large as that.
        hidden = self._rounding * errors.max(axis=1, keepdims=True)
        with np.errstate(invalid="ignore"):
            found = np.sqrt(self._row_means(errors**2)) + hidden
        return np.asarray(self._unit * np.where(np.isnan(found), np.inf, found))

    def _row_means(self, numbers: FloatArray) -> FloatArray:
        return np.asarray(np.einsum("bik,bik,bk->bi", self._basis, self._basis, numbers))

    @functools.cached_property
    def _couplings(self) -> tuple[FloatArray, FloatArray]:
        """For each eigenvalue, the largest δ·|F| with one of smaller |f|, and with any other."""
        values, weights = self._spectrum.values, self._weights / self._unit
        delta = np.maximum(self._spectrum.uncertainty.max(axis=1), np.finfo(float).tiny)
        downward, either = self._variation.copy(), self._variation.copy()
        step = max(CHUNK_ENTRIES // values.size, 1)
        for first in range(0, values.shape[1], step):
            own = slice(None), slice(first, first + step)
            gaps = np.abs(values[own][..., None] - values[:, None]) / delta[:, None, None]
            slopes = np.abs(weights[own][..., None] - weights[:, None]) / (gaps + 1)
            either[own] = np.maximum(either[own], slopes.max(axis=2))
            slopes *= self._sizes[own][..., None] >= self._sizes[:, None]
            downward[own] = np.maximum(downward[own], slopes.max(axis=2))
        return downward, either


def _rounding(size: int) -> float:
    """δ over ‖A‖, fitted to measurements. A single number is its own eigenvalue."""
    return float(np.finfo(float).eps * (2 + size**0.5)) if size > 1 else 0.0


def _is_laplacian(dense: FloatArray) -> BoolArray:
    """Whether each row sums to 0 with only its diagonal entry positive."""
    diagonal = dense.diagonal(axis1=1, axis2=2)
    if not (diagonal > 0).all():
        return np.zeros(len(dense), bool)
    allowed = row_rounding(np.count_nonzero(dense, axis=2)) * diagonal
    is_balanced = (np.abs(dense.sum(axis=2)) <= allowed).all(axis=1)
    return np.asarray(is_balanced & (np.count_nonzero(dense > 0, axis=(1, 2)) == dense.shape[-1]))


def _not_finite(eigenvalue: float, uncertainty: float) -> InputError:
    cause = ""
    if not eigenvalue:
        cause = ": the matrix is singular"
        cause += f", to within the rounding of {uncertainty:.1g}" if uncertainty else ""
    return InputError(
        f"f is not real and finite at the eigenvalue {eigenvalue:.6g}{cause}. Shift or scale the "
        "matrix, or change f."
    )
