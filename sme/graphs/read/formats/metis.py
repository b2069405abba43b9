"""METIS and DIMACS10: a line "nodes edges [format]", and then each node's neighbours on a line."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from sme.errors import Fix, InputError
from sme.graphs.arrow import take, to_numpy
from sme.graphs.edges import Edges
from sme.graphs.graph import Graph, build
from sme.graphs.labels import Indices, counted_labels
from sme.graphs.limits import check_claim, check_size
from sme.graphs.options import GraphOptions
from sme.graphs.read.cells import (
    WHITESPACE,
    check_weights,
    join_weights,
    split,
    to_floats,
    to_positions,
)
from sme.graphs.read.streams import Source
from sme.graphs.read.text import Lines, read_lines
from sme.graphs.weights import Weights, no_weights

HEADER = re.compile(r"\s*([0-9]{1,99})\s+([0-9]{1,99})(?:\s+([01]{1,3})(?:\s+([0-9]{1,3}))?)?\s*")
ADVICE = "Correct the file or, if it lists edges, pass ", Fix(format="edgelist"), "."


class Header(NamedTuple):
    nodes: int
    edges: int
    leading: int  # the numbers in front of a node's neighbours: its size and its weights
    stride: int  # the numbers for each neighbour: 2 with the edge's weight
    may_repeat: bool  # format 100 means sizes to METIS, but loops and repeats to DIMACS10


def parse_header(line: str) -> Header | None:
    if not (found := HEADER.fullmatch(line)):
        return None
    has_size, has_weights, has_edge_weights = map(int, (found[3] or "").zfill(3))
    leading = has_size + has_weights * max(int(found[4] or 1), 1)
    return Header(int(found[1]), int(found[2]), leading, 1 + has_edge_weights, found[3] == "100")


def may_be(rows: list[list[str]], has_gaps: bool) -> bool:
    """Tell whether a file that starts with these rows of numbers is worth a try."""
    if not (header := parse_header(" ".join(rows[0]))) or not header.edges:
        return False
    if header.may_repeat:
        return True
    neighbours = [row[header.leading :: header.stride] for row in rows[1:]]
    degrees = set(map(len, neighbours))
    if len(degrees) == 1 and not has_gaps and degrees.pop() * header.nodes != 2 * header.edges:
        return False
    return all(
        cell.isdecimal() and 1 <= float(cell) <= header.nodes for row in neighbours for cell in row
    )


def attempt(source: Source, options: GraphOptions) -> Graph | None:
    """Read the file only if it keeps every rule of METIS, which an edge list does not by chance."""
    try:
        header, graph = _read(source, options.encoding)
    except InputError:
        return None
    summary = graph.summary(GraphOptions())
    is_simple = not summary.loops and not summary.merged_repeats
    return graph if not summary.directed and (is_simple or header.may_repeat) else None


def read(source: Source, options: GraphOptions) -> Graph:
    return _read(source, options.encoding)[1]


def _read(source: Source, encoding: str) -> tuple[Header, Graph]:
    name = source.name
    _, rest = read_lines(source, encoding)
    first = next(rest, None)
    if first is None or not (header := parse_header(first.text[0].as_py())):
        raise InputError(f'{name}: expected the METIS header "nodes edges [format]". ', *ADVICE)
    check_size(name, nodes=header.nodes, edges=header.edges)
    text: Iterable[Lines] = chain([first[1:]], rest)
    if header.may_repeat:
        text = list(text)
        with suppress(InputError):
            if not (graph := _read_lists(source, header, text)).is_directed:
                return header, graph
        header = header._replace(leading=0)
    return header, _read_lists(source, header, text)


def _read_lists(source: Source, header: Header, text: Iterable[Lines]) -> Graph:
    name, blocks = source.name, [_read_block(lines, header) for lines in text]
    degrees, targets = (np.concatenate([block[part] for block in blocks]) for part in (0, 1))
    is_filled = degrees >= 0
    if is_filled.sum() == header.nodes:  # so blank lines are not isolated nodes
        degrees = degrees[is_filled]
    sources = np.repeat(np.arange(len(degrees), dtype=np.int32), np.maximum(degrees, 0))
    counts = [(len(targets) + np.count_nonzero(sources == targets)) / 2, len(targets) / 2]
    counts += [len(targets)] * (header.may_repeat and not header.leading)
    if (degrees[header.nodes :] >= 0).any() or header.edges not in counts:
        raise InputError(
            f"{name}: the METIS header declares {header.nodes:,} nodes and {header.edges:,} edges, "
            f"but there are {is_filled.sum():,} lines with {len(targets):,} neighbours. ",
            *ADVICE,
        )
    check_claim(name, header.nodes, entries=len(degrees) + len(targets), stored=source.stored)
    weights = join_weights([block[2] for block in blocks])
    ends = np.column_stack([sources, targets])
    edges = Edges(name, counted_labels(header.nodes), ends, weights, directed=True)
    return build(edges)


def _read_block(lines: Lines, header: Header) -> tuple[Indices, Indices, Weights]:
    """Return each line's degree, or −1 if it is blank, and the neighbours with their weights."""
    is_data = lines.are_data()
    is_blank = to_numpy(pc.binary_length(pc.ascii_trim_whitespace(lines.text))) == 0
    table = split(lines.select(is_data), WHITESPACE)
    counts, extra = np.divmod(np.diff(table.offsets) - header.leading, header.stride)
    if (wrong := (counts < 0) | (extra > 0)).any():
        place = table.lines.place(int(wrong.argmax()))
        raise InputError(f"{place}: a weight that the METIS header declares is missing. ", *ADVICE)
    degrees = np.full(len(lines), -1)
    degrees[is_data] = counts

    rows = np.repeat(np.arange(len(counts)), counts)
    places = header.stride * np.arange(len(rows)) + header.leading * (rows + 1)
    owners = Lines(lines.name, None, table.lines.numbers[rows])
    targets = to_positions(take(table.cells, places), owners, [header.nodes], *ADVICE)
    weights: Weights = no_weights(lines.name)
    if header.stride == 2:
        cells = take(table.cells, places + 1)
        weights = check_weights(to_floats(cells), cells, owners)
    return degrees[is_data | is_blank], targets.ravel(), weights
