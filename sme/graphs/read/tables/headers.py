"""Tell a header from titles and from edges."""

import re
from collections.abc import Iterator, Sequence
from statistics import mode

from sme.errors import Fix, InputError
from sme.graphs.edges import Edges
from sme.graphs.options import GraphOptions
from sme.graphs.read.tables.sample import FEW, Doubt, Sample, counts, width
from sme.graphs.read.tables.words import (
    EITHER,
    Row,
    is_number,
    is_word,
    named_ends,
    plain,
    position,
)

MAX_TITLES = 20  # more rows than an export puts above its header
HEADING = re.compile(r"([^\W\d][\w .()/:#%-]*)?")  # without the marks that only names have


def count_titles(rows: Sequence[Row]) -> int:
    """The rows of text at the top that are narrower than the table."""
    usual = mode(map(width, reversed(rows)))
    tops = enumerate(rows[:MAX_TITLES])
    return next((i for i, row in tops if width(row) >= usual or is_number(row[0])), 0)


def find_header(rows: Sequence[Row], options: GraphOptions) -> int | None:
    """The first row that names the columns of nodes, or else the one below the titles."""
    titles = count_titles(rows)
    for index, row in enumerate(rows[:MAX_TITLES]):
        if names_columns(row, options) and (index == titles or rows[index + 1 :]):
            below = {cell for other in rows[index:] for cell in other if cell}
            if below.isdisjoint(x[0] for x in rows[:index]) and is_header(rows[index:], options):
                return index
    return titles if options.header or is_header(rows[titles:], options) else None


def names_columns(row: Row, options: GraphOptions) -> bool:
    return bool(named_ends(row)) or _has_chosen_names(row, options)


def doubt_first_edge(sample: Sample, ends: tuple[int, int], is_spaced: bool) -> Iterator[Doubt]:
    row, names = sample.first, [sample.first[end] for end in ends]
    question = InputError(
        f"{sample.place}: {[cell[:40] for cell in row[:6]]} may be an edge, or else a header or "
        "the graph's size. Pass ",
        *(Fix(header=True), " to skip it, or ", Fix(header=False), " if it is an edge."),
    )
    may_head = all(map(is_word, names)) and all(map(HEADING.fullmatch, row))
    if may_head and not _look_like(names, sample, ends):
        if named_ends(row) == ends:
            raise question
        has_kind = any(sample.cells(i).count(row[i]) > 1 for i in {*sample.filled()} - {*ends})
        if not is_spaced and not has_kind:
            yield Doubt(_is_alone, question)
    elif len(sample.rows) > FEW and all(re.fullmatch("[0-9]{1,18}", cell) for cell in row):
        if len({*row[:-1]}) == 1:
            yield Doubt(lambda edges: _is_size(int(row[0]), int(row[-1]), edges), question)
        if row[0] == "0" and counts(row) and not is_spaced:
            yield Doubt(lambda edges: _is_alone(edges) and "2" not in edges.nodes, question)


def _has_chosen_names(row: Row, options: GraphOptions) -> bool:
    names = [x for x in (options.source, options.target, options.weight) if x and not x.isdecimal()]
    return bool(names) and all(position(name, row) is not None for name in names)


def is_header(rows: Sequence[Row], options: GraphOptions) -> bool:
    row, sample = rows[0], Sample("", rows[0], rows[1:])
    filled, named = sample.filled(), named_ends(row)
    if _has_chosen_names(row, options) or (len(filled) > 2 and not row[filled[0]]):
        return True
    ends = named or filled[:2]
    names = [row[end] for end in ends]
    if not all(map(is_word, names)):
        return names == ["0", "1"] and all(sample.holds(end, is_word) for end in ends)
    heads_numbers = any(is_word(row[i]) and sample.holds(i, is_number) for i in filled)
    if any(sample.values(end).intersection(names) for end in ends):
        return heads_numbers and (bool(named) or position("weight", row) is not None)
    is_usual = named or all(EITHER.fullmatch(plain(name)) for name in names)
    is_usual = is_usual or (names == ["u", "v"] and bool(sample.rows))
    return heads_numbers or bool(is_usual and not _look_like(names, sample, ends, codes=False))


def _look_like(names: Row, sample: Sample, ends: Sequence[int], codes: bool = True) -> bool:
    """Whether a name differs from another node's in its digits alone, or all are equally long."""
    others = {cell for end in ends for cell in sample.cells(end)} - {*names}
    shapes = {re.sub(r"\d+", "0", other) for other in others}
    is_numbered = any(re.sub(r"\d+", "0", name) in shapes for name in names)
    return is_numbered or (codes and len({*map(len, [*names, *others])}) == 1)


def _is_alone(edges: Edges) -> bool:
    """Whether there are other edges than the first, and none of them meets it."""
    is_end = (edges.ends == edges.ends[0, 0]) | (edges.ends == edges.ends[0, 1])
    return len(edges.nodes) > 2 and bool((is_end[:, 0] == is_end[:, 1]).all())


def _is_size(nodes: int, rows: int, edges: Edges) -> bool:
    largest = edges.nodes[edges.ends[1:].max()]
    return rows == len(edges.ends) - 1 and largest.isdecimal() and int(largest[:99]) <= nodes
