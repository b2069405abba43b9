"""Matrix Market files, including those of Network Repository, whose headers break the standard.

`scipy.io.mmread` refuses those, and cannot keep a bad weight for later with its line.
"""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sme.errors import InputError
from sme.graphs.arrow import release_memory, to_numpy
from sme.graphs.edges import Edges
from sme.graphs.graph import Graph, build
from sme.graphs.labels import Indices, Labels
from sme.graphs.limits import check_size
from sme.graphs.matrices import count_nodes
from sme.graphs.options import GraphOptions
from sme.graphs.streams import Source
from sme.graphs.table import (
    INT64_DIGITS,
    WHITESPACE,
    Table,
    check_weights,
    join_weights,
    split,
    to_floats,
)
from sme.graphs.text import Lines, read_lines
from sme.graphs.weights import Unusable, Weights, no_weights

SIZE = re.compile(r"[%\s]*([0-9]{1,99})\s+([0-9]{1,99})\s+([0-9]{1,99})\s*")


def read(source: Source, options: GraphOptions) -> Graph:
    edges = _read_edges(source, options.encoding)
    release_memory()
    return build(edges, undirected=options.undirected)


def _read_edges(source: Source, encoding: str) -> Edges:
    name = source.name
    comments, text = read_lines(source, encoding)
    banner = next((line for line in map(str.lower, comments) if "matrixmarket" in line), "").split()
    if "array" in banner:
        raise InputError(
            f"{name}: the file is a dense Matrix Market array, which sme does not read. "
            "Write the matrix as a sparse one, in coordinate format."
        )
    (rows, columns, declared), text = _read_size(name, comments, text)
    size = count_nodes(name, rows, columns)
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
        ends.append(_positions(table, rows, columns)[stored])
        weights.append(values)
    if count < declared:
        raise InputError(
            f"{name}: the size line declares {declared:,} entries, but there are {count:,}. "
            "Get a complete copy, or correct the size line."
        )
    indices = np.concatenate(ends)
    indices[:, 1] += size - columns
    directed = rows == columns and "general" in banner
    return Edges(name, _labels(rows, columns), indices, join_weights(weights), directed)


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
            f'{first.place(0)}: expected the size line, "rows columns entries". '
            'Add it, or pass format="edgelist".'
        )
    return [*map(int, size.groups())], chain([first], text)


def _positions(table: Table, rows: int, columns: int) -> Indices:
    """Read the indices, which count from 1, as positions from 0."""
    cells = table.columns(0, 1)
    valid = to_numpy(pc.ascii_is_decimal(cells)) & (
        to_numpy(pc.binary_length(cells)) <= INT64_DIGITS
    )
    if valid.all():
        indices = to_numpy(cells.cast(pa.int64())).reshape(-1, 2)
        valid = ((indices >= 1) & (indices <= [rows, columns])).ravel()
    if not valid.all():
        index = int(valid.argmin())
        raise InputError(
            f"{table.lines.place(index // 2)}: the index {cells[index].as_py()[:40]!r} is not a "
            f"whole number from 1 to {(rows, columns)[index % 2]:,}. Correct it, or the size line."
        )
    return np.asarray(indices - 1, dtype=np.int32)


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
        reason = f"{name}: a {min(kinds)} matrix cannot give weights. Leave out weighted=True."
        return stored, Unusable(reason, has_numbers=True)
    weights = check_weights(values, cells, table.lines)
    return stored, weights if isinstance(weights, Unusable) else weights[stored]


def _labels(rows: int, columns: int) -> Labels:
    sides = {"": rows} if rows == columns else {"row:": rows, "column:": columns}
    names = (f"{side}{index + 1}" for side, count in sides.items() for index in range(count))
    return np.fromiter(names, dtype=object, count=sum(sides.values()))
