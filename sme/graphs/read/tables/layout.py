"""Work out from an edge list's first lines which of them are edges, and what each column holds.

docs/formats.md states every rule of this module and of those that it calls.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

from sme.errors import Fix, InputError, LimitError, Part
from sme.graphs.limits import MAX_COLUMNS
from sme.graphs.options import GraphOptions
from sme.graphs.read.cells import WHITESPACE
from sme.graphs.read.tables.columns import Columns, choose_columns
from sme.graphs.read.tables.headers import doubt_first_edge, find_header, names_columns
from sme.graphs.read.tables.sample import Doubt, Sample, width
from sme.graphs.read.tables.top import Top
from sme.graphs.read.tables.words import Row, is_word

MARKED_NAME = re.compile(r"[#%][^\W\d]")  # a comment has a space there, as a rule
FIRST_TWO = Fix(source="1", target="2")
# First cells that show a text to be something else, if more than this share of the rows have them.
LOOKALIKES: list[tuple[str, float, tuple[Part, ...]]] = [
    (r"[(\[][^)\]]*$", 0.5, ("the first node has half a pair of brackets. Remove them",)),
    (r"//( |$)", 0, ("a line starts with //. Start comments with # instead",)),
    (r"[^:]+:( |$)", 0.9, ("lists of neighbours follow the colons. Pass ", Fix(format="adjlist"))),
]


@dataclass(frozen=True)
class Layout:
    sample: Sample
    header_line: str  # as written, unless it is a comment
    first_line: int  # the number of the line from which rows are edges
    widths: tuple[int, int] | None  # the least and the most cells in a row, if that matters
    columns: Columns
    doubts: list[Doubt]


def find_layout(top: Top, options: GraphOptions) -> Layout:
    rows, is_spaced = top.rows, top.separator == WHITESPACE
    is_told = bool(options.source and options.target)
    if max(map(len, rows)) > MAX_COLUMNS:
        raise LimitError(
            f"{top.name}: a row has more than the limit of {MAX_COLUMNS:,} columns. "
            "Put each edge on a line of its own."
        )
    if options.header is False or (index := find_header(rows, options)) is None:
        header, (number, _), line = _commented_header(top, options), top.lines[0], ""
        first_line = number
    else:
        header, (number, line), rows = rows[index], top.lines[index], rows[index + 1 :]
        first_line = number + 1
        if rows and not "".join(rows[0]).strip("-="):  # a rule under the header
            first_line, rows = top.lines[index + 1][0] + 1, rows[1:]
    sample = Sample(f"{top.name}, line {number}", header, rows)
    for pattern, share, message in () if is_told or header else LOOKALIKES:
        if sum(bool(re.match(pattern, row[0])) for row in rows) > share * len(rows):
            raise InputError(f"{sample.place}: ", *message, ", or else pass ", FIRST_TWO, ".")
    columns = choose_columns(sample, options, is_spaced)
    ends = columns.source, columns.target
    _refuse_decimals(sample, ends)

    doubts = [*columns.doubts, *_doubt_comments(top, sample, options)]
    if options.header is None and not header:
        doubts += doubt_first_edge(sample, ends, is_spaced)
    # Some programs leave out the empty cells at the end of a row.
    least = max(*ends, columns.weight or 0) + 1 if header and not is_spaced else width(sample.first)
    widths = None if is_told else (least, len(sample.first))
    return Layout(sample, line, first_line, widths, columns, doubts)


def comment_or_edge(place: str) -> InputError:
    return InputError(
        f"{place}: a line starts with a # or % that may be a comment or part of a name. Pass ",
        *(Fix(comments=True), " to skip such lines, or ", Fix(comments=False), " to read them."),
    )


def _commented_header(top: Top, options: GraphOptions) -> Row:
    """Read the last comment as a header if it is one, as in the files of STRING and SNAP."""
    names, row = top.caption, top.rows[0]
    fits = width(row) <= len(names) <= len(row)
    return names if fits and names_columns(names, options) else []


def _doubt_comments(top: Top, sample: Sample, options: GraphOptions) -> Iterator[Doubt]:
    """Comments above a table without a header may be edges, as in `#cats,ann`."""
    rows = [top.split(line) for line in top.comments if MARKED_NAME.match(line)]
    names = {x for row in rows if len(row) == len(sample.first) for x in row if is_word(x)}
    if names and options.comments is None and not sample.header:
        are_tags = any(cell[:1] == "#" for row in rows for cell in row[1:2])
        yield Doubt(
            lambda edges: are_tags or not names.isdisjoint(edges.nodes), comment_or_edge(top.name)
        )


def _refuse_decimals(sample: Sample, ends: tuple[int, int]) -> None:
    """pandas writes a column of integers as floats once it has had a missing value."""
    for floats, integers in permutations(map(sample.values, ends)):
        are_floats = floats and all(re.fullmatch(r"\d+\.0", cell) for cell in floats)
        if are_floats and all(map(str.isdecimal, integers)):
            raise InputError(
                f"{sample.place}: only one column of nodes has decimal points, so {min(floats)} "
                f"and {min(floats)[:-2]} would be two nodes. Save both as integers."
            )
