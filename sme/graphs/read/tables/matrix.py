"""Adjacency and two-mode matrices in text, with or without names."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, vstack

from sme.core.arrays import FloatArray, Matrix
from sme.errors import Fix, InputError
from sme.graphs.arrow import Strings, one_string, release_memory, take, to_numpy
from sme.graphs.convert.matrices import from_labelled, from_matrix
from sme.graphs.graph import Graph
from sme.graphs.labels import label_array
from sme.graphs.limits import check_size
from sme.graphs.options import GraphOptions
from sme.graphs.read.cells import to_floats
from sme.graphs.read.tables.edgelist import no_edges
from sme.graphs.read.tables.grids import FALSE, NO_ENTRY, TRUE, Grid, matrix_or_edges, same_names
from sme.graphs.read.tables.sample import counts
from sme.graphs.read.tables.top import Top
from sme.graphs.read.tables.words import NO_BREAK_SPACE, Row
from sme.graphs.read.text import Block, Lines
from sme.graphs.read.threads import in_order


def read(
    top: Top, blocks: Iterator[Block], first_line: int, grid: Grid, options: GraphOptions
) -> Graph:
    names: list[str] = []
    parts: list[Matrix] = []
    height = entries = 0
    is_sure = grid.is_sure or options.bipartite
    for own_names, part in in_order(partial(_read_block, top, first_line, grid), blocks):
        names += own_names
        parts.append(part)
        height, entries = height + part.shape[0], entries + part.nnz
        check_size(top.name, nodes=height, edges=entries // 2)
        if height > grid.width and not is_sure:
            break
    if not height:
        raise no_edges(top.name)
    if height != grid.width and not is_sure:
        rows = "more" if height > grid.width else f"{height:,}"
        raise matrix_or_edges(f"{top.name}, with {grid.width:,} columns and {rows} rows")
    matrix = vstack(parts, format="csr")
    del parts
    release_memory()
    return with_names(top.name, matrix, names or None, grid.columns, options)


def with_names(
    origin: str, matrix: Matrix, rows: Row | None, columns: Row | None, options: GraphOptions
) -> Graph:
    """The graph of a table of numbers, of which the rows, the columns or both may be named."""
    rows, columns = _spaced(rows), _spaced(columns)
    for names in filter(None, (rows, columns)):
        if len({*names} - {""}) < len(names):
            twice = next(name for i, name in enumerate(names) if not name or name in names[:i])
            fault = f"the name {twice!r} stands twice" if twice else "a name is missing"
            raise InputError(f"{origin}: {fault} in the matrix. Give each node its own.")
    if rows and _ends_in_totals(matrix):
        raise InputError(f"{origin}: the row {rows[-1]!r} holds the sums of the others. Remove it.")
    if columns and _ends_in_totals(matrix.T):
        raise InputError(f"{origin}: the column {columns[-1]!r} holds each row's sum. Remove it.")
    height, width = matrix.shape
    has_sides = options.bipartite or height != width
    if not (labels := rows or columns):
        return from_matrix(origin, matrix, bipartite=has_sides)
    if not has_sides and (not rows or not columns or same_names(rows, columns)):
        return from_matrix(origin, matrix, label_array(labels))
    rows, columns = rows or [*map(str, range(height))], columns or [*map(str, range(width))]
    if not has_sides and {*rows} != {*columns}:
        if options.format == "matrix":
            return from_matrix(origin, matrix, label_array(rows))
        raise InputError(
            f"{origin}: the matrix is square, but its rows and columns have different names, such "
            f"as {min({*rows} - {*columns})!r}. Pass ",
            *(Fix(format="matrix"), " if they are the same nodes in the same order, or "),
            *(Fix(bipartite=True), " if they are of two kinds."),
        )
    entries = matrix.tocoo()
    apart = options.bipartite or (has_sides and counts(rows) and counts(columns))
    places = np.column_stack(entries.coords)
    return from_labelled(origin, rows, columns, places, entries.data, bipartite=apart)


def _spaced(names: Row | None) -> Row | None:
    return names and [name.replace(NO_BREAK_SPACE, " ") for name in names]


def _ends_in_totals(matrix: Any) -> bool:
    is_last = np.arange(matrix.shape[0]) == matrix.shape[0] - 1
    totals, sums = matrix.T @ is_last.astype(float), matrix.T @ (1.0 - is_last)
    return len(is_last) > 2 and totals.max(initial=0) > 1 and np.allclose(totals, sums, 1e-3, 0)


def _read_block(top: Top, first_line: int, grid: Grid, block: Block) -> tuple[list[str], Matrix]:
    table = top.table(top.data(block.lines(), first_line))
    size = grid.width + grid.has_row_names
    table.check_width(size, size)
    names, cells = table.columns(0).to_pylist() if grid.has_row_names else [], table.cells
    if len(cells) != len(table.lines) * grid.width:
        cells = take(
            cells, (table.offsets[:-1, None] + np.arange(grid.has_row_names, size)).ravel()
        )
    values = _numbers(cells, table.lines, grid.width)
    stored = np.flatnonzero(values != 0).astype(np.int32)
    starts = np.searchsorted(stored, np.arange(len(table.lines) + 1) * grid.width).astype(np.int32)
    shape = len(table.lines), grid.width
    return names, csr_array((values[stored], stored % np.int32(grid.width), starts), shape=shape)


def _numbers(cells: Strings, lines: Lines, width: int) -> FloatArray:
    try:
        values = to_numpy(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        for words, number in (NO_ENTRY + FALSE, b"0"), (TRUE, b"1"):
            known = pa.concat_arrays([one_string(word.encode()) for word in words])
            cells = pc.if_else(pc.is_in(cells, known), one_string(number)[0], cells)
        values = to_floats(cells)
        if (wrong := np.isnan(values)).any():
            raise InputError(
                f"{lines.place(int(wrong.argmax()) // width)}: the entry "
                f"{cells[int(wrong.argmax())].as_py()[:40]!r} is not a plain number. Correct it, "
                "or if the table lists edges, name their columns with ",
                *(Fix(source=..., target=...), "."),
            ) from None
    return np.where(np.isnan(values), 0, values) if np.isnan(values).any() else values
