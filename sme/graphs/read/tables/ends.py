"""Check two columns that were taken for the nodes only because they come first."""

import re
from itertools import pairwise

from sme.errors import InputError
from sme.graphs.read.tables.headers import (
    FEW_COUNTED,
    NO_VALUE,
    column_cells,
    counts_rows,
    is_number,
    overlap,
)
from sme.graphs.read.tables.words import Row, plain

Rows = list[list[str]]

ROW_NUMBERS = {"", "Unnamed: 0", "__index_level_0__"}  # what pandas calls a saved index
NODE_TABLES = ["id", "label"], ["id", "name"]  # Gephi keeps them beside its tables of edges
DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+")
BY_CHANCE = 0.2  # unrelated columns, such as ids and counts, may share this much of their values
ALIKE = 0.8  # the two columns of a path or a ring share more than this


def without_row_numbers(header: Row, rows: Rows, usable: list[int]) -> list[int]:
    if len(usable) < 3:
        return usable
    are_nodes = overlap(rows, *usable[1:3]) if header else _share_words(rows, *usable[1:3])
    is_index = header and header[usable[0]] in ROW_NUMBERS
    return usable[1:] if is_index or (are_nodes and counts_rows(rows, usable[0])) else usable


def check_ends(place: str, header: Row, rows: Rows, ends: tuple[int, int], rest: list[int]) -> None:
    """`rest` lists the other columns that may hold nodes."""
    source, target = ends
    if header and [plain(header[end]) for end in ends] in NODE_TABLES:
        raise InputError(
            f"{place}: the columns {header[source]!r} and {header[target]!r} describe nodes, not "
            "edges. Use the table of edges, or name two columns with source= and target=."
        )
    for third in rest[:1]:
        if overlap(rows, source, third) and _are_relations(rows, target, (source, third)):
            raise InputError(
                f"{place}: column {target + 1} may hold nodes or the kinds of edges. Pass "
                f'target="{third + 1}" if the second node follows it, or target="{target + 1}".'
            )
    for pair in pairwise([target, *rest]):
        if _are_likelier(rows, pair, ends):
            raise InputError(
                f"{place}: column {source + 1} may hold nodes, or ids or dates, since columns "
                f"{pair[0] + 1} and {pair[1] + 1} have more names in common. Pass "
                f'source="{pair[0] + 1}" and target="{pair[1] + 1}", or source="{source + 1}".'
            )
    blank = [column for column in range(target) if column_cells(rows, column) == {""}]
    if blank and all(map(is_number, column_cells(rows, target))) and not overlap(rows, *ends):
        raise InputError(
            f"{place}: column {blank[-1] + 1} is empty, and column {target + 1} may hold nodes or "
            f'weights. Fill in the names, or pass target="{target + 1}".'
        )


def check_spaces(place: str, rows: Rows, ends: tuple[int, int], rest: list[int]) -> None:
    """Where whitespace separates, refuse two columns that look like the halves of one name."""
    if not rest or not _words(rows, rest[0]) or _shared(rows, *ends) > BY_CHANCE:
        return
    first, second, third = (column_cells(rows, column) for column in (*ends, rest[0]))
    if not any(" " in cell for cell in first | second) and (
        (all(cell[:1].isupper() for cell in first | second) and any(map(str.istitle, third)))
        or 2 * len({(*row[: ends[1] + 1],) for row in rows}) <= len(set(map(tuple, rows)))
        or rest[0] > ends[1] + 1  # a dash or a bar follows them
        or (all("|" in cell for cell in second) and not any("|" in cell for cell in first))
        or first & third
    ):
        raise InputError(
            f"{place}: {' '.join(rows[0][: ends[1] + 1])[:80]!r} may be two nodes or one name with "
            "a space. Separate the nodes with tabs or commas, or quote their names. If they are "
            f'two nodes, pass target="{ends[1] + 1}".'
        )


def check_decimals(place: str, rows: Rows, ends: tuple[int, int], are_named: bool) -> None:
    """pandas writes a column of integers as floats once it has had a missing value."""
    for one, other in ends, ends[::-1]:
        floats, integers = column_cells(rows, one), column_cells(rows, other)
        if floats and all(re.fullmatch(r"\d+\.0", cell) for cell in floats):
            twins = {cell[:-2] for cell in floats} & integers
            if all(map(str.isdecimal, integers)) and (twins or are_named):
                name = min(twins, default=min(floats)[:-2])
                raise InputError(
                    f"{place}: column {one + 1} has decimal points and column {other + 1} has "
                    f"none, so {name}.0 and {name} would be two nodes. Save both as integers."
                )


def _are_likelier(rows: Rows, pair: tuple[int, int], ends: tuple[int, int]) -> bool:
    """Tell whether a pair of columns looks more like nodes than the ends do."""
    first, second = (column_cells(rows, end) for end in ends)
    left, right = (column_cells(rows, column) for column in pair)
    if _share_words(rows, *pair):  # unless they are a few kinds of nodes
        return not first & second and 2 * len(left | right) >= min(len(first), len(second))
    if pair[0] != ends[1] or not all(map(str.isdecimal, left | right)):
        return False
    if all(map(DATE.match, first)):
        return bool(left & right)
    # Numbers may be weights too, so the first column must be one that tells the rows apart.
    if not len(first) == len(rows) > FEW_COUNTED or not all(map(str.isdecimal, first)):
        return False
    if "0" in first and counts_rows(rows, ends[0]) and len(right) > max(len(left) / 2, FEW_COUNTED):
        return _shared(rows, *ends) < ALIKE and len(first ^ second) > 2
    return _shared(rows, *pair) > _shared(rows, *ends) + BY_CHANCE


def _shared(rows: Rows, first: int, second: int) -> float:
    left, right = column_cells(rows, first), column_cells(rows, second)
    return len(left & right) / max(len(left | right), 1)


def _words(rows: Rows, column: int) -> set[str]:
    cells, others = column_cells(rows, column), {*NO_VALUE, "true", "false", "yes", "no"}
    return {cell for cell in cells if cell[:1].isalpha() and plain(cell) not in others}


def _share_words(rows: Rows, first: int, second: int) -> bool:
    return not _words(rows, first).isdisjoint(column_cells(rows, second))


def _are_relations(rows: Rows, column: int, ends: tuple[int, int]) -> bool:
    """Tell whether a column holds a few words that are not nodes, as "a activates b" does."""
    words = column_cells(rows, column)
    return (
        2 * len(words) <= len(rows)
        and not any(map(is_number, words))
        and not any(overlap(rows, column, end) for end in ends)
    )
