"""The top of a table, from which its layout is chosen, and the doubts that the rest must settle."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sme.errors import InputError
from sme.graphs.edges import Edges
from sme.graphs.read.tables.words import Row

SAMPLE_ROWS = 500  # enough to see what a column holds
FEW = 5  # so few rows may fit any pattern by chance
WIDE = 5  # columns of numbers: an edge list seldom has so many
FILLERS = {"", "|", "-", "--", "->", "<->"}  # a column of only these is there for the eye


@dataclass(frozen=True)
class Sample:
    place: str  # of the first row
    header: Row  # empty if there is none
    rows: Sequence[Row]

    @property
    def first(self) -> Row:
        return self.header or self.rows[0]

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows if column < len(row) and row != self.header]

    def values(self, column: int) -> set[str]:
        return set(self.cells(column))

    def holds(self, column: int, test: Callable[[str], object]) -> bool:
        """Whether at least half of a column's filled cells pass a test."""
        cells = [*filter(None, self.cells(column))]
        return 2 * sum(map(bool, map(test, cells))) >= len(cells) > 0

    def filled(self) -> list[int]:
        columns = range(len(self.first))
        filled = [i for i in columns if not self.values(i) <= FILLERS]
        return filled if len(filled) > 1 else [i for i in columns if self.first[i]]

    def name(self, column: int) -> str:
        """What the options `source`, `target` and `weight` call a column."""
        return (self.header[column] if self.header else "") or str(column + 1)


class Doubt(NamedTuple):
    """A question, which is asked if the whole table leaves it open."""

    remains: Callable[[Edges], object]
    question: InputError


def settle(doubts: Iterable[Doubt], edges: Edges) -> None:
    for doubt in doubts:
        if doubt.remains(edges):
            raise doubt.question


def counts(cells: Row) -> bool:
    """Whether cells count up from 0 or from 1."""
    return bool(cells) and any(all(x == str(i) for i, x in enumerate(cells, k)) for k in (0, 1))


def width(row: Row) -> int:
    """Count the cells, apart from those that trailing separators add."""
    return next((count for count in range(len(row), 0, -1) if row[count - 1]), 0)
