"""Edge weights. Bad ones are kept as a message, since they matter only with `weighted=True`."""

import math
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Unusable:
    """Stands in for weights that are missing or bad."""

    reason: str
    has_numbers: bool = False


Weights = Floats | Unusable


def no_weights(origin: str, advice: str = "Add them") -> Unusable:
    return Unusable(f"{origin}: there are no weights. {advice}, or leave out weighted=True.")


def are_usable(values: Floats) -> NDArray[np.bool_]:
    return (values >= 0) & (values < np.inf)


def checked(values: Floats, locate: Callable[[int], tuple[str, object]]) -> Weights:
    """Return the values, or why they cannot be weights.

    NaN marks what was not a number. `locate` gives a value's place and how it was written.
    """
    usable = are_usable(values)
    if usable.all():
        return values
    index = int(usable.argmin())
    place, written = locate(index)
    value = values[index]
    fault = "not a plain number" if np.isnan(value) else "negative" if value < 0 else "infinite"
    return Unusable(
        f"{place}: the weight {reprlib.repr(written)} is {fault}. "
        "Fix it, or leave out weighted=True.",
        has_numbers=bool(np.isfinite(values).any()),
    )


def from_objects(values: NDArray[Any], place: Callable[[int], str]) -> Weights:
    """Check an array of any type, in which only real numbers are weights."""
    if values.dtype.kind in "biuf":
        numbers = values.astype(np.float64, copy=False)
    else:
        numbers = np.array([_as_float(value) for value in values.tolist()], dtype=np.float64)
    return checked(numbers, lambda index: (place(index), values.item(index)))


def _as_float(value: object) -> float:
    try:
        return float(value) if isinstance(value, int | float | Real | Decimal) else math.nan
    except OverflowError:
        return math.inf
