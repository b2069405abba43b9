"""The options of `diagonal`, `entries`, `trace` and `apply`: above all f, as an object or by name.

Over HTTP and on the command line a function is a name and its numbers, never code. The numbers are
options of their own, or follow the name after colons: "step:0.5:0.1".
"""

import dataclasses
import inspect
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import Field, FiniteFloat

from sme import functions
from sme.backends.session import Session
from sme.core.arrays import FloatArray, Function, Interval
from sme.errors import Fix, InputError, LeaveOut, Setting
from sme.estimators.general import Entries
from sme.measures.shared.network import Network
from sme.measures.shared.options import MIN_RTOL, RunOptions
from sme.results.estimates import Estimate

MAX_FUNCTIONS = 1024
NAMES = "exp", "sinh", "cosh", "heat", "resolvent", "log", "step"
NUMBERS = "beta", "time", "alpha", "shift", "threshold", "width"

Rtol: TypeAlias = Annotated[float, Field(ge=MIN_RTOL, lt=1, description="The relative tolerance.")]
_Name: TypeAlias = Annotated[str, Field(pattern="^[^,]*$")]
_Number: TypeAlias = FiniteFloat | None


@dataclass(frozen=True)
class Chosen(RunOptions):
    """A base of its own, so that a measure's operand can follow `f` in the signature."""

    f: Function | Sequence[Function] | None = None


@dataclass(frozen=True)
class FunctionOptions(Chosen):
    rtol: Rtol = 0.02
    atol: Annotated[
        float | None,
        Field(
            ge=0, allow_inf_nan=False, description="By default a small share of each value's scale."
        ),
    ] = None
    bounds: Annotated[
        tuple[float, float] | None, Field(description="An interval that holds the spectrum.")
    ] = None
    _: KW_ONLY
    function: Annotated[
        _Name | Annotated[list[_Name], Field(min_length=1, max_length=MAX_FUNCTIONS)] | None,
        Field(description=f"f by its name: {', '.join(NAMES)}. Or several, as in heat:0.1,heat:1."),
    ] = None
    beta: Annotated[_Number, Field(description="In exp(beta·x), sinh and cosh.")] = None
    time: Annotated[_Number, Field(description="In heat, which is exp(−time·x).")] = None
    alpha: Annotated[_Number, Field(description="In resolvent, 1 / (1 − alpha·x).")] = None
    shift: Annotated[_Number, Field(description="In log(x + shift).")] = None
    threshold: Annotated[_Number, Field(description="Where step rises from 0 to 1.")] = None
    width: Annotated[_Number, Field(description="The blur of step.")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.f is not None and self.function is not None:
            raise InputError("f is given twice. Leave out ", LeaveOut(function=...), ".")
        if self.bounds and not 0 < self.bounds[1] - self.bounds[0] < math.inf:
            raise InputError(
                Setting(bounds=self.bounds), " is not allowed: it should be finite and rise."
            )

    @property
    def is_list(self) -> bool:
        return isinstance(self.function if self.f is None else self.f, list | tuple)

    def functions(self) -> list[Function]:
        given = self.function if self.f is None else self.f
        listed: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
        numbers = {name: value for name in NUMBERS if (value := getattr(self, name)) is not None}
        if given is None:
            raise InputError("Give a function with ", Fix(function=...), f": {', '.join(NAMES)}.")
        found = [_named(each, numbers) if self.f is None else (each, {}) for each in listed]
        if not 0 < len(found) <= MAX_FUNCTIONS or not all(callable(f) for f, _ in found):
            raise InputError(
                f"f must be a function such as np.exp, or a list of 1 to {MAX_FUNCTIONS:,}."
            )
        if spare := numbers.keys() - {name for _, used in found for name in used}:
            raise InputError(
                "The function takes no such number. Leave out ", LeaveOut(**{min(spare): ...}), "."
            )
        return [f for f, _ in found]

    def by_name(self) -> dict[str, Any]:
        names = list(map(_spelt, self.functions()))
        if None in names:
            raise InputError(
                "A server runs no code of yours. Pass a member of sme.functions, or NumPy's exp, "
                "sinh, cosh or log; for any other f, call sme itself."
            )
        return dict.fromkeys(NUMBERS) | {"function": names if self.is_list else names[0]}

    def tolerances(self, session: Session) -> tuple[float, Session, float | None, Interval | None]:
        """The last arguments of the estimators."""
        return self.rtol, session, self.atol, self.bounds

    def each(self, numbers: FloatArray) -> Any:
        """Of an array with a row for each function, what the caller gets."""
        return numbers if self.is_list else numbers[0] if numbers.ndim > 1 else float(numbers[0])

    def facts(self, network: Network, session: Session, probes: int) -> dict[str, Any]:
        names = tuple(_spelt(f) or getattr(f, "__name__", "f") for f in self.functions())
        return network.facts(session, probes) | {"functions": names}

    def estimate(self, found: Entries, network: Network, session: Session, **more: Any) -> Estimate:
        return Estimate(
            values=self.each(found.values),
            error=self.each(found.errors),
            atol=self.each(np.array([each.max(initial=0) for each in found.atols])),
            tolerances=self.each(found.atols),
            labels=network.graph.nodes,
            **self.facts(network, session, found.num_probes),
            **more,
        )


def _named(text: str, numbers: dict[str, float]) -> tuple[Function, dict[str, float]]:
    """The function that a name stands for, and those of the `numbers` that it took."""
    name, *own = text.strip().split(":")
    if name not in NAMES:
        raise InputError(
            f"There is no function {name!r}. Choose from {', '.join(NAMES)}.",
            fixes=[Fix(function=...)],
        )
    parameters = inspect.signature(make := getattr(functions, name)).parameters
    try:
        values = dict(zip([*parameters][: len(own)], map(float, own), strict=True))
    except ValueError:
        values = {"": math.nan}
    if not all(map(math.isfinite, values.values())):
        raise InputError(
            f"{text!r} should be {':'.join([name, *parameters])}, with finite numbers."
        )
    used = {key: numbers[key] for key in parameters if key in numbers and key not in values}
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in values | used:
            raise InputError(f"{name} needs ", Fix(**{key: ...}), ".")
    return make(**values, **used), used


def _spelt(f: Any) -> str | None:
    """The text that `_named` takes for this function, if it has a name."""
    f = functions.named(f)
    if (name := type(f).__name__) in NAMES and type(f) is getattr(functions, name):
        return ":".join([name, *(repr(float(number)) for number in dataclasses.astuple(f))])
    return None
