"""Adjacency lists: each line has a node, and then its neighbours."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from sme.errors import Fix, InputError, Part
from sme.graphs.arrow import take, to_numpy
from sme.graphs.convert.sides import build_list
from sme.graphs.edges import Edges
from sme.graphs.graph import Graph
from sme.graphs.limits import check_size
from sme.graphs.options import GraphOptions
from sme.graphs.read.cells import WHITESPACE, Table, matches, split
from sme.graphs.read.streams import Source
from sme.graphs.read.strings import number, prepare
from sme.graphs.read.tables.edgelist import no_edges
from sme.graphs.read.tables.headers import is_header
from sme.graphs.read.tables.sample import SAMPLE_ROWS, width
from sme.graphs.read.tables.words import NO_BREAK_SPACE
from sme.graphs.read.text import COMMENT_MARKS, Lines, read_lines
from sme.graphs.weights import no_weights

ENDING = r"\s+#\s[^\"]*$|[\s;,]+$"  # a note, or separators that trail
PADDING = r"([\s;,]+NA)+$"  # with which R fills short rows
# A node, its mark, and the rest: "a: b, c", "a -> b c", "0: [1, 2]", or a line's only tab.
OWNED = r"^([^:]*?)\s*:(?:\s+|$)(.*)", r"^(.*?)\s*->\s*(.*)", r"^([^\t]*)\t([^\t]*)$"
BRACKETS = r"^([^\t]*\t)\[(.*)\]$"
# A weight, several numbers, or the end of a pair in brackets.
NO_NAME = re.compile(r"-?\d*\.\d+|\d+([,;: ][\d.]+)+|[^(\[]*[)\]]")

Splitter = Callable[[Lines], Table]


def read(source: Source, options: GraphOptions) -> Graph:
    return read_neighbours(source, options, _find_splitter, skipped=0)


def read_neighbours(
    source: Source, options: GraphOptions, find_splitter: Callable[[Lines], Splitter], skipped: int
) -> Graph:
    """`skipped` cells stand between a node and its neighbours."""
    labels, degrees, splitter = [], [], None
    marks = "" if options.comments is False else COMMENT_MARKS
    for block in read_lines(source, options.encoding, marks)[1]:
        lines = _replaced(block.select(block.are_data(marks)), ENDING, "")
        if lines.has(NO_BREAK_SPACE):
            lines = _replaced(lines, NO_BREAK_SPACE, " ")
        if splitter is None:
            splitter = find_splitter(lines)
            lines = lines[_count_headers(splitter(lines), options, skipped) :]
        table = splitter(lines)
        is_filled = to_numpy(pc.binary_length(table.cells)) > 0
        offsets = np.append(0, np.cumsum(is_filled))[table.offsets]
        counts = np.diff(offsets)
        _check_lines(table, counts, skipped)
        places = np.arange(offsets[-1]) - np.repeat(offsets[:-1], counts)
        kept = np.flatnonzero(is_filled)[(places == 0) | (places > skipped)]
        labels.append(prepare([take(table.cells, kept)]))
        degrees.append(np.maximum(counts[counts > 0] - 1 - skipped, 0))
        check_size(source.name, edges=int(sum(map(np.sum, degrees))))
    if not sum(map(np.sum, degrees)):
        raise no_edges(source.name)
    (nodes, indices), degree = number(labels), np.concatenate(degrees)
    owners = np.cumsum(degree + 1) - degree - 1
    ends = np.column_stack([np.repeat(indices[owners], degree), np.delete(indices, owners)])
    return build_list(Edges(source.name, nodes, ends, no_weights(source.name)), options.bipartite)


def _find_splitter(lines: Lines) -> Splitter:
    """After a node's mark, a separator is one that no node at the start of a line holds."""
    lists = [line for _, line in lines[:SAMPLE_ROWS] if re.search(r"[\s;,:]", line)]
    is_padded = any(re.search(r"NA[\s;,]+NA$", line) for line in lists)
    owned = next((x for x in OWNED if lists and all(re.match(x, line) for line in lists)), None)
    if owned:
        owners, rests = ("|".join(re.sub(owned, x, line) for line in lists) for x in (r"\1", r"\2"))
        separator = next((x for x in "\t;, " if x in rests and x not in owners), "\t")
    else:
        separator = next((x for x in "\t;," if any(x in line for line in lists)), WHITESPACE)

    def splitter(lines: Lines) -> Table:
        if is_padded:
            lines = _replaced(lines, PADDING, "")
        if owned:
            lines = _replaced(_replaced(lines, owned, "\\1\t\\2"), BRACKETS, r"\1\2")
            lines = _replaced(lines, "\t", separator)
        return split(lines, separator)

    return splitter


def _replaced(lines: Lines, pattern: str, replacement: str) -> Lines:
    return replace(lines, text=pc.replace_substring_regex(lines.text, pattern, replacement))


def _count_headers(table: Table, options: GraphOptions, skipped: int) -> int:
    """A header is told as in an edge list, and has only titles above it."""
    if options.header is not None:
        return int(options.header)
    rows = [[*row[:1], *row[1 + skipped :]] for row in table.head(SAMPLE_ROWS).rows()]
    index = next((i for i, row in enumerate(rows[:-1]) if width(row) > 1), None)
    if index is None or any({*rows[index]}.intersection(row) - {""} for row in rows[index + 1 :]):
        return 0
    return index + 1 if is_header(rows[index:], GraphOptions()) else 0


def _check_lines(table: Table, counts: np.ndarray, skipped: int) -> None:
    wrong = (counts > 1) & (counts <= skipped + 1)
    if table.lines.has("{"):
        wrong |= matches(table.lines.text, r".*\s\{.*\}\s*")
    rows = table.head(SAMPLE_ROWS).rows()
    if not any(NO_NAME.fullmatch(row[0]) and row[0][0].isdigit() for row in rows if row):
        are_odd = [any(map(NO_NAME.fullmatch, row[1 + skipped :])) for row in rows]
        wrong[: len(rows)] |= np.array(are_odd, dtype=bool)
    if wrong.any():
        index = int(wrong.argmax())
        form = (
            "a node, a kind of edge and its neighbours" if skipped else "a node and its neighbours"
        )
        advice: tuple[Part, ...] = ("save the graph as an edge list",)
        if skipped and counts[index] > 3:
            advice = "pass ", Fix(source="1", target="3"), " if each line is one edge"
        raise InputError(
            f"{table.lines.place(index)}: expected {form}, without weights or decimal points, "
            f"but found {table.lines.text[index].as_py()[:80]!r}. ",
            *("Correct the line, or ", *advice, "."),
        )
