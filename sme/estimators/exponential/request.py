"""What is asked of the estimator."""

from dataclasses import dataclass

from sme.backends.session import Session
from sme.errors import ToleranceError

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

    def check_rounding(self, error: float) -> None:
        """Only a precision that the user chose can fail this."""
        if error > self.rtol:
            raise ToleranceError(
                f"float32 rounds these values by up to {error:.1g}, which is more than "
                f'rtol={self.rtol:g}. Pass precision="auto", or raise rtol.'
            )
