"""What every estimator is given to work with."""

from dataclasses import dataclass

from sme.arrays import Matrix, Precision
from sme.backends import Backend, Operator
from sme.progress import Progress


@dataclass(frozen=True)
class Session:
    backend: Backend
    progress: Progress
    seed: int
    precision: Precision | None  # the user's choice, which overrules the estimator's

    def load(self, matrix: Matrix, precision: Precision) -> Operator:
        return self.backend.load(matrix, self.precision or precision)
