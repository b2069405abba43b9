"""Tell a header from titles and from edges."""

import re
from collections.abc import Iterator, Sequence
from statistics import mode

import numpy as np

from sme.errors import Fix, InputError
from sme.graphs.edges import Edges
from sme.graphs.options import GraphOptions
from sme.graphs.read.tables.sample import SAMPLE_ROWS, Doubt, Sample, counts, width
from sme.graphs.read.tables.words import (
    EITHER,
    WEIGHTS,
    Row,
    is_number,
    is_word,
    named_ends,
    plain,
    position,
)

HEADING = re.compile(r"\w[\w .()/:#%-]*")  # without the marks that only names have
MAX_TITLES = 20  # more rows than an export puts above its header
FEW = 5  # so few edges may fit any pattern by chance


def count_titles(rows: Sequence[Row]) -> int:
    """The rows of text at the top that are narrower than the table."""
    usual = mode(map(width, reversed(rows)))
    for index, row in enumerate(rows[:MAX_TITLES]):
        if width(row) >= usual or is_number(row[0]) or lacks_corner(row, rows[index + 1 :]):
            return index
    return 0


def lacks_corner(row: Row, below: Sequence[Row]) -> bool:
    """R's write.table gives no heading to its rows' numbers or names."""
    firsts = [other[0] for other in below]
    is_short = all(width(other) == len(row) + 1 for other in below)
    return is_short and (counts(firsts) or firsts[:2] == [*row[:2]])


def find_header(rows: Sequence[Row], options: GraphOptions) -> int | None:
    """The first row below the titles if it is a header, or a later one that names the nodes."""
    if options.header is False:
        return None
    titles = count_titles(rows)
    for index, row in enumerate(rows[:MAX_TITLES]):
        below = [other for other in rows[index + 1 :] if "".join(other).strip("-=")]
        if has_chosen_names(row, options):
            return index
        if named_ends(row) and _is_header(row, below) and (below or index == titles):
            seen = {cell for other in [row, *below] for cell in other}
            if not any(above[0] and above[0] in seen for above in rows[:index]):
                return index
    row, *below = rows[titles:]
    if lacks_corner(row, below):
        row = ["", *row]
    return titles if options.header or _is_header(row, below) else None


def has_chosen_names(row: Row, options: GraphOptions) -> bool:
    chosen = options.source, options.target, options.weight
    names = [name for name in chosen if name and not name.isdecimal()]
    return bool(names) and all(position(name, row) is not None for name in names)


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    sample = Sample("", row, below)
    filled, ends = sample.filled(), named_ends(row)
    if len(filled) > 2 and below and not row[filled[0]]:
        return True  # pandas and R leave the name of their row numbers empty
    columns = ends or filled[:2]
    names, nodes = [row[i] for i in columns], {x for i in columns for x in sample.cells(i)}
    if not all(map(is_word, names)):  # pandas numbers the columns that have no names
        return names == ["0", "1"] and bool(nodes) and not any(map(is_number, nodes))
    heads_numbers = any(is_word(row[i]) and sample.holds(i, is_number) for i in filled)
    if nodes.intersection(names):  # a node may be called "Target"
        return heads_numbers and _is_usual(row)
    is_usual = ends or all(EITHER.fullmatch(plain(name)) for name in names)
    return heads_numbers or bool(is_usual and not _look_like(names, nodes))


def doubt_first_row(sample: Sample, ends: tuple[int, int], is_spaced: bool) -> Iterator[Doubt]:
    row = sample.first
    names = [row[end] for end in ends]
    question = _question(sample, "a header")
    if sample.header:
        if not _is_usual(row):
            yield Doubt(lambda edges: any((edges.nodes == x).any() for x in names), question)
    elif all(is_word(cell) and HEADING.fullmatch(cell) for cell in row if cell):
        nodes = {other[end] for other in sample.rows for end in ends if end < len(other)}
        is_kind = any(sample.cells(i).count(row[i]) > 1 for i in sample.filled() if i not in ends)
        if named_ends(row) == ends and not _look_like(names, nodes - {*names}):
            raise question
        if not is_spaced and not is_kind:
            yield Doubt(_stands_apart, question)
    elif len(sample.rows) > FEW and all(re.fullmatch("[0-9]{1,18}", cell) for cell in row):
        if len(row) == 3 and row[0] == row[1]:
            size_line = f"{sample.place}: {' '.join(row)!r} may be an edge or a size line. Pass "
            fixes = Fix(format="mtx"), " for Matrix Market, or ", Fix(header=False), " for an edge."
            yield Doubt(lambda edges: _counts_edges(row, edges), InputError(size_line, *fixes))
        elif len(row) == 2:
            yield Doubt(
                lambda edges: _counts_edges(row, edges), _question(sample, "the graph's size")
            )
        if row[0] == "0" and counts(row) and not is_spaced:  # as pandas heads unnamed columns
            yield Doubt(lambda edges: _is_alone(edges) and "2" not in edges.nodes, question)


def _question(sample: Sample, other: str) -> InputError:
    return InputError(
        f"{sample.place}: {[x[:40] for x in sample.first[:6]]} may be an edge or {other}. Pass ",
        *(Fix(header=True), " to skip it, or ", Fix(header=False), " if it is an edge."),
    )


def _is_usual(row: Row) -> bool:
    return bool(named_ends(row)) or not all(row) or any(plain(name) in WEIGHTS for name in row)


def _look_like(names: Row, nodes: set[str]) -> bool:
    """Whether a name differs from some node's in its digits alone."""
    shapes = {re.sub(r"\d+", "0", node) for node in nodes}
    return any(re.search(r"\d", name) and re.sub(r"\d+", "0", name) in shapes for name in names)


def _is_alone(edges: Edges) -> bool:
    """Whether the first edge's nodes are on no other edge."""
    first = edges.ends[0]
    touching = edges.ends[np.flatnonzero((edges.ends == first[0]) | (edges.ends == first[1])) // 2]
    return bool(first[0] != first[1] and (touching == first).all())


def _stands_apart(edges: Edges) -> bool:
    names = edges.nodes[edges.ends[0]].tolist()
    others = set(edges.nodes[:SAMPLE_ROWS].tolist()) - {*names}
    are_codes = len({len(name) for name in [*names, *others]}) == 1
    return bool(others) and not are_codes and not _look_like(names, others) and _is_alone(edges)


def _counts_edges(row: Row, edges: Edges) -> bool:
    """Whether a row gives the number of nodes, or the largest, and that of the rows below it."""
    if int(row[-1]) != len(edges.ends) - 1 or not all(map(str.isdecimal, edges.nodes)):
        return False
    largest = int(edges.nodes[edges.ends[1:].max()])
    return largest <= int(row[0])
