"""Edges from the columns of a table: a pandas or polars data frame, or an Arrow table."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sme.errors import InputError
from sme.graphs.arrow import to_numpy
from sme.graphs.edges import Edges, name_edge
from sme.graphs.labels import Indices, Labels, check_named, number_integers, number_objects
from sme.graphs.options import GraphOptions
from sme.graphs.read.tables.columns import choose_columns, direction_column
from sme.graphs.read.tables.ends import ROW_NUMBERS, check_ends, without_row_numbers
from sme.graphs.read.tables.headers import SAMPLE_LINES
from sme.graphs.read.tables.lookalikes import is_matrix
from sme.graphs.read.tables.words import named_ends
from sme.graphs.weights import Weights, from_objects, no_weights


class Chosen(NamedTuple):
    """The names of a table's columns."""

    source: Any
    target: Any
    weight: Any | None
    direction: Any | None


def from_frame(origin: str, frame: Any, options: GraphOptions) -> Edges:
    levels = frame.index.names if hasattr(frame, "iloc") else []
    is_named = None not in levels or len(frame.columns) < 2
    if len(levels) > 1 and is_named and not frame.columns.isin(levels).any():
        frame = frame.reset_index()
    names = list(getattr(frame, "column_names", frame.columns))

    def sample() -> Iterable[Any]:
        if hasattr(frame, "iloc"):
            return (column for _, column in frame.head(SAMPLE_LINES).items())
        return (frame[name][:SAMPLE_LINES] for name in names)

    return from_columns(origin, frame, choose_in_frame(origin, names, sample, options))


def choose_in_frame(
    origin: str,
    names: Sequence[Any],
    sample: Callable[[], Iterable[Any]],
    options: GraphOptions,
    first: Sequence[Any] = (),
) -> Chosen:
    """`sample` gives the top of each column. The columns named in `first` are preferred."""
    header = list(map(str, names))
    usable = [column for column, name in enumerate(header) if name not in ROW_NUMBERS]
    usable.sort(key=lambda column: names[column] not in first)
    ends, weight = choose_columns(origin, header, usable, options)
    is_named = named_ends(header) is not None
    may_be_matrix = not is_named or header[-1][-1:].isdecimal()  # column_1, column_2, …
    if len(usable) > 2 and may_be_matrix and not (options.source or options.target):
        rows = [[*row] for row in zip(*(map(_text, column) for column in sample()), strict=True)]
        if rows and (is_matrix(rows) or is_matrix([header, *rows][:SAMPLE_LINES])):
            raise InputError(
                f"{origin} looks like an adjacency matrix without an index of its nodes. Pass it "
                "as an array, or name two columns of nodes with source= and target=."
            )
        if not is_named:
            usable = without_row_numbers(header, rows, [i for i in usable if i != weight])
            ends, weight = choose_columns(origin, header, usable, options)
            check_ends(origin, header, rows, ends, usable[2:])
    columns = *ends, weight, direction_column(header)
    return Chosen(*(None if column is None else names[column] for column in columns))


def _text(value: object) -> str:
    """The start of a cell, as a CSV file would have it."""
    text = str(value)[:100]
    return {"nan": "", "None": "", "<NA>": "", "True": "1", "False": "0"}.get(text, text)


def from_columns(origin: str, frame: Any, chosen: Chosen) -> Edges:
    nodes, ends = _number(frame[chosen.source], frame[chosen.target])
    check_named(origin, nodes)
    weights: Weights = no_weights(origin, "Name their column")
    if chosen.weight is not None:
        values = _values(frame[chosen.weight])
        weights = from_objects(values, lambda index: name_edge(origin, nodes, ends[index]))
    if chosen.direction is None:
        return Edges(origin, nodes, ends, weights)
    kinds, codes = _encode(frame[chosen.direction])
    arcs = np.array([str(kind).lower() == "directed" for kind in kinds.tolist()], dtype=bool)
    return Edges(origin, nodes, ends, weights, arcs[codes] if arcs.any() else None)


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


def _values(column: Any) -> NDArray[Any]:
    if not isinstance(column, pa.ChunkedArray):
        return np.asarray(column)
    is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    if is_number and not column.null_count:
        return to_numpy(_as_arrow(column))
    values, codes = _encode(column)
    return values[codes]


def _as_arrow(column: Any) -> Any:
    if hasattr(column, "to_arrow"):
        column = column.to_arrow()
    elif not isinstance(column, pa.ChunkedArray):
        column = pa.array(column)
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
