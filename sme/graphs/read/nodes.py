"""Read a table of nodes, as Gephi writes it: a header, and then a row for each node."""

from collections.abc import Sequence
from os import PathLike
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sme.errors import InputError
from sme.graphs.arrow import Strings
from sme.graphs.convert.frames import column_values
from sme.graphs.convert.pairs import collected
from sme.graphs.labels import is_missing, label_array
from sme.graphs.nodes import KEYS, NodeTable
from sme.graphs.options import GraphOptions
from sme.graphs.read.catalogue import recognise
from sme.graphs.read.cells import matches, to_floats
from sme.graphs.read.files import open_path, opened
from sme.graphs.read.streams import Source
from sme.graphs.read.tables.headers import count_titles
from sme.graphs.read.tables.sample import width
from sme.graphs.read.tables.top import read_top
from sme.graphs.read.tables.words import NO_BREAK_SPACE, Row, plain, position

PLAIN = str, int, float, tuple, NoneType


def read_node_table(given: Any, encoding: str) -> NodeTable:
    """From a path, an open binary file, or a data frame."""
    if isinstance(given, str | PathLike):
        with open_path(given) as stream:
            return _from_file(opened(stream, str(given), "node"), encoding)
    if hasattr(given := collected(given), "columns"):
        return _from_frame("The node table", given)
    if not hasattr(given, "read"):
        raise InputError(
            f"This {type(given).__name__} is not a table of nodes. Pass a path or a data frame."
        )
    return _from_file(
        opened(given, str(getattr(given, "name", "The node table")), "node"), encoding
    )


def _from_file(source: Source, encoding: str) -> NodeTable:
    options = GraphOptions(encoding=encoding)
    match recognise(source, options):
        case "parquet":
            from sme.graphs.read.formats import parquet

            return _from_frame(source.name, parquet.read_whole(source))
        case "workbook":
            from sme.graphs.read.formats import workbook

            return _from_text(workbook.as_text(source, None, "node"), GraphOptions())
        case "edgelist":
            return _from_text(source, options)
    raise InputError(f"{source.name}: this is not a table of nodes. Save one as CSV.")


def _from_text(source: Source, options: GraphOptions) -> NodeTable:
    top, blocks = read_top(source, options)
    if not top.rows:
        raise InputError(f"{source.name}: the table of nodes is empty. Give a header and rows.")
    index = _find_header(top.rows)
    header, (number, _) = top.rows[index], top.lines[index]
    pieces: list[list[Strings]] = [[] for _ in header]
    for block in blocks:
        table = top.table(top.data(block.lines(), number + 1))
        table.check_width(1, len(header))
        for place, column in enumerate(pieces):
            column.append(table.columns(place))
    keys = {0, *(position(key, header) for key in KEYS)}  # labels stay text, as in an edge list
    columns = {}
    for place, (name, column) in enumerate(zip(header, pieces, strict=True)):
        values = _typed(pa.concat_arrays(column), place in keys)
        if name or not all(map(is_missing, values)):
            columns[name or f"column {place + 1}"] = values
    return NodeTable(source.name, columns)


def _find_header(rows: Sequence[Row]) -> int:
    """The row with `Id`, if only narrower ones are above it: further down, ID may be Idaho."""
    for index, row in enumerate(rows):
        if "id" in map(plain, row) and all(width(x) < width(row) for x in rows[:index]):
            return index
    return count_titles(rows)


def _typed(cells: Strings, is_text: bool) -> NDArray[Any]:
    """Numbers where all cells are, unless a 0 in front or their length shows them to be codes."""
    if not is_text and not matches(cells, r"0\d+|\d{16,}").any():
        numbers = to_floats(cells)
        missing = "" if np.isnan(numbers).all() else "|NA|NaN|nan"
        if np.array_equal(np.isnan(numbers), matches(cells, missing)):
            return numbers.astype(np.int64) if matches(cells, r"-?\d{1,15}").all() else numbers
    texts = cells.to_pylist()
    distinct = {text: text.replace(NO_BREAK_SPACE, " ") or None for text in texts}
    return np.array([distinct[text] for text in texts], dtype=object)


def _from_frame(origin: str, frame: Any) -> NodeTable:
    """A pandas index names the nodes, unless it only counts the rows of a frame that does."""
    if hasattr(frame, "iloc"):
        names = [*map(str, frame.columns)]
        is_counting = frame.index.name is None and frame.index.dtype.kind in "iu"
        if position("id", names) is None and not is_counting:
            frame = frame.rename_axis("Id").reset_index()
    names = list(getattr(frame, "column_names", frame.columns))
    if not names:
        raise InputError(f"{origin} has no columns. Give it one of ids.")
    return NodeTable(origin, {str(name): _plain(column_values(frame[name])) for name in names})


def _plain(column: NDArray[Any]) -> NDArray[Any]:
    """Numbers, or objects that JSON can hold."""
    if column.dtype.kind in "iuf":
        return np.array(column)
    values = (column.astype(str) if column.dtype.kind in "mM" else column).tolist()
    values = [None if is_missing(value) else value for value in values]
    if set(map(type, values)) in ({int, NoneType}, {float, NoneType}):
        return np.array(values, dtype=float)
    return label_array([x if isinstance(x, PLAIN) else str(x) for x in values])
