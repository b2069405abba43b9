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
BITS = dict.fromkeys(FALSE, "0") | dict.fromkeys(TRUE, "1")
BINARY = {"0", "1", "0.0", "1.0", *NO_ENTRY, *BITS}


class Grid(NamedTuple):
    columns: Row | None  # their names
    has_row_names: bool
    width: int  # of the numbers
    is_sure: bool  # that it is a matrix, even if it is not square


def find_grid(
    place: str, rows: Sequence[Row], options: GraphOptions, has_header: bool | None
) -> Grid | None:
    """`rows` are a table's first, without titles. `has_header` is None if that is not known."""
    is_told = options.format == "matrix"
    if options.format == "edgelist" or options.source or options.target:
        return None
    if is_binary := {cell for row in rows[1:] for cell in row[1:]} <= BINARY:
        rows = [[BITS.get(cell, cell) for cell in row] for row in rows]
    first, *body = rows
    size = max(map(width, rows))
    names, firsts = first[1:size], [row[0] for row in body]
    holds_numbers = [*map(_are_entries, islice(zip_longest(*body, fillvalue=""), STUDIED))]
    are_names = _are_distinct(names) or not _are_entries(names)
    has_corner = not first[0] and all(names) and are_names and any(firsts)
    are_alike = are_names and not is_number(first[0]) and {*firsts} <= {*names}
    are_alike = are_alike and _are_distinct(firsts) and len(firsts) > 1
    is_named = (are_alike or has_corner) and size > 2 and all(holds_numbers[1:3])
    is_named = is_named and (not holds_numbers[0] or (are_alike and _is_hollow(body, 1)))
    lists_edges = not body or (_heads_edges(first[:size]) and not are_alike)
    if not is_told and (lists_edges or not (is_named or all(holds_numbers[1:]))):
        return None

    if has_header is None:
        is_numbered = size >= WIDE and (counts(first) or (_are_ids(first) and _is_hollow(body, 0)))
        has_header = has_corner or are_alike or is_numbered or not _are_entries(names)
    if has_header:
        heads_ids = _are_nouns(first) == [True, False] or (is_told and counts(firsts))
        has_ids = size > 3 and _are_ids(firsts) and (heads_ids or is_binary)
        has_row_names = has_ids or has_corner or are_alike or not _are_entries(firsts)
    else:
        has_ids = size >= WIDE and _are_ids([first[0], *firsts]) and _is_hollow(rows, 1)
        has_row_names = has_ids or not _are_entries(firsts)
    count = size - has_row_names
    columns = [*first, *[""] * size][has_row_names:size] if has_header else None
    grid = Grid(columns, has_row_names, count, True)
    if is_told or (has_header and has_row_names and (is_named or (is_binary and count > 2))):
        return grid
    if count >= WIDE:
        return grid._replace(is_sure=has_corner)
    if _may_be_matrix(body if has_header else rows, grid):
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


def _heads_edges(header: Row) -> bool:
    """Whether it has the words for an edge's ends, and no series such as node1, node2, node3."""
    stems = {plain(name).rstrip(digits)[:-1] for name in header[1:4]}
    is_series = len(header) > 3 and len(stems) == 1
    return not is_series and (bool(named_ends(header[:STUDIED])) or all(_are_nouns(header)))


def _may_be_matrix(rows: Sequence[Row], grid: Grid) -> bool:
    """Whether a narrow table has a two-mode matrix's zeros, or an adjacency matrix's shape."""
    if grid.has_row_names:
        zeros = min(sum(_is_zero(row, column) for row in rows) for column in (1, 2))
        is_sparse = grid.width > 1 and zeros >= SPARSE * len(rows)
        return is_sparse and grid.columns is not None and _are_distinct([row[0] for row in rows])
    is_mirrored = grid.width > 3 and [*zip(*rows, strict=False)] == [*map(tuple, rows)]
    return len(rows) == grid.width > 2 and (is_mirrored or _is_hollow(rows, 0))


def _are_nouns(header: Row) -> list[bool]:
    return [bool(EITHER.fullmatch(plain(name))) for name in header[:2]]


def _are_distinct(cells: Row) -> bool:
    return len({*cells}) == len(cells)


def _are_entries(cells: Row) -> bool:
    """Whether most cells are numbers. A matrix with a bad entry must not pass for a list."""
    are_words = [cell not in NO_ENTRY and not is_number(cell) for cell in cells[:STUDIED]]
    return not any(are_words) or 2 * sum(are_words) < len(are_words)


def _are_ids(cells: Row) -> bool:
    return len(cells) > 2 and _are_distinct(cells) and all(map(str.isdecimal, cells))


def _is_hollow(rows: Sequence[Row], start: int) -> bool:
    """Whether the diagonal is 0."""
    return all(_is_zero(row, i) for i, row in enumerate(rows, start))


def _is_zero(row: Row, column: int) -> bool:
    return not "".join(row[column : column + 1]).strip("0.e+")
