"""The results of matrix functions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from sme.core.arrays import FloatArray
from sme.graphs import GraphSummary
from sme.results import display

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Values(NDArrayOperatorsMixin):
    """Lets a result stand in for its array of `values`."""

    values: FloatArray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        return self.values[index]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> FloatArray:
        return np.array(self.values, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(target, Values) for target in options.get("out", ())):
            return NotImplemented  # results are frozen
        arrays = (each.values if isinstance(each, Values) else each for each in inputs)
        return getattr(ufunc, method)(*arrays, **options)


@dataclass(frozen=True, eq=False)
class Estimate(Values):
    """Entries or products of f(A). With several functions, each field has a row for each.

    Attributes:
        error: 95% of the values are within `error · (|value| + atol / rtol)` of the truth. It is
            never above `rtol`. The published method does not know its error, and gives NaN.
        atol: The absolute tolerance that was used.
        probes: The random probes that were needed; 0 if there is no sampling error.
    """

    values: FloatArray
    error: float | FloatArray
    atol: float | FloatArray
    probes: int
    device: str


@dataclass(frozen=True, eq=False)
class Trace:
    """The trace of f(A) and its standard error; arrays, for several functions."""

    value: float | FloatArray
    stderr: float | FloatArray
    probes: int
    device: str


@dataclass(frozen=True, eq=False, repr=False)
class EstradaIndex(display.Printable):
    """The trace of exp(βA); arrays, for several β.

    Attributes:
        log_value: Its logarithm, which never overflows.
        log_stderr: The standard error of that, which is the relative one of the value.
    """

    beta: float | FloatArray
    log_value: float | FloatArray
    log_stderr: float | FloatArray
    probes: int
    device: str
    graph: GraphSummary

    @property
    def value(self) -> float | FloatArray:
        with np.errstate(over="ignore"):
            value = np.exp(self.log_value)
        return value if isinstance(value, np.ndarray) else float(value)

    @property
    def stderr(self) -> float | FloatArray:
        with np.errstate(invalid="ignore"):  # an exact value may be past float64
            return self.value * self.log_stderr

    def columns(self) -> dict[str, FloatArray]:
        names = "beta", "value", "log_value", "log_stderr"
        return {name: np.atleast_1d(getattr(self, name)) for name in names}

    def describe(self) -> str:
        return f"{self.graph}\nEstrada index: {display.method(self.probes, self.device)}"

    def table(self) -> str:
        rows = [
            (f"{beta:g}", display.from_log(log), f"{log:.7g}", f"{error:.2g}")
            for beta, _, log, error in zip(*self.columns().values(), strict=True)
        ]
        return display.align([("beta", "value", "log value", "relative stderr"), *rows])


@dataclass(frozen=True, eq=False, repr=False)
class HeatTrace(Values, display.Printable):
    """The trace of exp(−t·L) at each of the `times`, with its standard error."""

    times: FloatArray
    values: FloatArray
    stderr: FloatArray
    probes: int
    device: str
    graph: GraphSummary

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the trace against time. Needs the extra `plot`."""
        from sme import plots

        return plots.heat_trace(self, ax)

    def columns(self) -> dict[str, FloatArray]:
        return {"time": self.times, "value": self.values, "stderr": self.stderr}

    def describe(self) -> str:
        return f"{self.graph}\nheat trace: {display.method(self.probes, self.device)}"

    def table(self) -> str:
        columns = self.columns()
        rows = (
            (f"{t:.4g}", f"{x:.6g}", f"{e:.2g}") for t, x, e in zip(*columns.values(), strict=True)
        )
        return display.align([list(columns), *rows])
