"""Work out from an edge list's first lines what separates its cells, and what each column holds."""

import re
from dataclasses import dataclass
from reprlib import repr as brief
from statistics import mode

from sme.errors import InputError, LimitError
from sme.graphs.headers import WEIGHTS, Row, is_header, is_number, named_ends, plain
from sme.graphs.limits import MAX_COLUMNS
from sme.graphs.options import GraphOptions
from sme.graphs.table import WHITESPACE, split
from sme.graphs.text import Lines

SAMPLE_LINES = 500  # enough to see whether the first row's words come back as nodes
MAX_TITLE_ROWS = 20  # more than an export puts above its header
FILLERS = {"", "|", "-", "--", "->", "<->"}  # a column of only these is there for the eye


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Row  # empty if there is none
    header_line: str  # as written, unless it is a comment
    first_line: int  # the number of the line from which rows are edges
    widths: tuple[int, int]  # the least and the most cells in a row
    ends: tuple[int, int]
    weight: int | None
    direction: int | None  # the column that may mark an arc: Gephi's Type, or one of arrows


def find_layout(lines: Lines, comments: list[str], options: GraphOptions) -> Layout | None:
    """Study the first lines of data. Return None if all their cells are empty."""
    sample = [line for _, line in lines[:SAMPLE_LINES]]
    if declared := re.fullmatch(r"sep=([\t;,|])", sample[0]):  # Excel's convention
        separator, lines = declared[1], lines[1:]
    else:
        separator = _find_separator(sample)
    table = split(lines, separator).head(SAMPLE_LINES)
    filled = [(line, row) for line, row in zip(table.lines, table.rows(), strict=True) if any(row)]
    if not filled:
        return None
    rows = [row for _, row in filled]
    _refuse_other_tables(lines.name, rows)
    if max(map(len, rows)) > MAX_COLUMNS:
        raise LimitError(
            f"{lines.name}: a row has more than the limit of {MAX_COLUMNS:,} columns. "
            "Put each edge on a line of its own."
        )

    header: Row
    if (index := _find_header(rows, options)) is not None:
        (number, line), header = filled[index]
        rows = rows[index + 1 :]
    else:
        number, line = filled[0][0][0], ""
        header = _commented_header(comments, separator, rows[0], options)
    ends, weight = _choose_columns(f"{lines.name}, line {number}", header, rows, options)
    model = header or rows[0]
    widths = _width(model), len(model)
    direction = _position("type", header) if header else _position("->", model)
    return Layout(separator, header, line, number + bool(line), widths, ends, weight, direction)


def _width(row: Row) -> int:
    """Count the cells, apart from those that trailing separators add."""
    return max((column + 1 for column, cell in enumerate(row) if cell), default=0)


def _find_separator(lines: list[str]) -> str:
    lines = [re.sub(r'"[^"]*"', "x", line).strip() for line in lines]
    found = {separator: [line for line in lines if separator in line] for separator in "\t;,"}
    for separator, split_lines in sorted(found.items(), key=lambda item: -len(item[1])):
        if 2 * len(split_lines) >= len(lines) and not _is_incidental(separator, split_lines, lines):
            return separator
    return WHITESPACE


def _is_incidental(separator: str, split_lines: list[str], lines: list[str]) -> bool:
    """Tell whether lines with this character are nevertheless separated by whitespace."""
    if separator != "\t":  # such as a decimal comma in the third column
        pattern = re.compile(rf"[^\s{separator}]+\s+[^\s{separator}]+\s+\S*\d[{separator}]\d")
        return all(map(pattern.match, split_lines))
    lines = [line.partition(" #")[0] for line in lines]
    if len({len(line.split()) for line in lines}) > 1:
        return False
    only_numbers = all(is_number(cell) for line in lines for cell in line.split())
    return only_numbers or len({line.count("\t") for line in lines}) > 1


def _refuse_other_tables(name: str, rows: list[list[str]]) -> None:
    """Refuse what would split into columns, but into wrong edges."""
    first = rows[0]
    if re.fullmatch(r"[(\[][^)\]]*", first[0]):
        raise InputError(
            f"{name}: the first node would be {first[0]!r}. "
            "Remove the brackets around edges, or quote names that hold a separator."
        )
    if len(first) < 3 or len(rows) != min(len(first), SAMPLE_LINES):
        return
    labelled = first[1 : len(rows)] == [row[0] for row in rows[1:]] and not is_number(first[0])
    hollow = all(row[i : i + 1] in (["0"], ["0.0"], [f"{0:.18e}"]) for i, row in enumerate(rows))
    if (labelled or hollow) and all(is_number(cell) for row in rows[1:] for cell in row[1:]):
        raise InputError(
            f"{name}: the file is an adjacency matrix, not a list of edges. "
            "Save it with scipy.io.mmwrite, or pass it as an array."
        )


def _has_chosen_names(row: Row, options: GraphOptions) -> bool:
    chosen = options.source, options.target, options.weight
    names = [name for name in chosen if name and not name.isdecimal()]
    return bool(names) and all(_position(name, row) is not None for name in names)


def _find_header(rows: list[list[str]], options: GraphOptions) -> int | None:
    """Find the header's row. Titles may stand above it, but edges may not."""
    usual_width = mode(map(_width, reversed(rows)))
    past_an_edge = False
    for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if _has_chosen_names(row, options):
            return index
        # Notes such as "Date,2024-01-31" look like edges, so the plainest header may follow them.
        is_plain = {"source", "target"} <= set(map(plain, row))
        if is_plain and row in rows[:index]:
            break
        may_be = is_plain or (not past_an_edge and _width(row) >= usual_width)
        if may_be and is_header(row, rows[index + 1 :]):
            return index
        past_an_edge = past_an_edge or _width(row) == usual_width
    return None


def _commented_header(comments: list[str], separator: str, row: Row, options: GraphOptions) -> Row:
    """Read the last comment as a header if it is one, as in the files of STRING and SNAP."""
    line = comments[-1].lstrip("#% ") if comments else ""
    names = [name.strip() for name in line.split(None if separator == WHITESPACE else separator)]
    fits = _width(row) <= len(names) <= len(row)
    return names if fits and (named_ends(names) or _has_chosen_names(names, options)) else []


def _position(name: str, header: Row) -> int | None:
    for spell in str, str.casefold, plain:
        if spell(name) and spell(name) in (names := [*map(spell, header)]):
            return names.index(spell(name))
    return None


def _choose_columns(
    place: str, header: Row, rows: list[list[str]], options: GraphOptions
) -> tuple[tuple[int, int], int | None]:
    """Return the columns of the two ends and of the weight: as chosen, as named, or in order."""
    width = len(header or rows[0])

    def chosen(option: str) -> int | None:
        if (value := getattr(options, option)) is None:
            return None
        if (column := _position(value, header)) is not None:
            return column
        if value in map(str, range(1, width + 1)):
            return int(value) - 1
        names = f"one of {[*header]}, or " if header else ""
        raise InputError(
            f"{place}: {option}={value!r} is not a column. Give {names}a number from 1 to {width}."
        )

    source, target, weight = map(chosen, ("source", "target", "weight"))
    if header:
        named = (_position(word, header) for word in WEIGHTS)
        weight = next((column for column in (weight, *named) if column is not None), None)
        order = [*(named_ends(header) or ()), *(i for i in range(width) if header[i])]
    else:
        order = [i for i in range(width) if any({*row[i : i + 1]} - FILLERS for row in rows)]
    free = [column for column in dict.fromkeys(order) if column not in (source, target, weight)]
    if len(free) < [source, target].count(None):
        raise InputError(
            f"{place}: {brief([*(header or rows[0])])} does not have two columns of nodes. "
            "Separate them with spaces, tabs, commas or semicolons, and start titles with #."
        )
    ends = free.pop(0) if source is None else source, free.pop(0) if target is None else target
    if ends[0] == ends[1]:
        raise InputError(f"{place}: source= and target= are the same column. Choose two.")
    if weight is None and not header:
        weight = next((column for column in free if column > max(ends)), None)
    return ends, weight
