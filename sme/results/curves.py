"""Numbers along an axis: a histogram of eigenvalues, and a trace over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sme.core.arrays import FloatArray
from sme.estimators.distributions import Distribution
from sme.graphs import GraphSummary
from sme.results import display
from sme.results.result import WHOLE, Columns, Result, Values, View

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BAR_WIDTH = 40


@dataclass(frozen=True, eq=False, repr=False)
class Spectrogram(Result):
    """A histogram of eigenvalues.

    Attributes:
        edges: The bins' edges. As in NumPy, a bin holds its left edge, and the last one both.
        counts: The eigenvalues in each bin. They are whole numbers only if `probes` is 0.
        stderr: The standard error of each count.
        nodes: The nodes whose local density was asked for.
        local: For each of them, the share of its spectral weight in each bin.
        distribution: All that is known of the spectrum, at a finer grain than the bins.
    """

    shape_name = "curve"

    edges: FloatArray
    counts: FloatArray
    stderr: FloatArray
    nodes: list[Any]
    local: FloatArray
    distribution: Distribution
    matrix: str
    probes: int
    moments: int
    device: str
    graph: GraphSummary

    def cdf(self, x: ArrayLike) -> Any:
        """The share of the eigenvalues up to x, for a number or an array."""
        return self.distribution.below(np.asarray(x, float)) / max(self.graph.nodes, 1)

    def cdf_stderr(self, x: ArrayLike) -> Any:
        """The standard error of `cdf`. It is large beside a spike, which the series smooths."""
        points, smooth = np.asarray(x, float), self.distribution
        if not self.probes:
            return np.zeros(points.shape)[()]
        total, below = smooth.cumulative[-1], np.interp(points, smooth.grid, smooth.cumulative)
        noise = np.sqrt(2 * below * np.maximum(1 - below / total, 0) / self.probes)
        return np.hypot(smooth.blur(points), noise) / self.graph.nodes

    def plot(self, ax: "Axes | None" = None, label: str | None = None) -> "Axes":
        """Draw the histogram, over whatever `ax` already shows. Needs the extra `plot`."""
        from sme import plots

        return plots.spectrogram(self, ax, label)

    def columns(self, view: View = WHOLE) -> Columns:
        """A row for each bin."""
        local = {
            f"share of {node}": shares for node, shares in zip(self.nodes, self.local, strict=True)
        }
        return {
            "from": self.edges[:-1],
            "to": self.edges[1:],
            "count": self.counts,
            "stderr": self.stderr,
            **local,
        }

    def report(self, ids: Sequence[str] = (), view: View = WHOLE) -> dict[str, Any]:
        report = super().report(ids)
        return {name: report[name] for name in report if name not in vars(self.distribution)}

    def arrays(self) -> dict[str, Any]:
        fields = super().arrays()
        fields["nodes"] = np.fromiter(self.nodes, object)
        return {**vars(fields.pop("distribution")), **fields}

    def describe(self) -> str:
        lines = [
            str(self.graph),
            f"{self.matrix} spectrum: {display.method(self.probes, self.device)}",
        ]
        if (outside := round(self.graph.nodes - self.counts.sum())) > 0:
            lines.append(f"The bins leave out {outside:,} of the eigenvalues.")
        return "\n".join(lines)

    def table(self, count: int | None = None) -> str:
        """The `columns`, with a bar on a logarithmic scale."""
        columns = self.columns()
        bars = np.log1p(self.counts) * BAR_WIDTH / max(np.log1p(self.counts.max()), 1)
        rows = [
            [
                f"{low:.4g}",
                f"{high:.4g}",
                f"{count:,.1f}",
                f"{error:,.1f}",
                *(f"{x:.4f}" for x in local),
                "#" * round(bar),
            ]
            for low, high, count, error, *local, bar in zip(*columns.values(), bars, strict=True)
        ]
        return display.align(
            [[*map(display.harmless, columns), "log scale"], *rows[:count]], len(columns)
        )


@dataclass(frozen=True, eq=False, repr=False)
class HeatTrace(Values, Result):
    """The trace of exp(−t·L) at each of the `times`, with its standard error."""

    shape_name = "curve"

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

    def columns(self, view: View = WHOLE) -> Columns:
        return {"time": self.times, "value": self.values, "stderr": self.stderr}

    def describe(self) -> str:
        return f"{self.graph}\nheat trace: {display.method(self.probes, self.device)}"
