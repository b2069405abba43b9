"""Parquet tables of edges."""

from collections.abc import Collection
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sme.errors import InputError
from sme.graphs.frames import choose_in_frame, from_columns
from sme.graphs.graph import Graph, build
from sme.graphs.input.streams import Source
from sme.graphs.limits import check_bytes, check_size
from sme.graphs.options import GraphOptions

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
        chosen = choose_in_frame(name, file.schema_arrow.names, options)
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
    return build(edges, undirected=options.undirected)


def _with_plain_labels(table: Any, ends: Collection[str]) -> Any:
    """Labels such as dates and bytes become text, which every output can hold."""
    for index, field in enumerate(table.schema):
        kind = getattr(field.type, "value_type", field.type)
        if field.name in ends and not (pa.types.is_integer(kind) or kind == pa.string()):
            is_coded = pa.types.is_dictionary(field.type)
            text = pa.dictionary(pa.int32(), pa.string()) if is_coded else pa.string()
            table = table.set_column(index, field.name, table[index].cast(text))
    return table
