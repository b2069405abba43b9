"""Work out from an edge list's first lines what separates its cells, and what each column holds."""

import re
from dataclasses import dataclass
from itertools import dropwhile
from statistics import mode

from sme.errors import LimitError
from sme.graphs.limits import MAX_COLUMNS
from sme.graphs.options import GraphOptions
from sme.graphs.read.cells import WHITESPACE, split
from sme.graphs.read.tables.columns import choose_columns, direction_column
from sme.graphs.read.tables.ends import (
    check_decimals,
    check_ends,
    check_spaces,
    without_row_numbers,
)
from sme.graphs.read.tables.headers import (
    FEW_ROWS,
    SAMPLE_LINES,
    column_cells,
    counts_rows,
    filled_columns,
    is_header,
    is_number,
    may_be_header,
)
from sme.graphs.read.tables.lookalikes import refuse_other_lines, refuse_other_tables
from sme.graphs.read.tables.separators import find_separator
from sme.graphs.read.tables.words import Row, named_ends, plain, position
from sme.graphs.read.text import Lines

MAX_TITLE_ROWS = 20  # more than an export puts above its header
CYTOSCAPE = {"suid", "sharedname", "interaction"}  # its edge table names edges "a (pp) b"


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Row  # empty if there is none
    header_line: str  # as written, unless it is a comment
    first_line: int  # the number of the line from which rows are edges
    widths: tuple[int, int]  # the least and the most cells in a row
    ends: tuple[int, int]  # one column twice, if it names both nodes
    weight: int | None
    direction: int | None  # the column that may mark an arc: Gephi's Type, or one of arrows
    place: str  # of the first row
    first_row: Row
    may_be_header: bool  # though it is read as an edge


def find_layout(lines: Lines, comments: list[str], options: GraphOptions) -> Layout | None:
    """Study the first lines of data. Return None if all their cells are empty."""
    sample = [line for _, line in lines[:SAMPLE_LINES]]
    if declared := re.fullmatch(r"sep=([\t;,|])", sample[0]):  # Excel's convention
        separator, lines = declared[1], lines[1:]
    else:
        separator = find_separator(sample)
    table = split(lines, separator).head(SAMPLE_LINES)
    filled = [(line, row) for line, row in zip(table.lines, table.rows(), strict=True) if any(row)]
    if not filled:
        return None
    rows = [row for _, row in filled]
    refuse_other_tables(lines.name, rows)
    if max(map(len, rows)) > MAX_COLUMNS:
        raise LimitError(
            f"{lines.name}: a row has more than the limit of {MAX_COLUMNS:,} columns. "
            "Put each edge on a line of its own."
        )

    header: Row
    if (index := _find_header(rows, options)) is not None:
        (number, line), header = filled[index]
        rows = rows[index + 1 :]
        if rows and _is_rule(rows[0]):
            number, rows = filled[index + 1][0][0], rows[1:]
        if all(len(row) == len(header) + 1 and row[-1] for row in rows) and counts_rows(rows):
            header = ["", *header]  # R's write.table gives the row numbers no heading
    else:
        number, line = filled[0][0][0], ""
        header = _commented_header(comments, separator, rows[0], options)
    place, first = f"{lines.name}, line {number}", header or rows[0]
    ends, weight = _choose_columns(place, header, rows, separator, options)
    check_decimals(place, rows, ends, are_named=named_ends(header) == ends)
    # Some programs leave out the empty cells at the end of a row.
    least = max(*ends, weight or 0) + 1 if header and separator != WHITESPACE else _width(first)
    widths = least, len(first)
    direction = direction_column(header) if header else position("->", first)
    in_doubt = options.header is None and not header and may_be_header(first, rows[1:], ends)
    return Layout(
        separator,
        header,
        line,
        number + bool(line),
        widths,
        ends,
        weight,
        direction,
        place,
        first,
        in_doubt,
    )


def _width(row: Row) -> int:
    """Count the cells, apart from those that trailing separators add."""
    return max((column + 1 for column, cell in enumerate(row) if cell), default=0)


def _is_rule(row: Row) -> bool:
    """Dashes may underline a header, or stand for the units that its columns lack."""
    return not "".join(row).strip("-=")


def _has_chosen_names(row: Row, options: GraphOptions) -> bool:
    chosen = options.source, options.target, options.weight
    names = [name for name in chosen if name and not name.isdecimal()]
    return bool(names) and all(position(name, row) is not None for name in names)


def _find_header(rows: list[list[str]], options: GraphOptions) -> int | None:
    """Find the header's row. Titles may stand above it, but edges may not."""
    if options.header is False:
        return None
    usual_width = mode(map(_width, reversed(rows)))
    past_an_edge = False
    for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if _has_chosen_names(row, options):
            return index
        # Notes such as "Date,2024-01-31" look like edges, so the plainest header may follow them.
        below = list(dropwhile(_is_rule, rows[index + 1 :]))
        is_plain = {"source", "target"} <= set(map(plain, row)) or _heads_ids(row, below)
        if is_plain and row in rows[:index]:
            break
        may_be = is_plain or (not past_an_edge and _width(row) >= usual_width)
        if may_be and is_header(row, below):
            return index
        if not past_an_edge and _width(row) == usual_width - 1 and _heads_row_numbers(row, below):
            return index
        past_an_edge = past_an_edge or _width(row) == usual_width
    if options.header:
        return next(index for index, row in enumerate(rows) if _width(row) >= min(usual_width, 2))
    return None


def _heads_ids(row: Row, below: list[list[str]]) -> bool:
    cells = [cell for end in named_ends(row) or () for cell in column_cells(below, end)]
    return len(cells) > FEW_ROWS and all(map(is_number, cells))


def _heads_row_numbers(row: Row, below: list[list[str]]) -> bool:
    return counts_rows(below) and is_header(row, [other[1:] for other in below])


def _commented_header(comments: list[str], separator: str, row: Row, options: GraphOptions) -> Row:
    """Read the last comment as a header if it is one, as in the files of STRING and SNAP."""
    line = comments[-1].lstrip("#% ") if comments else ""
    names = [name.strip() for name in line.split(None if separator == WHITESPACE else separator)]
    fits = _width(row) <= len(names) <= len(row)
    return names if fits and (named_ends(names) or _has_chosen_names(names, options)) else []


def _choose_columns(
    place: str, header: Row, rows: list[list[str]], separator: str, options: GraphOptions
) -> tuple[tuple[int, int], int | None]:
    first = header or rows[0]
    usable = filled_columns(rows or [header], len(first))
    if header or not (options.source or options.target):
        usable = without_row_numbers(header, rows, usable)
    ends, weight = choose_columns(place, first, usable, options, is_header=bool(header))
    if options.source or options.target or named_ends(header):
        return ends, weight
    if set(map(plain, header)) >= CYTOSCAPE:
        column = [*map(plain, header)].index("sharedname")
        return (column, column), weight
    refuse_other_lines(place, rows)
    is_named = header or options.weight
    rest = [column for column in usable[2:] if column != weight or not is_named]
    check_ends(place, header, rows, ends, [column for column in rest if column not in ends])
    if separator == WHITESPACE and not header:
        check_spaces(place, rows, ends, rest)
    return ends, weight
