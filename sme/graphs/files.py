"""Read a graph from a file or a stream."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from sme.errors import InputError, LimitError
from sme.graphs.formats import recognise
from sme.graphs.graph import Graph
from sme.graphs.options import Format, GraphOptions
from sme.graphs.streams import unpack


def read_graph(
    path: str | PathLike[str],
    format: Format | None = None,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    undirected: bool = False,
    encoding: str = "utf-8",
) -> Graph:
    """Read an edge list, a Matrix Market file, a SciPy .npz or JSON, compressed or not.

    Args:
        path: The file.
        format: The format, if the content does not show it.
        source: The column of each edge's first node: its name, or its number from "1".
        target: The column of its second node.
        weight: The column of its weight.
        undirected: Accept a directed file, and treat each arc as an edge.
        encoding: The encoding of a text file.
    """
    options = GraphOptions(
        format=format,
        source=source,
        target=target,
        weight=weight,
        undirected=undirected,
        encoding=encoding,
    )
    return read_path(path, options)


def read_path(path: str | PathLike[str], options: GraphOptions) -> Graph:
    try:
        stream = Path(path).expanduser().open("rb")
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"{path}: cannot open the file ({reason}). Check the path.") from None
    with stream:
        return read_stream(stream, str(path), options)


def read_stream(stream: BinaryIO, name: str, options: GraphOptions) -> Graph:
    """Read a stream, which need not be seekable and stays open. Messages call it `name`."""
    source = unpack(stream, name)
    # Imported on demand, since the text readers load pyarrow.
    reader = import_module(f"sme.graphs.{options.format or recognise(source)}")
    try:
        graph: Graph = reader.read(source, options)
    except MemoryError:
        raise LimitError(f"{name}: the graph does not fit in memory. Use a part of it.") from None
    return graph
