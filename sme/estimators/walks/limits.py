"""The parameters for which a sum over walks exists, and can be found."""

import math

import numpy as np

from sme import functions
from sme.backends.session import Session
from sme.core.arrays import FloatArray, Matrix
from sme.errors import Fix, LimitError, Setting, ToleranceError
from sme.linalg.interval import past_the_pole
from sme.linalg.radius import spectral_radius
from sme.linalg.taylor import WalkFunction

MAX_GROWTH = 20_000  # of βλ₁. The work grows with it, and the row exponents are 16-bit
AT_THE_POLE = 1e-8  # an αλ₁ this near 1 cannot be told from it
NEGLIGIBLE = math.log(1e-30)  # a larger loss to underflow is refused, and a smaller one is stated


def check_parameter(f: WalkFunction, radius: float) -> None:
    """`radius` is λ₁, or a lower bound."""
    if isinstance(f, functions.resolvent):
        if f.alpha * radius >= 1 - AT_THE_POLE:
            raise past_the_pole(f.alpha, radius)
    elif f.beta * radius > MAX_GROWTH:
        raise LimitError(
            f"beta times the graph's largest eigenvalue is {f.beta * radius:.3g}, and the limit "
            f"is {MAX_GROWTH:,}. Pass ",
            Fix(beta=float(f"{0.95 * MAX_GROWTH / radius:.2g}")),
            " or less, or scale the weights down.",
        )


def checked_radius(matrix: Matrix, f: WalkFunction, session: Session, symmetric: bool) -> float:
    """λ₁, as exactly as the check needs it."""
    radius = spectral_radius(matrix, session, symmetric, 1e-2)
    if isinstance(f, functions.resolvent) and f.alpha * radius > 0.98:
        radius = spectral_radius(matrix, session, symmetric)
    check_parameter(f, radius)
    return radius


def near_the_pole(f: functions.resolvent, radius: float) -> ToleranceError:
    return ToleranceError(
        Setting(alpha=f.alpha),
        f" is within {1 - f.alpha * radius:.1g} of the resolvent's pole, and the walks that count "
        "are too long to sum. Pass ",
        Fix(alpha=float(f"{0.998 / radius:.4g}")),
        " or less.",
    )


def check_underflow(log_values: FloatArray, log_losses: FloatArray | float, rtol: float) -> None:
    if np.any((log_losses > NEGLIGIBLE) & (log_losses > log_values + np.log(rtol))):
        raise LimitError(
            "These values span more orders of magnitude than the precision holds, so the smallest "
            "would be lost. Lower ",
            Fix(beta=...),
            ", or scale the weights down.",
        )
