"""A score for each node."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sme.core.arrays import IntArray
from sme.errors import InputError
from sme.graphs import Graph, GraphLike, GraphOptions, as_graph
from sme.graphs.labels import Labels
from sme.graphs.nodes import NodeTable, join
from sme.results.ranking import Place, Ranking
from sme.results.result import SHOWN_ROWS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sme.graphs.write.drawing import Drawing

DRAWN_NODES = 30  # their names still fit in a figure


class _Row(NamedTuple):
    rank: int
    node: Any
    log_value: float
    value: float


class Row(Place, _Row):
    """A node's place in the ranking. `value` is infinite past float64; `log_value` never is."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Centrality(Ranking):
    """The scores of the `nodes`, in the order of the input.

    Attributes:
        rows: With `among`, the places of the scored nodes among all.
    """

    shape_name = "nodes"
    suffixes = *Ranking.suffixes, ".graphml"

    rows: IntArray | None = None

    @cached_property
    def nodes(self) -> Labels:
        return self.labels if self.rows is None else self.labels[self.rows]

    def top(self, count: int | None = SHOWN_ROWS) -> list[Row]:
        """The first rows of the ranking, or all of them for None."""
        return self._top(Row, count)

    def to_dict(self) -> dict[Hashable, float]:
        return dict(zip(self.nodes.tolist(), self.values.tolist(), strict=True))

    def arrays(self) -> dict[str, Any]:
        return super().arrays() | {"nodes": self.nodes}

    def top_rows(self, count: int | None) -> IntArray:
        """The graph's rows of the ranking's first nodes."""
        return self._ends(self.order(count))["node"]

    def plot_subgraph(
        self, graph: GraphLike, ax: "Axes | None" = None, count: int = DRAWN_NODES
    ) -> "Axes":
        """Draw the top nodes, and the edges between them in `graph`."""
        from sme import plots

        drawing = self.subgraph(graph, count)
        return plots.subgraph(*self._named_logs(count), drawing, ax, self.measure, self.certain_top)

    def subgraph(self, graph: GraphLike, count: int = DRAWN_NODES) -> "Drawing":
        """The top nodes in the order of their ranks, laid out with their edges in `graph`."""
        from sme.graphs.write.drawing import draw

        return draw(self.own_graph(graph), self.top_rows(count))

    def own_graph(self, given: GraphLike) -> Graph:
        """Convert what stands for this result's graph, and check that it has the same nodes."""
        graph = as_graph(given, GraphOptions())
        if self.node_table and not graph.node_table:  # the table may have named and added nodes
            own = {"Id": self.node_table.get("Id", self.labels)}
            names = {"Label": self.labels} if "Id" in self.node_table else {}
            graph = join(graph, NodeTable("The result", own | names))
        if graph.nodes is not self.labels and not np.array_equal(graph.nodes, self.labels):
            raise InputError("The graph has other nodes than the result. Pass the one it is of.")
        return graph

    def _ends(self, places: IntArray | slice) -> dict[str, IntArray]:
        if self.rows is not None:
            return {"node": self.rows[places]}
        is_slice = isinstance(places, slice)
        return {"node": np.arange(len(self.labels))[places] if is_slice else np.asarray(places)}
