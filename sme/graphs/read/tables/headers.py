"""Tell a header from an edge, by its words and by how it differs from the rows below.

The first rows give a guess. Where the whole file then speaks against it, the user must decide.
"""

import re
from collections.abc import Sequence

import numpy as np

from sme.errors import InputError
from sme.graphs.labels import Indices, Labels
from sme.graphs.read.cells import NUMBER
from sme.graphs.read.tables.words import EITHER, WEIGHTS, Row, named_ends, plain

FILLERS = {"", "|", "-", "--", "->", "<->"}  # a column of only these is there for the eye
HEADING = re.compile(r"[^\W\d_][^,;\"@=<>{}|\\]*")  # a letter, and no marks that only names have
SAMPLE_LINES = 500  # enough to see whether the first row's words come back as nodes
FEW_ROWS = 3  # fewer rows than this may all be numbers by chance
FEW_COUNTED = 5  # a first edge may equal the size of a shorter list by chance
COMPARED = 1000  # nodes, which show how a file's names look
# Cells of data, never headings.
NO_VALUE = {"", "na", "nan", "null", "none", "inf", "infinity", "unknown", "missing"}


def is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell[:100]) is not None


def filled_columns(rows: Sequence[Row], width: int) -> list[int]:
    return [i for i in range(width) if any(i < len(row) and row[i] not in FILLERS for row in rows)]


def column_cells(rows: Sequence[Row], column: int) -> set[str]:
    return {row[column] for row in rows if column < len(row)}


def overlap(rows: Sequence[Row], first: int, second: int) -> bool:
    return not column_cells(rows, first).isdisjoint(column_cells(rows, second))


def counts_rows(rows: Sequence[Row], column: int = 0) -> bool:
    """Tell whether a column holds the row numbers, from 0 or from 1."""
    cells = [cell for row in rows for cell in row[column : column + 1]]
    return bool(rows) and any(cells == [str(i + k) for i in range(len(rows))] for k in (0, 1))


def is_header(row: Row, below: Sequence[Row]) -> bool:
    filled = filled_columns(below or [row], len(row))
    if len(filled) > 2 and not row[filled[0]] and below and below[0][filled[0] :][:1] != [""]:
        return True  # pandas and R leave the name of their row numbers empty
    ends = named_ends(row)
    columns = ends or filled[:2]
    names = [row[column] for column in columns]
    nodes = {other[i] for other in below if other != row for i in columns if i < len(other)}
    if names == ["0", "1"] and nodes and not any(map(is_number, nodes)):
        return True  # pandas numbers columns that have no names
    if len(names) < 2 or any(is_number(name) or name.casefold() in NO_VALUE for name in names):
        return False
    others = [column for column in filled if column not in columns]
    numeric = [column for column in others if _heads_numbers(row, below, column, 0.5)]
    if nodes.intersection(names):  # a node may be called "Target"
        return any(ends or plain(row[column]) in WEIGHTS for column in numeric)
    if numeric or (nodes and all(is_number(node) for node in nodes if node)):
        return True
    # Among nodes, a few numbers below a word prove little.
    if len(below) >= FEW_ROWS and any(_heads_numbers(row, below, i, 1) for i in columns):
        return True
    if set(map(plain, names)) == {"source", "target"}:
        return True
    if any(map(is_number, row)) or any(_is_like(name, nodes) for name in names):
        return False  # "node1 node2" above "node3 node4" is an edge
    return ends is not None or all(EITHER.fullmatch(plain(name)) for name in names)


def may_be_header(row: Row, below: Sequence[Row], ends: tuple[int, int]) -> bool:
    """Tell whether a first row that was taken for an edge has nothing that only data has."""
    if not all(_may_head(row[end]) for end in ends):
        return False
    others = (column for column, cell in enumerate(row) if cell and column not in ends)
    return named_ends(row) == ends or all(
        _may_head(row[i]) and not any(other[i : i + 1] == row[i : i + 1] for other in below)
        for i in others
    )


def check_first_edge(place: str, row: Row, nodes: Labels, indices: Indices) -> None:
    """Refuse a row that `may_be_header`, unless its names behave or look like the other nodes."""
    names, others = nodes[:2].tolist(), set(nodes[2:COMPARED].tolist())
    if not others or indices[0] == indices[1] or any(_is_like(name, others) for name in names):
        return
    touching = indices.reshape(-1, 2)[np.flatnonzero(indices < 2) // 2]
    is_alone = (touching == [0, 1]).all() and not _are_codes(names, others)
    if is_alone or named_ends(names) or names == ["u", "v"]:
        raise _unclear(place, row)


def check_header(place: str, row: Row, ends: tuple[int, int], nodes: Labels) -> None:
    """Refuse a header without any of the usual words, if its names come back as nodes."""
    is_usual = named_ends(row) or not all(row) or any(plain(name) in WEIGHTS for name in row)
    if not is_usual and any((nodes == row[end]).any() for end in ends):
        raise _unclear(place, row)


def check_counts(place: str, row: Row, nodes: Labels, num_rows: int) -> None:
    """Refuse a first row of the form "nodes edges" or "rows columns entries"."""
    if num_rows <= FEW_COUNTED or row[-1] != str(num_rows - 1) or len(set(row[:-1])) != 1:
        return
    if all(re.fullmatch("[0-9]{1,18}", cell) for cell in [*row, *nodes.tolist()]):
        size, ids = int(row[0]), nodes.astype(np.int64)
        if len(row) == 3 and ids.min() >= 1 and ids.max() == size:
            raise InputError(
                f"{place}: {' '.join(row)!r} may be an edge or the size line of a Matrix Market "
                'file. Pass format="mtx", or header=False if it is an edge.'
            )
        if len(row) == 2 and ids[1] > size >= ids[2:].max(initial=0):
            raise _unclear(place, row, "the numbers of nodes and edges")


def check_numbered(place: str, row: Row, nodes: Labels, indices: Indices) -> None:
    """Refuse pandas' header 0,1 where that edge would stand apart, and no node 2 follows it."""
    is_numbered = len(indices) > 2 * FEW_COUNTED and [*row] == [*map(str, range(len(row)))]
    if is_numbered and indices[2:].min() > 1 and "2" not in nodes:
        raise _unclear(place, row, "the header that pandas gives to unnamed columns")


def _unclear(place: str, row: Row, other: str = "a header") -> InputError:
    return InputError(
        f"{place}: {[cell[:40] for cell in row[:6]]} may be an edge or {other}. "
        "Pass header=True to skip it, or header=False if it is an edge."
    )


def _may_head(cell: str) -> bool:
    return bool(HEADING.fullmatch(cell)) and plain(cell) not in NO_VALUE


def _are_codes(names: list[str], nodes: set[str]) -> bool:
    """Tell whether names are single letters like other nodes, or as long as all of them."""
    own, lengths = set(map(len, names)), set(map(len, nodes))
    return len(own) == 1 and (own == lengths or own & lengths == {1})


def _is_like(name: str, nodes: set[str]) -> bool:
    """Tell whether a name with digits differs from some node's in nothing else."""
    shape = _shape(name)
    return shape != name and any(_shape(node) == shape for node in nodes)


def _shape(name: str) -> str:
    return re.sub(r"\d+", "\0", name)


def _heads_numbers(row: Row, below: Sequence[Row], column: int, share: float) -> bool:
    name = row[column]
    if not name[:1].isalpha() or plain(name) in NO_VALUE:
        return False
    cells = [other[column] for other in below if column < len(other) and other != row]
    return bool(cells) and sum(map(is_number, cells)) >= share * len(cells)
