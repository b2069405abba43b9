"""The top of a table in text, and how any of its lines split into cells."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import pyarrow.compute as pc

from sme.graphs.arrow import to_numpy
from sme.graphs.options import GraphOptions
from sme.graphs.read.cells import WHITESPACE, Table, matches, split
from sme.graphs.read.streams import Source
from sme.graphs.read.tables.sample import SAMPLE_ROWS, WIDE, counts, width
from sme.graphs.read.tables.separators import DECLARATION, find_separator
from sme.graphs.read.tables.words import Row, is_word
from sme.graphs.read.text import COMMENT_MARKS, Block, Lines, read_blocks, skip_comments

ATTRIBUTES = r"[\s,;|]\{(['\"].*)?\}\s*$"  # the dict with which networkx ends a line
SEMICOLON = r";\s*$"
SAMPLE_BYTES = 2**17  # a wide table shows what it is in fewer rows
MIN_ROWS = 8


@dataclass(frozen=True)
class Top:
    name: str
    marks: str  # that start a comment
    comments: list[str]  # above the table
    separator: str
    ending: str | None  # a pattern for what ends every line, and is no part of a cell
    lines: list[tuple[int, str]] = field(default_factory=list)  # the number and text of each row
    rows: list[Row] = field(default_factory=list)

    def data(self, lines: Lines, first: int = 0) -> Lines:
        """The lines from number `first` on, without comments and rows of empty cells."""
        lines = lines.select(lines.are_data(self.marks) & (lines.numbers >= first))
        if self.separator == WHITESPACE:
            return lines
        content = pc.ascii_trim(lines.text, f'{self.separator}" ')
        return lines.select(to_numpy(pc.binary_length(content)) > 0)

    def table(self, lines: Lines) -> Table:
        if self.ending:
            lines = replace(lines, text=pc.replace_substring_regex(lines.text, self.ending, ""))
        return split(lines, self.separator)

    @property
    def caption(self) -> Row:
        """The cells of the last comment, which may name the columns."""
        return self.split(self.comments[-1].lstrip("#% ") if self.comments else "")

    def split(self, comment: str) -> Row:
        cells = comment.split(None if self.separator == WHITESPACE else self.separator)
        return [cell.strip() for cell in cells]


def read_top(source: Source, options: GraphOptions) -> tuple[Top, Iterator[Block]]:
    """Study the first block that has any cells, and return it with the rest. There may be none."""
    marks = "" if options.comments is False else COMMENT_MARKS
    comments, blocks = skip_comments(read_blocks(source, options.encoding), marks)
    for block in blocks:
        lines = block.lines()
        lines = lines.select(lines.are_data(marks))
        sizes = np.cumsum(to_numpy(pc.binary_length(lines.text[:SAMPLE_ROWS])))
        count = max(int(np.searchsorted(sizes, SAMPLE_BYTES)), MIN_ROWS)
        if not len(head := lines[:count]):
            continue
        ending = next(
            (x for x in (ATTRIBUTES, SEMICOLON) if matches(head.text, f".*{x}").all()), None
        )
        texts = (
            head.text if ending != ATTRIBUTES else pc.replace_substring_regex(head.text, ending, "")
        )
        separator = find_separator(texts.to_pylist())
        top = Top(source.name, marks, comments, separator, None if separator == ";" else ending)
        if DECLARATION.fullmatch(head.text[0].as_py()):
            lines = lines[1:]
        table = top.table(top.data(lines if lines.has('"') else lines[:count])).head(count)
        if filled := [pair for pair in zip(table.lines, table.rows(), strict=True) if any(pair[1])]:
            rows = _with_corner([row for _, row in filled])
            top = replace(top, lines=[line for line, _ in filled], rows=rows)
            return top, chain([block], blocks)
    return Top(source.name, marks, comments, WHITESPACE, None), blocks


def _with_corner(rows: list[Row]) -> list[Row]:
    """R's write.table gives no heading to its rows' numbers or names."""
    header, *below = rows
    firsts, is_short = [row[0] for row in below], {*map(width, below)} == {len(header) + 1}
    is_grid = len(header) >= WIDE or {cell for row in below for cell in row[1:]} == {"0", "1"}
    are_names = is_grid and len(header) > 1 and len({*firsts}) == len(firsts) and is_word(header[0])
    lacks_corner = is_short and (are_names or counts(firsts) or firsts[:2] == [*header[:2]])
    return [["", *header], *below] if lacks_corner else rows
