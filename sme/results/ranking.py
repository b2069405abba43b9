"""What the scores of nodes and of pairs share: an order, of which any part can be shown."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from sme.core.arrays import BoolArray, FloatArray, IntArray
from sme.errors import Fix, InputError
from sme.graphs import GraphSummary
from sme.graphs.labels import Labels
from sme.results import display
from sme.results.result import SHOWN_ROWS, WHOLE, Columns, Long, Result, View, exp, with_id

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sme.results.search import Directory

PLOTTED_ROWS = 20
LONG_ROWS = 50_000  # sorting and indexing more would be felt
_FACTS = "measure", "beta", "alpha", "error", "certain_top", "probes", "device", "notes"
_SCORES = "rank", "log_value", "value", "settled"


class Place:
    """Lets a named tuple say whether its rank is `settled`, and still unpack into its fields."""

    settled = True

    def _asdict(self) -> dict[str, Any]:
        return {**super()._asdict(), "settled": self.settled}  # type: ignore[misc]

    def __repr__(self) -> str:
        return super().__repr__() if self.settled else f"{super().__repr__()[:-1]}, settled=False)"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ranking(Result):
    """Scores, kept as logarithms so that none overflows.

    Attributes:
        error: The relative error that 95% of the scores stay within, or all if `is_uniform`.
        certain_top: How many leading ranks are settled, ties aside.
        probes: The random probes that were needed; 0 if there is no sampling error.
        graph: What was read.
        notes: What the user should know about this result.
        suggestions: The options that the notes suggest.
        labels: Those of all the graph's nodes, to which `node_table` belongs too.
    """

    log_values: FloatArray
    error: float
    certain_top: int
    probes: int
    device: str
    graph: GraphSummary
    labels: Labels
    node_table: Columns = field(default_factory=dict)
    measure: str = "Subgraph centrality"
    beta: float | None = None
    alpha: float | None = None
    is_uniform: bool = False
    notes: tuple[str, ...] = ()
    suggestions: tuple[dict[str, Any], ...] = ()

    @abstractmethod
    def _ends(self, places: IntArray | slice) -> dict[str, IntArray]:
        """For the scores at these places, the rows of their nodes, under each column's name."""

    @property
    def values(self) -> FloatArray:
        """The scores, infinite where they pass 1.8e308."""
        return np.asarray(exp(self.log_values))

    def order(self, count: int | None = None) -> IntArray:
        """The places of the ranking's first scores, or of all. Ties keep the input's order."""
        logs = self.log_values
        if count is not None and count < 0:
            raise InputError(f"The number of top rows cannot be negative, and is {count}.")
        if count is None or 100 * count >= len(logs) or "_order" in vars(self):
            return self._order[:count].copy()
        leaders = np.flatnonzero(logs >= np.partition(logs, -count)[-count] if count else [])
        return leaders[np.argsort(-logs[leaders], kind="stable")[:count]]

    def columns(self, view: View = WHOLE) -> Columns:
        """The rows of the ranking, with the node table's columns beside them."""
        ranks, places, _ = self._select(view)
        own = self._scores(ranks, places)
        return own | {
            f"{name} (node table)" if name in own else name: column
            for name, column in self._attributes(places).items()
        }

    def report(self, ids: Sequence[str] = (), view: View = WHOLE) -> dict[str, Any]:
        ranks, places, matches = self._select(view)
        width = len(_SCORES) + len(self.node_table)
        return self._facts() | {
            "graph": with_id(self._facts()["graph"], ids),
            "fixes": [Fix(**options).to_dict() for options in self.suggestions],
            "count": len(self.log_values),
            "columns": self._directory.choices if self.node_table else {},
            **({} if matches is None else {"matches": matches}),
            "ranking": Long(len(ranks), width, lambda cut: self._rows(ranks[cut], places[cut])),
        }

    def arrays(self) -> dict[str, Any]:
        return self._facts() | {"log_values": self.log_values, "values": self.values}

    @property
    def is_long(self) -> bool:
        return len(self.log_values) > LONG_ROWS

    def prepare(self) -> None:
        """Sort and index now, so that no later page or search has to."""
        self._select(View(top=0, search=" "))

    def describe(self) -> str:
        """What was read, how accurate the result is, and any notes."""
        setting = "".join(f" at {name}={value:g}" for name, value in self.parameters.items())
        share = "all" if self.is_uniform else "95% of"
        rest = f" ({display.UNSETTLED} marks the rest)" * (self.certain_top < len(self.log_values))
        accuracy = (
            f"{self.measure}{setting}: {share} {self.shape_name} within {self.error:.2g}, "
            f"{self.certain_top:,} ranks settled{rest}, on {self.device}"
        )
        return "\n".join([str(self.graph), accuracy, *self.notes])

    def table(self, count: int | None = SHOWN_ROWS) -> str:
        """The first rows of the ranking, aligned for a terminal."""
        columns = self.columns(View(count))
        ranks, logs, _, settled = (columns.pop(name).tolist() for name in _SCORES)
        names = {name: columns.pop(name) for name in self._ends(slice(0))}
        scores = {
            "value": list(map(display.from_log, logs)),
            "log value": [f"{log:.7g}" for log in logs],
        }
        marked = {"rank": list(map(display.marked, ranks, settled))}
        return display.table(marked | names | scores | columns, left=[*names, *columns])

    def plot(self, ax: "Axes | None" = None, count: int = PLOTTED_ROWS) -> "Axes":
        """Draw the top scores. Needs the extra `plot`."""
        from sme import plots

        return plots.ranking(*self._named_logs(count), ax, self.measure, self.certain_top)

    def _top(self, row: Any, count: int | None) -> list[Any]:
        columns = self._scores(*self._select(View(count))[:2])
        rows = list(map(row, *(columns[name].tolist() for name in row._fields)))
        for each in rows[self.certain_top :]:
            each.settled = False
        return rows

    def _named_logs(self, count: int) -> tuple[list[str], FloatArray]:
        places = self.order(count)
        ends = zip(
            *(self.labels[rows].tolist() for rows in self._ends(places).values()), strict=True
        )
        return [" – ".join(map(display.harmless, end)) for end in ends], self.log_values[places]

    def _facts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FACTS} | {"graph": vars(self.graph)}

    def _scores(self, ranks: IntArray, places: IntArray) -> Columns:
        logs = self.log_values[places]
        names = {name: self.labels[rows] for name, rows in self._ends(places).items()}
        scores = {"log_value": logs, "value": exp(logs), "settled": ranks <= self.certain_top}
        return {"rank": ranks} | names | scores

    def _attributes(self, places: IntArray) -> Columns:
        ends = self._ends(places)
        return {
            f"{end} {name}" if len(ends) > 1 else name: column[rows]
            for end, rows in ends.items()
            for name, column in self.node_table.items()
        }

    def _rows(self, ranks: IntArray, places: IntArray) -> list[dict[str, Any]]:
        rows = display.records(self._scores(ranks, places))
        for row, attributes in zip(rows, display.records(self._attributes(places)), strict=False):
            row["attributes"] = attributes
        return rows

    def _select(self, view: View) -> tuple[IntArray, IntArray, int | None]:
        """The view's ranks and places, and how many rows pass its filters if it has any."""
        end = view.top and view.offset + view.top
        if not (view.search or view.where or view.lookup is not None):
            places = self.order(end)[view.offset :]
            return np.arange(len(places)) + view.offset + 1, places, None
        passing, exact = self._directory.filter(view)
        found = np.flatnonzero(self._touching(passing))
        if exact.any():
            is_exact = self._touching(exact)[found]
            found = np.append(found[is_exact], found[~is_exact])
        shown = found[view.offset : end]
        return shown + 1, self._order[shown], len(found)

    def _touching(self, nodes: BoolArray) -> BoolArray:
        """For each rank, whether it has one of these nodes."""
        found = np.any([nodes[rows] for rows in self._ends(slice(None)).values()], axis=0)
        return np.asarray(found[self._order])

    @cached_property
    def _order(self) -> IntArray:
        """NumPy's stable sort takes three times as long as these two, which are vectorised."""
        order, size = np.argsort(-self.log_values), len(self.log_values)
        logs = self.log_values[order]
        ties = np.cumsum(np.append(False, logs[1:] != logs[:-1]))[:size] * size
        return np.asarray(np.sort(ties + order) - ties)

    @cached_property
    def _directory(self) -> "Directory":
        from sme.results.search import Directory

        return Directory(self.labels, self.node_table)
