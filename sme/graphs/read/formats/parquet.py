"""Parquet tables, which are read like data frames."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sme.errors import InputError
from sme.graphs.convert.frames import from_table, sample_size
from sme.graphs.graph import Graph
from sme.graphs.limits import check_bytes, check_size
from sme.graphs.options import GraphOptions
from sme.graphs.read.streams import Source
from sme.graphs.read.tables.edgelist import no_edges

ROW_BYTES = 16  # what a row costs once read, however well a run of equal rows is encoded


def read(source: Source, options: GraphOptions) -> Graph:
    with _opened(source) as (file, flat):
        if not file.metadata.num_rows:
            raise no_edges(source.name)
        names, nested = file.schema_arrow.names, {*file.schema_arrow.names} - {*flat}
        # pandas stores the levels of an index last, and they are likely the nodes.
        levels = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        names.sort(key=lambda name: name not in levels)
        batch = next(file.iter_batches(sample_size(len(names)), columns=flat))
        batch.validate(full=True)
        top = [[""] * len(batch) if name in nested else batch[name] for name in names]

        def load(needed: list[str]) -> Any:
            if nested.intersection(needed):
                raise InputError(f"{source.name}: {needed} must hold single values. Choose others.")
            table = file.read(needed)
            table.validate(full=True)
            return table if len(needed) > 4 else _with_plain_labels(table, needed[:2])

        return from_table(source.name, names, top, load, options)


def read_whole(source: Source) -> Any:
    with _opened(source) as (file, flat):
        table = file.read(flat)
        table.validate(full=True)
        return table


@contextmanager
def _opened(source: Source) -> Iterator[tuple[Any, list[str]]]:
    """The file, and its columns of single values."""
    name, content = source.name, source.read()  # the file's index is at its end
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        rows = sum(group.num_rows for group in groups)
        check_size(name, edges=rows)
        unpacked = max(ROW_BYTES * rows, sum(group.total_byte_size for group in groups))
        check_bytes(name, stored=len(content), unpacked=unpacked)
        flat = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        # As dictionaries, a long label on many rows is held once.
        yield pq.ParquetFile(pa.BufferReader(content), read_dictionary=flat), flat
    except (InputError, MemoryError):
        raise
    except (
        pa.ArrowException,
        OSError,
        ValueError,
        KeyError,
        OverflowError,
        StopIteration,
    ) as error:
        raise InputError(
            f"{name}: this is not a valid Parquet file ({str(error).strip()}). Get a new copy."
        ) from None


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
