"""Refuse tables that would split into columns, but into wrong edges."""

import re

from sme.errors import InputError
from sme.graphs.read.tables.headers import SAMPLE_LINES, is_number


def refuse_other_tables(name: str, rows: list[list[str]]) -> None:
    first = rows[0]
    if re.fullmatch(r"[(\[][^)\]]*", first[0]):
        raise InputError(
            f"{name}: the first node would be {first[0]!r}. "
            "Remove the brackets around edges, or quote names that hold a separator."
        )
    if is_matrix(rows):
        raise InputError(
            f"{name}: the file is an incidence or adjacency matrix, not a list of edges. "
            "Save it with scipy.io.mmwrite, or pass it as an array."
        )


def refuse_other_lines(name: str, rows: list[list[str]]) -> None:
    """Check the rows below any titles and header."""
    if any(row[0].partition(" ")[0] == "//" for row in rows):
        raise InputError(f"{name}: a line starts with //. Start comments with # instead.")
    owners = {row[0].partition(":")[0] for row in rows if re.search(":( |$)", row[0])}
    if len(owners) == len(rows) > 1 and not any(":" in "".join(row[1:]) for row in rows):
        raise InputError(
            f"{name}: each line seems to list a node's neighbours after a colon. Put each edge on "
            'a line of its own, or pass source="1" if the colons are part of the names.'
        )


def is_matrix(rows: list[list[str]]) -> bool:
    """The first row and column may hold labels, and an empty cell stands for 0."""
    first, cells = rows[0], {cell for row in rows[1:] for cell in row[1:]}
    if len(first) < 3 or len(rows) < 3 or not all(map(is_number, cells - {""})):
        return False
    is_wide = len(first) > (4 if is_number(rows[1][0]) else 3)
    if is_wide and set(map(_value, cells)) == {0, 1}:  # of any shape
        return True
    labels = [row[0] for row in rows[1:]]
    labelled = set(labels) <= set(first[1:]) and len(set(labels)) == len(labels)
    hollow = all(i < len(row) and _value(row[i]) == 0 for i, row in enumerate(rows))
    mirrored = len(first) > 3 and rows == [[*column] for column in zip(*rows, strict=False)]
    is_square = len(rows) == min(len(first), SAMPLE_LINES)
    return is_square and (hollow or mirrored or (labelled and not is_number(first[0])))


def _value(cell: str) -> float | None:
    return float(cell[:100].replace(",", ".") or 0) if not cell or is_number(cell) else None
