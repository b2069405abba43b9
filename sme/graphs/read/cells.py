"""Split lines into cells, and read columns of them as numbers."""

import csv
import re
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sme.errors import InputError, Part
from sme.graphs.arrow import Strings, one_string, take, to_numpy
from sme.graphs.labels import Indices
from sme.graphs.read.tables.words import NUMBER
from sme.graphs.read.text import Lines
from sme.graphs.weights import Floats, Unusable, Weights, checked

WHITESPACE = " "  # as a separator, any run of spaces and tabs
INT64_DIGITS = 18  # any integer of this length fits
UNQUOTED_TAB = re.compile(r'("[^"]*")|\t')
MAYBE_THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}"


@dataclass(frozen=True)
class Table:
    """Rows of cells, one for each of `lines`. Row i is `cells[offsets[i] : offsets[i + 1]]`."""

    lines: Lines
    cells: Strings
    offsets: Indices

    def head(self, count: int) -> "Table":
        offsets = self.offsets[: count + 1]
        return Table(self.lines[:count], self.cells[: int(offsets[-1])], offsets)

    def rows(self) -> list[list[str]]:
        cells = self.cells.to_pylist()
        return [cells[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    def columns(self, *columns: int) -> Strings:
        """Return the cells of these columns row by row. Those past a row's end are empty."""
        if columns == tuple(range(len(columns))) and (np.diff(self.offsets) == len(columns)).all():
            return self.cells
        places = np.column_stack([self.offsets[:-1] + column for column in columns])
        for column in places.T:
            column[column >= self.offsets[1:]] = len(self.cells)
        return take(pa.concat_arrays([self.cells, one_string(b"")]), places.ravel())

    def check_width(self, least: int, most: int, *advice: Part) -> None:
        """Refuse rows that are too short, and rows with more than empty cells past the end."""
        widths = np.diff(self.offsets)
        ragged = widths < least
        if (widths > most).any():
            filled = np.append(0, np.cumsum(to_numpy(pc.binary_length(self.cells)) > 0))
            ends = self.offsets[1:]
            ragged |= filled[ends] > filled[np.minimum(self.offsets[:-1] + most, ends)]
        if ragged.any():
            row = int(ragged.argmax())
            raise InputError(
                f"{self.lines.place(row)}: expected {least} columns, but "
                f"{self.lines.text[row].as_py()[:80]!r} has {widths[row]}. Give every row the same "
                "columns, quote names that hold a separator, and start other lines with #.",
                *advice,
            )


def split(lines: Lines, separator: str) -> Table:
    """Split lines of data. Quotes, and the spaces outside them, are not part of a cell."""
    text = lines.text
    if separator == WHITESPACE:
        if lines.has("#"):
            text = pc.replace_substring_regex(text, r"\s+#(\s[^\"]*)?$", "")
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(text))
    else:
        rows = pc.split_pattern(text, separator)
    cells = rows.values
    if separator != WHITESPACE and may_have_spaces(lines.content, separator):
        cells = pc.utf8_trim_whitespace(cells)
    if lines.has('"'):
        if matches(cells, r'"[^"]*"|[^"]*').all():  # no quotes hold a separator or a quote
            cells = pc.replace_substring(cells, '"', "")
        else:
            lines, rows = _split_quoted(Lines(lines.name, text, lines.numbers), separator)
            cells = rows.values
    return Table(lines, cells, to_numpy(rows.offsets))


def may_have_spaces(content: bytes, separator: str) -> bool:
    return not content.isascii() or any(gap.encode() in content for gap in {*" \t"} - {separator})


def _split_quoted(lines: Lines, separator: str) -> tuple[Lines, Strings]:
    """Split by the full rules of CSV, by which a row may take several lines."""
    text = [line.strip(" ") + "\n" for _, line in lines]
    if separator == WHITESPACE:
        text = [UNQUOTED_TAB.sub(lambda found: found[1] or " ", x).strip() + "\n" for x in text]
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    rows, starts = [], [0]
    try:
        for row in reader:
            if any(cell != cell.strip() for cell in row):
                row = _trimmed(row, "".join(text[starts[-1] : reader.line_num]))
            rows.append(row)
            starts.append(reader.line_num)
    except csv.Error as error:
        raise InputError(
            f"{lines.place(starts[-1])}: a quote does not close at the end of its cell ({error}). "
            'Close it, and write a quote inside a name as "".'
        ) from None
    first_lines = lines.select(np.isin(np.arange(len(lines)), starts))
    return first_lines, pa.array(rows, pa.list_(pa.string()))


def _trimmed(row: list[str], written: str) -> list[str]:
    """The csv module does not say which cells were in quotes, and so keep their spaces."""
    quoted = {cell.replace('""', '"') for cell in re.findall(r'"((?:[^"]|"")*)"', written)}
    return [cell if cell in quoted else cell.strip() for cell in row]


def matches(cells: Strings, pattern: str) -> NDArray[np.bool_]:
    return to_numpy(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def to_floats(cells: Strings) -> Floats:
    """Read numbers with decimal points or with decimal commas. Anything else becomes NaN."""
    try:
        return to_numpy(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        cells = pc.utf8_trim_whitespace(cells)
    valid = matches(cells, NUMBER)
    # 1,234 is a fraction only if another cell, such as 0,5, shows that commas are decimal.
    has_comma = valid & matches(cells, ".*,.*")
    decimal_commas = (has_comma & ~matches(cells, MAYBE_THOUSANDS)).any()
    valid = valid & ~(matches(cells, r".*\..*") if decimal_commas else has_comma)
    values = np.full(len(cells), np.nan)
    numbers = pc.replace_substring(take(cells, np.flatnonzero(valid)), ",", ".")
    values[valid] = to_numpy(numbers.cast(pa.float64()))
    return values


def to_positions(cells: Strings, lines: Lines, sizes: list[int], *advice: Part) -> Indices:
    """Read indices that count from 1 as positions from 0. Each line has one for each size."""
    valid = to_numpy(pc.ascii_is_decimal(cells)) & (
        to_numpy(pc.binary_length(cells)) <= INT64_DIGITS
    )
    if valid.all():
        indices = to_numpy(cells.cast(pa.int64())).reshape(-1, len(sizes))
        valid = ((indices >= 1) & (indices <= sizes)).ravel()
    if not valid.all():
        row, column = divmod(index := int(valid.argmin()), len(sizes))
        raise InputError(
            f"{lines.place(row)}: the index {cells[index].as_py()[:40]!r} is not a whole number "
            f"from 1 to {sizes[column]:,}. ",
            *advice,
        )
    return np.asarray(indices - 1, dtype=np.int32)


def check_weights(values: Floats, cells: Strings, lines: Lines) -> Weights:
    return checked(values, lambda row: (lines.place(row), cells[row].as_py()))


def join_weights(blocks: list[Weights]) -> Weights:
    """Join the weights of all blocks, unless one of them has a fault."""
    values = [block for block in blocks if not isinstance(block, Unusable)]
    faults = [block for block in blocks if isinstance(block, Unusable)]
    if faults:
        has_numbers = any(map(len, values)) or any(fault.has_numbers for fault in faults)
        return replace(faults[0], has_numbers=has_numbers)
    return np.concatenate([np.empty(0), *values])
