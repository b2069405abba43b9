"""What every estimator is given to work with."""

from collections.abc import Callable
from dataclasses import dataclass

from sme.backends import Backend, Operator
from sme.core.arrays import Matrix, Precision
from sme.core.progress import Progress


@dataclass(frozen=True)
class Session:
    backend: Backend
    progress: Progress
    seed: int
    precision: Precision | None  # the user's choice, which overrules the estimator's

    def load(self, matrix: Matrix, precision: Precision) -> Operator:
        return self.backend.load(matrix, self.precision or precision)

    def loader(self, matrix: Matrix) -> Callable[[Precision], Operator]:
        """Load the matrix in a precision when that is first asked for."""
        loaded: dict[Precision, Operator] = {}

        def load(precision: Precision) -> Operator:
            if precision not in loaded:
                loaded[precision] = self.load(matrix, precision)
            return loaded[precision]

        return load
