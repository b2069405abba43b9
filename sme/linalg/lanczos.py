"""The Lanczos iteration on the device, in Paige's stable order and without reorthogonalising."""

import math

import numpy as np

from sme.backends import Block, Operator
from sme.core.arrays import FloatArray


class Lanczos:
    """The tridiagonal matrix of A / unit in the Krylov space of the start.

    The last of `off_diagonal` is the norm of the residual. Once that is negligible the space is
    exhausted, and a further step means nothing. A kept basis takes one vector for each step.
    """

    def __init__(
        self, operator: Operator, start: FloatArray, unit: float = 1, keep_basis: bool = False
    ) -> None:
        self._operator, self._unit, self._keep_basis = operator, unit, keep_basis
        self.diagonal: list[float] = []
        self.off_diagonal: list[float] = []
        # A vector is divided by its norm only as the next term reads it, which saves a pass.
        self._vectors, self._norms = (
            [operator.upload(start[:, None] / np.linalg.norm(start))],
            [1.0],
        )

    def advance(self) -> None:
        vector, norm = self._vectors[-1], self._norms[-1]
        previous = self._vectors[-2] if self.diagonal else None
        back = -norm / self._norms[-2] if previous else 0.0
        image, dots = self._operator.step((1 / norm / self._unit, 0, back), vector, previous)
        self.diagonal.append(float(dots[0, 0]) / norm)
        residual, dots = self._operator.step((0, 1, -self.diagonal[-1] / norm), image, vector)
        self.off_diagonal.append(math.sqrt(dots[1, 0]))
        self._vectors.append(residual)
        self._norms.append(self.off_diagonal[-1])
        if not self._keep_basis:
            del self._vectors[:-2], self._norms[:-2]

    def combine(self, coefficients: FloatArray) -> Block:
        """The first vectors of the kept basis, summed with these weights."""
        assert self._keep_basis
        total = None
        for weight, vector, norm in zip(coefficients, self._vectors, self._norms, strict=False):
            total, _ = self._operator.step((0, weight / norm, 1), vector, total)
        assert total
        return total
