"""The result of a centrality run."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sme.core.arrays import FloatArray, IntArray
from sme.errors import InputError, SmeError
from sme.graphs import Graph, GraphLike, GraphOptions, GraphSummary, as_graph
from sme.results import display

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

    from sme.graphs.write.drawing import Drawing

SHOWN_ROWS = 10
PLOTTED_ROWS = 20
DRAWN_NODES = 30  # their names still fit in a figure


class Row(NamedTuple):
    """A place in the ranking. `value` is infinite past float64; `log_value` never is."""

    rank: int
    node: Any
    log_value: float
    value: float


@dataclass(frozen=True, eq=False, repr=False)
class Centrality(display.Printable):
    """Subgraph centralities, in the order of the input's nodes.

    Attributes:
        error: The audited error, relative to value − 1, that 95% of nodes stay within.
        certain_top: How many leading ranks are settled, ties aside.
        probes: The random probes that were needed; 0 if every value is exact.
        graph: What was read.
        notes: What the user should know about this result.
    """

    nodes: NDArray[Any]
    log_values: FloatArray
    error: float
    certain_top: int
    beta: float
    probes: int
    device: str
    graph: GraphSummary
    notes: tuple[str, ...]

    @property
    def values(self) -> FloatArray:
        """The centralities, infinite where they pass 1.8e308."""
        return _exp(self.log_values)

    def order(self, count: int | None = None) -> IntArray:
        """The positions of the ranking's first nodes, or of all. Ties keep the input's order."""
        logs = self.log_values
        if count is not None and count < 0:
            raise InputError(f"The number of top nodes cannot be negative, and is {count}.")
        if not count or count >= len(logs):
            return np.argsort(-logs, kind="stable")[:count]
        leaders = np.flatnonzero(logs >= np.partition(logs, -count)[-count])
        return leaders[np.argsort(-logs[leaders], kind="stable")[:count]]

    def top(self, count: int | None = SHOWN_ROWS) -> list[Row]:
        """The first rows of the ranking, or all of them for None."""
        order = self.order(count)
        logs = self.log_values[order]
        ranks = range(1, len(order) + 1)
        return list(map(Row, ranks, self.nodes[order].tolist(), logs.tolist(), _exp(logs).tolist()))

    def to_dict(self) -> dict[Hashable, float]:
        return dict(zip(self.nodes.tolist(), self.values.tolist(), strict=True))

    def to_frame(self, count: int | None = None) -> "pandas.DataFrame":
        """The ranking, or its first rows, as a pandas data frame with the columns of `Row`."""
        try:
            import pandas
        except ImportError as error:
            raise SmeError("A data frame needs pandas. Install it.") from error
        order = self.order(count)
        logs = self.log_values[order]
        columns = np.arange(1, len(order) + 1), self.nodes[order], logs, _exp(logs)
        return pandas.DataFrame(dict(zip(Row._fields, columns, strict=True)))

    def plot(self, ax: "Axes | None" = None, count: int = PLOTTED_ROWS) -> "Axes":
        """Draw the values of the top nodes."""
        from sme import plots

        return plots.ranking(*self._named_logs(count), ax)

    def plot_subgraph(
        self, graph: GraphLike, ax: "Axes | None" = None, count: int = DRAWN_NODES
    ) -> "Axes":
        """Draw the top nodes, and the edges between them in `graph`."""
        from sme import plots

        return plots.subgraph(*self._named_logs(count), self.subgraph(graph, count), ax)

    def subgraph(self, graph: GraphLike, count: int = DRAWN_NODES) -> "Drawing":
        """The top nodes in the order of their ranks, laid out with their edges in `graph`."""
        from sme.graphs.write.drawing import draw

        return draw(self.own_graph(graph), self.order(count))

    def own_graph(self, given: GraphLike) -> Graph:
        """Convert what stands for this result's graph, and check that it has the same nodes."""
        graph = as_graph(given, GraphOptions(undirected=True))
        if graph.nodes is not self.nodes and not np.array_equal(graph.nodes, self.nodes):
            raise InputError("The graph has other nodes than the result. Pass the one it is of.")
        return graph

    def describe(self) -> str:
        """What was read, how accurate the result is, and any notes."""
        accuracy = (
            f"beta={self.beta:g}: 95% of nodes within {self.error:.2g}, "
            f"{self.certain_top:,} ranks settled, on {self.device}"
        )
        return "\n".join([str(self.graph), accuracy, *self.notes])

    def table(self, count: int | None = SHOWN_ROWS) -> str:
        """The first rows of the ranking, aligned for a terminal."""
        rows = [
            (str(rank), display.harmless(node), display.from_log(log), f"{log:.7g}")
            for rank, node, log, _ in self.top(count)
        ]
        return display.align([("rank", "node", "value", "log value"), *rows], text_column=1)

    def _named_logs(self, count: int) -> tuple[list[str], FloatArray]:
        order = self.order(count)
        return list(map(display.harmless, self.nodes[order].tolist())), self.log_values[order]


def _exp(logs: FloatArray) -> FloatArray:
    with np.errstate(over="ignore"):
        return np.exp(logs)
