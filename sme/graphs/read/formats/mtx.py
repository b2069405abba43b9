"""Matrix Market files, including those of Network Repository, whose headers break the standard.

`scipy.io.mmread` refuses those, and cannot keep a bad weight for later with its line.
"""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from sme.errors import Fix, InputError
from sme.graphs.arrow import release_memory
from sme.graphs.convert.matrices import count_nodes
from sme.graphs.convert.sides import with_sides
from sme.graphs.edges import Edges, name_edge
from sme.graphs.graph import Graph, build
from sme.graphs.labels import Indices, Labels, counted_labels
from sme.graphs.limits import check_claim, check_size
from sme.graphs.options import GraphOptions
from sme.graphs.read.cells import (
    WHITESPACE,
    Table,
    check_weights,
    join_weights,
    split,
    to_floats,
    to_positions,
)
from sme.graphs.read.streams import Source
from sme.graphs.read.text import Lines, read_lines
from sme.graphs.weights import Unusable, Weights, from_objects, no_weights

SIZE = re.compile(r"[%\s]*([0-9]{1,99})\s+([0-9]{1,99})\s+([0-9]{1,99})\s*")
ADVICE = "Correct it, or the size line."


def read(source: Source, options: GraphOptions) -> Graph:
    graph = _read(source, options.encoding, options.bipartite)
    release_memory()
    return graph


def _read(source: Source, encoding: str, bipartite: bool) -> Graph:
    name = source.name
    comments, text = read_lines(source, encoding)
    banner = next((line for line in map(str.lower, comments) if "matrixmarket" in line), "").split()
    if "array" in banner:
        return build(_read_array(name, banner, text), form="matrix")
    (rows, columns, declared), text = _read_size(name, comments, text)
    apart = rows != columns or (bipartite and "general" in banner)
    size = count_nodes(name, rows, columns, apart)
    check_size(name, edges=declared)

    ends: list[Indices] = [np.empty((0, 2), dtype=np.int32)]
    weights: list[Weights] = []
    count = width = 0
    for lines in text:
        table = split(lines.select(lines.are_data()), WHITESPACE)
        if not len(table.lines):
            continue
        # The first entry says whether there are values, since banners are often wrong on that.
        width = width or int(np.clip(table.offsets[1], 2, 4))
        table.check_width(width, width)
        if (count := count + len(table.lines)) > declared:
            raise InputError(
                f"{table.lines.place(declared - count)}: there are more entries than the "
                f"{declared:,} declared. Correct the size line."
            )
        stored, values = _values(table, width, banner)
        ends.append(to_positions(table.columns(0, 1), table.lines, [rows, columns], ADVICE)[stored])
        weights.append(values)
    check_claim(name, size, entries=count, stored=source.stored)
    if count < declared:
        raise InputError(
            f"{name}: the size line declares {declared:,} entries, but there are {count:,}. "
            "Get a complete copy, or correct the size line."
        )
    indices = np.concatenate(ends)
    indices[:, 1] += size - columns
    directed = "general" in banner if banner and not apart else None
    edges = Edges(name, _labels(rows, columns, apart), indices, join_weights(weights), directed)
    graph = build(edges, form="coordinates")
    return with_sides(graph, rows) if bipartite and apart else graph


def _read_size(
    name: str, comments: list[str], text: Iterator[Lines]
) -> tuple[list[int], Iterator[Lines]]:
    """Return the rows, columns and entries, and the lines that follow."""
    if (first := next(text, None)) is None:
        if comments:
            raise InputError(f"{name}: the file ends before its size line. Get a complete copy.")
        return [0, 0, 0], text
    if size := SIZE.fullmatch(first.text[0].as_py()):
        first = first[1:]
    elif not (comments and (size := SIZE.fullmatch(comments[-1]))):
        raise InputError(
            f'{first.place(0)}: expected the size line, "rows columns entries". Add it, or pass ',
            Fix(format="edgelist"),
            ".",
        )
    return [*map(int, size.groups())], chain([first], text)


def _read_array(name: str, banner: list[str], text: Iterator[Lines]) -> Edges:
    """A dense matrix lists its columns in turn, and a symmetric one only from the diagonal down."""
    tables = [split(lines.select(lines.are_data()), WHITESPACE) for lines in text]
    values = np.concatenate([np.empty(0), *(to_floats(table.cells) for table in tables)])
    shape, values = values[:2], values[2:]
    is_whole = len(shape) == 2 and all(side >= 1 and side.is_integer() for side in shape.tolist())
    rows, columns = map(int, shape) if is_whole else (1, -1)
    symmetric = "symmetric" in banner and rows == columns
    if len(values) != (rows * (rows + 1) // 2 if symmetric else rows * columns):
        raise InputError(
            f'{name}: expected the line "rows columns" and a real number for each entry. '
            "Get a complete copy, or write the matrix in coordinate format."
        )
    stored, size = np.flatnonzero(values), count_nodes(name, rows, columns, rows != columns)
    places = np.flatnonzero(np.tri(rows, dtype=bool).T)[stored] if symmetric else stored
    ends = np.column_stack([places % rows, places // rows + size - columns])
    nodes = _labels(rows, columns, rows != columns)
    weights = from_objects(values[stored], lambda index: name_edge(name, nodes, ends[index]))
    return Edges(name, nodes, ends, weights, directed=rows == columns and not symmetric)


def _values(table: Table, width: int, banner: list[str]) -> tuple[Indices | slice, Weights]:
    """Return which entries are edges, as stored zeros are not, and their weights."""
    name = table.lines.name
    if width == 2:
        return slice(None), no_weights(name)
    cells = table.columns(2)
    values = to_floats(cells)
    is_edge = values != 0
    if width == 4 and "complex" in banner:
        is_edge |= to_floats(table.columns(3)) != 0
    stored = np.flatnonzero(is_edge)
    if kinds := {"complex", "skew-symmetric"}.intersection(banner):
        cause = f"{name}: a {min(kinds)} matrix cannot give weights"
        return stored, Unusable(cause, "Save it as a real, general one", has_numbers=True)
    weights = check_weights(values, cells, table.lines)
    return stored, weights if isinstance(weights, Unusable) else weights[stored]


def _labels(rows: int, columns: int, apart: bool) -> Labels:
    if not apart:
        return counted_labels(rows)
    return np.concatenate([counted_labels(rows, "row:"), counted_labels(columns, "column:")])
