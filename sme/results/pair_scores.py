"""A score for each of some pairs of nodes."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from sme.core.arrays import IntArray
from sme.graphs.labels import Labels
from sme.results.ranking import Place, Ranking
from sme.results.result import SHOWN_ROWS


class _Row(NamedTuple):
    rank: int
    source: Any
    target: Any
    log_value: float
    value: float


class PairRow(Place, _Row):
    """A pair's place in the ranking. `value` is 0 if no walk joins the two."""

    @property
    def pair(self) -> tuple[Any, Any]:
        return self.source, self.target


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PairScores(Ranking):
    """The scores of the `pairs`, in the order in which they were asked for.

    Attributes:
        rows: The pairs as rows of the graph's matrix.
    """

    shape_name = "pairs"

    rows: IntArray

    @cached_property
    def pairs(self) -> Labels:
        """Two labels for each score."""
        return self.labels[self.rows]

    def top(self, count: int | None = SHOWN_ROWS) -> list[PairRow]:
        """The first rows of the ranking, or all of them for None."""
        return self._top(PairRow, count)

    def to_dict(self) -> dict[tuple[Hashable, Hashable], float]:
        return dict(zip(map(tuple, self.pairs.tolist()), self.values.tolist(), strict=True))

    def arrays(self) -> dict[str, Any]:
        return super().arrays() | {"pairs": self.pairs}

    def _ends(self, places: IntArray | slice) -> dict[str, IntArray]:
        return {"source": self.rows[places, 0], "target": self.rows[places, 1]}
