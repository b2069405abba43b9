"""Parquet tables of edges."""

from collections.abc import Collection
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sme.errors import InputError
from sme.graphs.convert.frames import Chosen, choose_in_frame, from_columns
from sme.graphs.graph import Graph, build
from sme.graphs.limits import check_bytes, check_size
from sme.graphs.options import GraphOptions
from sme.graphs.read.streams import Source
from sme.graphs.read.tables.headers import SAMPLE_LINES

ROW_BYTES = 16  # what a row costs once read, however well a run of equal rows is encoded


def read(source: Source, options: GraphOptions) -> Graph:
    name, content = source.name, source.read()  # the file's index is at its end
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        rows = sum(group.num_rows for group in groups)
        check_size(name, edges=rows)
        unpacked = max(ROW_BYTES * rows, sum(group.total_byte_size for group in groups))
        check_bytes(name, stored=len(content), unpacked=unpacked)
        chosen = _choose(name, content, file.schema_arrow, options)
        needed = list(dict.fromkeys(column for column in chosen if column is not None))
        if any(pa.types.is_nested(file.schema_arrow.field(column).type) for column in needed):
            raise InputError(f"{name}: {needed} must hold single values. Choose other columns.")
        # As dictionaries, a long label on many rows is held once.
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=needed).read(needed)
        table.validate(full=True)
        edges = from_columns(name, _with_plain_labels(table, chosen[:2]), chosen)
    except (InputError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        raise InputError(
            f"{name}: this is not a valid Parquet file ({str(error).strip()}). Get a new copy."
        ) from None
    return build(edges)


def _choose(name: str, content: bytes, schema: Any, options: GraphOptions) -> Chosen:
    def sample() -> Any:
        flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
        file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=flat)
        if (batch := next(file.iter_batches(SAMPLE_LINES, columns=flat), None)) is None:
            return []
        batch.validate(full=True)
        return [batch[x] if x in flat else ["nested"] * len(batch) for x in schema.names]

    # pandas stores the levels of an index last, and two of them are likely the nodes.
    match schema.pandas_metadata:
        case {"index_columns": [_, _, *_] as levels}:
            return choose_in_frame(name, schema.names, sample, options, first=levels)
    return choose_in_frame(name, schema.names, sample, options)


def _with_plain_labels(table: Any, ends: Collection[str]) -> Any:
    """Labels such as dates and bytes become text, which every output can hold."""
    # Beside floats, integers do too, so that 2 and 2.0 stay one node.
    has_floats = any(pa.types.is_floating(table[end].type) for end in ends)
    for index, field in enumerate(table.schema):
        kind = getattr(field.type, "value_type", field.type)
        is_plain = kind == pa.string() or (pa.types.is_integer(kind) and not has_floats)
        if field.name in ends and not is_plain:
            is_coded = pa.types.is_dictionary(field.type)
            text = pa.dictionary(pa.int32(), pa.string()) if is_coded else pa.string()
            table = table.set_column(index, field.name, table[index].cast(text))
    return table
