"""One number for a whole graph."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sme.core.arrays import FloatArray
from sme.graphs import GraphSummary
from sme.results import display
from sme.results.result import WHOLE, Columns, Result, View, exp

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Scalar(Result):
    """A number with its standard error, which is that of rounding if nothing was sampled."""

    shape_name = "scalar"

    measure: str
    value: float
    stderr: float
    beta: float | None = None
    probes: int
    device: str
    graph: GraphSummary

    def __float__(self) -> float:
        return self.value

    def columns(self, view: View = WHOLE) -> Columns:
        numbers = self.parameters | {"value": self.value, "stderr": self.stderr}
        return {name: np.array([number]) for name, number in numbers.items()}

    def describe(self) -> str:
        return f"{self.graph}\n{self.measure}: {display.method(self.probes, self.device)}"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from sme import plots

        return plots.scalars([self], ax=ax)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Balance(Scalar):
    """A ratio of traces, which falls exponentially with β and may round to 0.

    Attributes:
        log_value: Its logarithm, which never underflows.
        log_stderr: The standard error of that, which is the relative one of the value.
    """

    log_value: float
    log_stderr: float

    def columns(self, view: View = WHOLE) -> Columns:
        logs = {name: np.array([getattr(self, name)]) for name in ("log_value", "log_stderr")}
        return super().columns(view) | logs


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EstradaIndex(Result):
    """The trace of exp(βA); arrays, for several β.

    Attributes:
        log_value: Its logarithm, which never overflows.
        log_stderr: The standard error of that, which is the relative one of the value.
    """

    shape_name = "scalar"

    measure: str = "Estrada index"
    beta: float | FloatArray
    log_value: float | FloatArray
    log_stderr: float | FloatArray
    probes: int
    device: str
    graph: GraphSummary

    @property
    def value(self) -> float | FloatArray:
        value = exp(self.log_value)
        return value if isinstance(value, np.ndarray) else float(value)

    @property
    def stderr(self) -> float | FloatArray:
        with np.errstate(invalid="ignore"):  # an exact value may be past float64
            return self.value * self.log_stderr

    def __float__(self) -> float:
        return float(self.value)

    def columns(self, view: View = WHOLE) -> Columns:
        names = "beta", "value", "log_value", "log_stderr"
        return {name: np.atleast_1d(getattr(self, name)) for name in names}

    def arrays(self) -> dict[str, Any]:
        return super().arrays() | {"value": self.value, "stderr": self.stderr}

    def describe(self) -> str:
        return f"{self.graph}\n{self.measure}: {display.method(self.probes, self.device)}"

    def table(self, count: int | None = None) -> str:
        rows = [
            (f"{beta:g}", display.from_log(log), f"{log:.7g}", f"{error:.2g}")
            for beta, _, log, error in zip(*self.columns().values(), strict=True)
        ]
        return display.align([("beta", "value", "log value", "relative stderr"), *rows[:count]])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from sme import plots

        beta, _, logs, stderr = self.columns().values()
        return plots.points(beta, logs, stderr, ("β", "log of the Estrada index"), ax)
