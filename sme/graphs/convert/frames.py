"""Graphs from tables in memory: a pandas or polars data frame, or an Arrow table."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sme.errors import InputError
from sme.graphs.arrow import to_numpy
from sme.graphs.convert.sides import build_list
from sme.graphs.edges import Edges, name_edge
from sme.graphs.graph import Graph
from sme.graphs.labels import (
    Indices,
    Labels,
    check_named,
    in_rising_order,
    number_integers,
    number_objects,
)
from sme.graphs.options import GraphOptions
from sme.graphs.read.tables.columns import Columns, choose_columns
from sme.graphs.read.tables.grids import Grid, find_grid, matrix_or_edges
from sme.graphs.read.tables.matrix import with_names
from sme.graphs.read.tables.sample import SAMPLE_ROWS, Sample, settle
from sme.graphs.read.tables.words import ROW_NUMBERS
from sme.graphs.sparse import canonical
from sme.graphs.weights import Weights, from_objects, no_weights

SAMPLE_CELLS = 20_000  # a wide table shows what it is in fewer rows


def from_frame(origin: str, frame: Any, options: GraphOptions) -> Graph:
    frame, names = _flat(frame)
    return from_table(origin, names, _top(frame, names), lambda _: frame, options)


def edges_of(origin: str, frame: Any, options: GraphOptions) -> Edges:
    """Read a frame that is known to list edges."""
    frame, names = _flat(frame)
    sample = _sample(origin, names, _top(frame, names))
    return _edges(origin, frame, names, choose_columns(sample, options))


def from_table(
    origin: str,
    names: Sequence[Any],
    top: Iterable[Any],
    load: Callable[[list[Any]], Any],
    options: GraphOptions,
) -> Graph:
    """`top` gives the start of each column, and `load` a frame with the named ones."""
    sample = _sample(origin, names, top)
    if grid := find_grid(origin, [sample.header, *sample.rows], options, has_header=True):
        return _matrix(origin, load([*names]), names, grid, options)
    columns = choose_columns(sample, options)
    frame = load([names[i] for i in dict.fromkeys(columns[:4]) if i is not None])
    edges = _edges(origin, frame, names, columns)
    return build_list(edges, options.bipartite, **columns.notes(sample))


def sample_size(columns: int) -> int:
    return int(np.clip(SAMPLE_CELLS // max(columns, 1), 8, SAMPLE_ROWS))


def column_values(column: Any) -> NDArray[Any]:
    if not isinstance(column, pa.ChunkedArray):
        return np.asarray(column)
    is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    if is_number and not column.null_count:
        return to_numpy(_as_arrow(column))
    values, codes = _encode(column)
    return values[codes]


def _flat(frame: Any) -> tuple[Any, list[Any]]:
    """The named levels of a pandas MultiIndex become its first columns."""
    levels = frame.index.names if hasattr(frame, "iloc") else []
    is_named = None not in levels or len(frame.columns) < 2
    if len(levels) > 1 and is_named and not frame.columns.isin(levels).any():
        frame = frame.reset_index()
    return frame, list(getattr(frame, "column_names", frame.columns))


def _top(frame: Any, names: list[Any]) -> Iterable[Any]:
    count = sample_size(len(names))
    if hasattr(frame, "iloc"):
        return (column for _, column in frame.head(count).items())
    return (frame[name][:count] for name in names)


def _sample(origin: str, names: Sequence[Any], top: Iterable[Any]) -> Sample:
    if not names:
        raise InputError(f"{origin} has no columns. Give it two of nodes.")
    header = ["" if name in ROW_NUMBERS else name for name in map(str, names)]
    rows = [[*row] for row in zip(*(map(_text, column) for column in top), strict=True)]
    return Sample(origin, header, rows)


def _text(value: object) -> str:
    """The start of a cell, as a CSV file would have it."""
    text = str(value)[:100]
    return {"nan": "", "None": "", "<NA>": "", "True": "1", "False": "0"}.get(text, text)


def _matrix(
    origin: str, frame: Any, names: Sequence[Any], grid: Grid, options: GraphOptions
) -> Graph:
    columns = [column_values(frame[name]) for name in names[grid.has_row_names :]]
    if len(frame) != len(columns) and not (grid.is_sure or options.bipartite):
        raise matrix_or_edges(origin)
    try:
        values = np.column_stack(columns).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{origin}: an entry is not a number ({error}). Correct it.") from None
    values[np.isnan(values)] = 0
    rows = [*map(str, column_values(frame[names[0]]))] if grid.has_row_names else None
    heads = [*map(str, names[grid.has_row_names :])]
    return with_names(origin, canonical(origin, values), rows, heads, options)


def _edges(origin: str, frame: Any, names: Sequence[Any], columns: Columns) -> Edges:
    if columns.source == columns.target:
        raise InputError(f"{origin} names its edges, but not their nodes. Add two such columns.")
    nodes, ends = _number(frame[names[columns.source]], frame[names[columns.target]])
    check_named(origin, nodes)
    nodes, ends = in_rising_order(nodes, ends)
    weights: Weights = no_weights(origin, "Name their column")
    if columns.weight is not None:
        values = column_values(frame[names[columns.weight]])
        weights = from_objects(values, lambda index: name_edge(origin, nodes, ends[index]))
    directed = None if columns.direction is None else _directed(frame[names[columns.direction]])
    edges = Edges(origin, nodes, ends, weights, directed)
    settle(columns.doubts, edges)
    return edges


def _directed(column: Any) -> NDArray[np.bool_] | None:
    kinds, codes = _encode(column)
    words = [str(kind).lower() for kind in kinds.tolist()]
    is_marked = "directed" in words or words == ["undirected"]
    return np.equal(words, "directed")[codes] if is_marked else None


def _number(sources: Any, targets: Any) -> tuple[Labels, Indices]:
    """Number both columns' labels in order of first appearance, row by row."""
    (left, left_codes), (right, right_codes) = _encode(sources), _encode(targets)
    if left.dtype == right.dtype != object:
        labels, shared = number_integers(np.concatenate([left, right]))
    else:
        labels, shared = number_objects([*left.tolist(), *right.tolist()])
    codes = np.column_stack([shared[left_codes], shared[len(left) :][right_codes]])
    used, indices = number_integers(codes.ravel())
    return labels[used], indices.reshape(-1, 2)


def _encode(column: Any) -> tuple[Labels, Indices]:
    """A column's distinct values, and the place of each row's value among them."""
    try:
        array = _as_arrow(column)
        if pa.types.is_integer(array.type) and not array.null_count:
            return number_integers(to_numpy(array))
        encoded = array.dictionary_encode()
    except (pa.ArrowException, OverflowError):  # tuples, or values of several types
        return number_objects(
            column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()
        )
    distinct, codes = encoded.dictionary.to_pylist(), encoded.indices.cast(pa.int32())
    if codes.null_count:
        distinct, codes = [*distinct, None], codes.fill_null(len(distinct))
    labels, places = number_objects(distinct)
    return labels, places[to_numpy(codes)]


def _as_arrow(column: Any) -> Any:
    if hasattr(column, "to_arrow"):
        column = column.to_arrow()
    elif not isinstance(column, pa.ChunkedArray):
        column = pa.array(column)
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
