"""Adjacency lists: each line has a node, and then its neighbours."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from sme.errors import InputError
from sme.graphs.arrow import take, to_numpy
from sme.graphs.convert.sides import build_list
from sme.graphs.edges import Edges
from sme.graphs.graph import Graph
from sme.graphs.limits import check_size
from sme.graphs.options import GraphOptions
from sme.graphs.read.cells import WHITESPACE, matches, split
from sme.graphs.read.streams import Source
from sme.graphs.read.strings import number, prepare
from sme.graphs.read.tables.edgelist import no_edges
from sme.graphs.read.text import COMMENT_MARKS, Lines, read_lines
from sme.graphs.weights import no_weights

OWNER = r"^([^:]*):(\s+|$)"  # as in "a: b, c"


def read(source: Source, options: GraphOptions) -> Graph:
    return read_neighbours(source, options, separators="\t;,", skipped=0)


def read_neighbours(source: Source, options: GraphOptions, separators: str, skipped: int) -> Graph:
    """`skipped` cells stand between a node and its neighbours. Spaces separate, if nothing else."""
    labels, degrees, separator = [], [], None
    marks = "" if options.comments is False else COMMENT_MARKS
    for block in read_lines(source, options.encoding, marks)[1]:
        lines = block.select(block.are_data(marks))
        separator = separator or next(filter(lines.has, separators), WHITESPACE)
        if lines.has(":") and matches(lines.text, f"{OWNER}.*").all():
            lines = replace(
                lines, text=pc.replace_substring_regex(lines.text, OWNER, rf"\1{separator}")
            )
        table = split(lines, separator)
        is_filled = to_numpy(pc.binary_length(table.cells)) > 0
        offsets = np.append(0, np.cumsum(is_filled))[table.offsets]
        counts = np.diff(offsets)
        _check_lines(table.lines, counts, skipped)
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


def _check_lines(lines: Lines, counts: np.ndarray, skipped: int) -> None:
    wrong = (counts > 1) & (counts <= skipped + 1)
    if lines.has("{"):
        wrong |= matches(lines.text, r".*\s\{.*\}\s*")
    if wrong.any():
        form = (
            "a node, a kind of edge and its neighbours" if skipped else "a node and its neighbours"
        )
        raise InputError(
            f"{lines.place(int(wrong.argmax()))}: expected {form}, and nothing else. "
            "Correct the line, or save the graph as an edge list."
        )
