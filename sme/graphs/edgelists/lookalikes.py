"""Refuse tables that would split into columns, but into wrong edges."""

import re

from sme.errors import InputError
from sme.graphs.edgelists.headers import SAMPLE_LINES, column_cells, is_number, overlap
from sme.graphs.words import Row, plain

NODE_TABLES = ["id", "label"], ["id", "name"]  # Gephi keeps them beside its tables of edges


def refuse_other_columns(
    place: str, header: Row, rows: list[list[str]], ends: tuple[int, int], usable: list[int]
) -> None:
    """Check two columns that were taken for the nodes only because they come first."""
    if header and [plain(header[end]) for end in ends] in NODE_TABLES:
        raise InputError(
            f"{place}: the columns {header[ends[0]]!r} and {header[ends[1]]!r} describe nodes, not "
            "edges. Use the table of edges, or name two columns with source= and target=."
        )
    for third in set(usable[2:3]) - {*ends}:
        if overlap(rows, ends[0], third) and _are_relations(rows, ends[1], (ends[0], third)):
            raise InputError(
                f"{place}: column {ends[1] + 1} may hold nodes or the kinds of edges. Pass "
                f'target="{third + 1}" if the second node follows it, or target="{ends[1] + 1}".'
            )


def refuse_other_tables(name: str, rows: list[list[str]]) -> None:
    first = rows[0]
    if re.fullmatch(r"[(\[][^)\]]*", first[0]):
        raise InputError(
            f"{name}: the first node would be {first[0]!r}. "
            "Remove the brackets around edges, or quote names that hold a separator."
        )
    if _is_matrix(rows):
        raise InputError(
            f"{name}: the file is an adjacency matrix, not a list of edges. "
            "Save it with scipy.io.mmwrite, or pass it as an array."
        )


def _is_matrix(rows: list[list[str]]) -> bool:
    first, numbers = rows[0], [cell for row in rows[1:] for cell in row[1:]]
    if len(first) < 3 or len(rows) < 3 or not all(map(is_number, numbers)):
        return False
    if len(first) > 4 and set(numbers) == {"0", "1"}:  # of any shape
        return True
    labelled = first[1 : len(rows)] == [row[0] for row in rows[1:]] and not is_number(first[0])
    hollow = all(row[i : i + 1] in (["0"], ["0.0"], [f"{0:.18e}"]) for i, row in enumerate(rows))
    return len(rows) == min(len(first), SAMPLE_LINES) and (labelled or hollow)


def _are_relations(rows: list[list[str]], column: int, ends: tuple[int, int]) -> bool:
    """Tell whether a column holds a few words that are not nodes, as "a activates b" does."""
    words = column_cells(rows, column)
    return (
        2 * len(words) <= len(rows)
        and not any(map(is_number, words))
        and not any(overlap(rows, column, end) for end in ends)
    )
