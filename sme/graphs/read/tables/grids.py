"""Tell a table of numbers, which is an adjacency or two-mode matrix, from a list of edges."""

from collections.abc import Sequence
from itertools import islice, zip_longest
from string import digits
from typing import NamedTuple

from sme.errors import Fix, InputError
from sme.graphs.options import GraphOptions
from sme.graphs.read.tables.sample import WIDE, counts, width
from sme.graphs.read.tables.words import EITHER, Row, is_number, named_ends, plain

STUDIED = 100  # columns, or cells of one, that show what all of them hold
SPARSE = 0.2  # a column of nodes has a smaller share of zeros
NO_ENTRY = ["", "-", "NA", "N/A", "NaN", "nan", "#N/A"]
FALSE, TRUE = ["False", "FALSE", "false"], ["True", "TRUE", "true"]
BINARY = {"0", "1", "0.0", "1.0", *NO_ENTRY, *FALSE, *TRUE}


class Grid(NamedTuple):
    columns: Row | None  # their names
    has_row_names: bool
    width: int  # of the numbers
    is_sure: bool  # that it is a matrix, even if it is not square


def find_grid(
    place: str, rows: Sequence[Row], options: GraphOptions, has_header: bool | None
) -> Grid | None:
    """`rows` are a table's first, without titles. `has_header` is None if that is not known."""
    first, *body = rows
    is_told = options.format == "matrix"
    if options.format == "edgelist" or options.source or options.target or not (body or is_told):
        return None
    if is_binary := {cell for row in body for cell in row[1:]} <= BINARY:
        bits = dict.fromkeys(FALSE, "0") | dict.fromkeys(TRUE, "1")
        rows = [[bits.get(cell, cell) for cell in row] for row in rows]
        first, *body = rows
    size = max(map(width, rows))
    names, firsts = first[1:size], [row[0] for row in body]
    holds_numbers = [*map(_are_entries, islice(zip_longest(*body, fillvalue=""), STUDIED))]
    are_names = len({*names}) == len(names) or not _are_entries(names)
    has_corner = not first[0] and all(names) and are_names and any(firsts)
    are_alike = are_names and not is_number(first[0]) and {*firsts} <= {*names}
    are_alike = are_alike and len({*firsts}) == len(firsts) > 1
    is_series = len(names) > 2 and len({plain(name).rstrip(digits)[:-1] for name in names[:3]}) == 1
    is_named = (are_alike or has_corner) and size > 2 and all(holds_numbers[1:3])
    is_named = is_named and (not holds_numbers[0] or (are_alike and _is_hollow(body, 1)))
    are_nouns = [bool(EITHER.fullmatch(plain(name))) for name in first[:2]]
    lists_edges = (
        (named_ends(first[:STUDIED]) or all(are_nouns)) and not are_alike and not is_series
    )
    if not is_told and (lists_edges or not (is_named or all(holds_numbers[1:]))):
        return None

    if has_header is None:
        is_numbered = size >= WIDE and (counts(first) or (_are_ids(first) and _is_hollow(body, 0)))
        has_header = has_corner or are_alike or is_numbered or not _are_entries(names)
    if has_header:
        heads_ids = are_nouns == [True, False]
        has_ids = _are_ids(firsts) and (heads_ids or is_binary or (counts(firsts) and is_told))
    else:
        has_ids = size >= WIDE and _are_ids([first[0], *firsts]) and _is_hollow(rows, 1)
    has_row_names = not _are_entries(firsts) or (has_header and (has_corner or are_alike))
    has_row_names = has_row_names or (size > 3 and bool(has_ids))
    count = size - has_row_names
    grid = Grid(first[has_row_names:size] if has_header else None, has_row_names, count, True)
    if is_told or (has_header and has_row_names and (is_named or (is_binary and count > 2))):
        return grid
    if count >= WIDE:
        return grid._replace(is_sure=has_corner)
    numbers = [(*row,) for row in (body if has_header else rows)]
    is_mirrored = count > 3 and [*zip(*numbers, strict=False)] == numbers
    is_square = len(numbers) == count > 2 and (is_mirrored or _is_hollow(numbers, 0))
    zeros = (sum(_is_zero(row, i) for row in body) for i in (1, 2))
    is_two_mode = has_header and count > 1 and min(zeros) >= SPARSE * len(body)
    is_two_mode = is_two_mode and len({*firsts}) == len(firsts)
    if is_two_mode if has_row_names else is_square:
        raise matrix_or_edges(place)
    return None


def matrix_or_edges(place: str) -> InputError:
    return InputError(
        f"{place}: this table of numbers may be an adjacency matrix, a two-mode matrix or a list "
        "of edges. Pass ",
        *(Fix(format="matrix"), ", or name the columns of nodes with "),
        *(Fix(source=..., target=...), "."),
    )


def same_names(rows: Row, columns: Row) -> bool:
    """Whether a matrix's columns are its rows, in order, though R has respelled them."""
    if {*rows} == {*columns}:
        return [*rows] == [*columns]
    return len(rows) == len(columns) and all(
        plain(column) in (plain(row), f"x{plain(row)}", f"v{number}", f"x{number}")
        for number, (row, column) in enumerate(zip(rows, columns, strict=True), start=1)
    )


def _are_entries(cells: Row) -> bool:
    """Whether most cells are numbers. A matrix with a bad entry must not pass for a list."""
    are_words = [cell not in NO_ENTRY and not is_number(cell) for cell in cells[:STUDIED]]
    return not any(are_words) or 2 * sum(are_words) < len(are_words)


def _are_ids(cells: Row) -> bool:
    return len({*cells}) == len(cells) > 2 and all(map(str.isdecimal, cells))


def _is_hollow(rows: Sequence[Row], start: int) -> bool:
    """Whether the diagonal is 0."""
    return all(_is_zero(row, i) for i, row in enumerate(rows, start))


def _is_zero(row: Row, column: int) -> bool:
    return not "".join(row[column : column + 1]).strip("0.e+")
