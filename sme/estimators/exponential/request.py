"""What is asked of the estimator."""

from dataclasses import dataclass

from sme.estimators.session import Session

EXACT = 1e-4  # the relative error of a value that is called exact


@dataclass(frozen=True)
class Request:
    beta: float
    rtol: float
    session: Session

    @property
    def exact(self) -> float:
        """The relative error allowed in a value that stands in for the truth."""
        return min(EXACT, self.rtol / 2)
