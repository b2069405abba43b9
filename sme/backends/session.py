"""What every estimator is given to work with."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sme.backends import Backend, Operator
from sme.backends.reference import ScipyOperator
from sme.core.arrays import Matrix, Precision
from sme.core.memo import remembered
from sme.core.progress import Progress

HOST_ENTRIES = 60_000  # up to here, SciPy multiplies a vector in the time of a launch


@dataclass(frozen=True)
class Session:
    backend: Backend
    progress: Progress
    seed: int
    precision: Precision | None  # the user's choice, which overrules the estimator's

    def load(self, matrix: Matrix, precision: Precision) -> Operator:
        """The device's copy of the matrix is made once, and lives as long as the matrix."""
        copies: dict[Any, Any] = remembered(matrix, "device copies", dict, 8 * matrix.nnz)
        return self.backend.load(matrix, self.precision or precision, copies)

    def unforced(self) -> "Session":
        """For sums whose entries span more than float32's range."""
        return replace(self, precision=None)

    def load_for_vector(self, matrix: Matrix) -> Operator:
        """For work on a single vector, which needs float64 whatever the user chose."""
        if matrix.nnz <= HOST_ENTRIES or self.precision is np.float32:
            return ScipyOperator(matrix, None, self.progress)
        return self.load(matrix, np.float64)
