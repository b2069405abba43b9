"""Work out from an edge list's first lines which of them are edges, and what each column holds.

docs/formats.md states every rule of this module and of those that it calls.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sme.errors import Fix, InputError, LimitError
from sme.graphs.limits import MAX_COLUMNS
from sme.graphs.options import GraphOptions
from sme.graphs.read.cells import WHITESPACE
from sme.graphs.read.tables.columns import Columns, choose_columns
from sme.graphs.read.tables.headers import (
    doubt_first_row,
    find_header,
    has_chosen_names,
    lacks_corner,
)
from sme.graphs.read.tables.sample import Doubt, Sample, width
from sme.graphs.read.tables.top import Top
from sme.graphs.read.tables.words import Row, is_word, named_ends

MARKED_NAME = re.compile(r"[#%][^\W\d]")  # a comment has a space there, as a rule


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
    if (index := find_header(rows, options)) is None:
        header, (number, _), line = _commented_header(top, options), top.lines[0], ""
        first_line = number
    else:
        header, (number, line), rows = rows[index], top.lines[index], rows[index + 1 :]
        first_line = number + 1
        if rows and not "".join(rows[0]).strip("-="):  # a rule under the header
            first_line, rows = top.lines[index + 1][0] + 1, rows[1:]
        header = ["", *header] if lacks_corner(header, rows) else header
    sample = Sample(f"{top.name}, line {number}", header, rows)
    if not is_told:
        _refuse_lookalikes(sample)
    columns = choose_columns(sample, options, is_spaced)
    ends = columns.source, columns.target
    _refuse_decimals(sample, ends)

    doubts = [*columns.doubts, *_doubt_comments(top, sample, options)]
    if options.header is None and (line or not header) and not has_chosen_names(header, options):
        doubts += doubt_first_row(sample, ends, is_spaced)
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
    names, row = top.split(top.comments[-1].lstrip("#% ") if top.comments else ""), top.rows[0]
    fits = width(row) <= len(names) <= len(row)
    return names if fits and (named_ends(names) or has_chosen_names(names, options)) else []


def _doubt_comments(top: Top, sample: Sample, options: GraphOptions) -> Iterator[Doubt]:
    """Comments above a table without a header may be edges, as in `#cats,ann`."""
    rows = [top.split(line) for line in top.comments if MARKED_NAME.match(line)]
    names = {x for row in rows if len(row) == len(sample.first) for x in row if is_word(x)}
    if names and options.comments is None and not sample.header:
        are_tags = any(cell[:1] == "#" for row in rows for cell in row[1:2])
        yield Doubt(
            lambda edges: are_tags or not names.isdisjoint(edges.nodes), comment_or_edge(top.name)
        )


def _refuse_lookalikes(sample: Sample) -> None:
    """Refuse lines that would split into columns, but into wrong edges."""
    firsts = sample.cells(0)
    if not sample.header and re.fullmatch(r"[(\[][^)\]]*", firsts[0]):
        raise InputError(
            f"{sample.place}: the first node would be {firsts[0]!r}. "
            "Remove the brackets around edges, or quote names that hold a separator."
        )
    if any(cell.partition(" ")[0] == "//" for cell in firsts):
        raise InputError(f"{sample.place}: a line starts with //. Start comments with # instead.")
    owners = {cell.partition(":")[0] for cell in firsts if re.search(":( |$)", cell)}
    if len(owners) == len(firsts) > 1:
        raise InputError(
            f"{sample.place}: each line may list a node's neighbours after a colon. Pass ",
            *(Fix(format="adjlist"), " if so, or else ", Fix(source="1", target="2"), "."),
        )


def _refuse_decimals(sample: Sample, ends: tuple[int, int]) -> None:
    """pandas writes a column of integers as floats once it has had a missing value."""
    for one, other in ends, ends[::-1]:
        floats, integers = sample.values(one), sample.values(other)
        are_floats = all(re.fullmatch(r"\d+\.0", cell) for cell in floats)
        if floats and are_floats and all(map(str.isdecimal, integers)):
            name = min({cell[:-2] for cell in floats} & integers or {min(floats)[:-2]})
            raise InputError(
                f"{sample.place}: column {one + 1} has decimal points and column {other + 1} has "
                f"none, so {name}.0 and {name} would be two nodes. Save both as integers."
            )
