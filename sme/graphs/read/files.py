"""Read a graph from a file or a stream."""

import io
from collections.abc import Callable
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from sme.errors import InputError, LimitError
from sme.graphs.graph import Graph, as_asked
from sme.graphs.options import Format, GraphOptions
from sme.graphs.read.catalogue import archive_kind, recognise, starts_like_metis
from sme.graphs.read.streams import Source, unpack


def read_graph(
    path: str | PathLike[str],
    format: Format | None = None,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    undirected: bool = False,
    encoding: str = "utf-8",
    *,
    directed: bool = False,
    header: bool | None = None,
    label: str | None = None,
    variable: str | None = None,
) -> Graph:
    """Read a graph file of any format in docs/formats.md, compressed or not.

    Args:
        path: The file.
        format: The format, if the content does not show it.
        source: The column of each edge's first node: its name, or its number from "1".
        target: The column of its second node.
        weight: The column or attribute of its weight.
        undirected: Accept a directed file, and treat each arc as an edge.
        encoding: The encoding of a text file.
        directed: Take an edge list that is not marked as directed as arcs.
        header: Whether an edge list's first row is a header, if that does not show.
        label: The node attribute that names the nodes, or "id".
        variable: The adjacency matrix in a MATLAB file of several.
    """
    options = GraphOptions(
        format=format,
        source=source,
        target=target,
        weight=weight,
        encoding=encoding,
        directed=directed,
        undirected=undirected,
        header=header,
        label=label,
        variable=variable,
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
    try:
        return as_asked(_read_source(unpack(stream, name), options), options)
    except MemoryError:
        raise LimitError(f"{name}: the graph does not fit in memory. Use a part of it.") from None


def _read_source(source: Source, options: GraphOptions) -> Graph:
    """Readers are imported on demand, so that a format loads only its own libraries."""
    if kind := archive_kind(source):
        from sme.graphs.read.archives import open_member

        source = open_member(source, is_zip=kind == "zip")
    found = options.format or recognise(source, options.encoding)
    if not options.format and found in ("edgelist", "mtx") and starts_like_metis(source, options):
        from sme.graphs.read.formats import metis

        content = source.read()
        if graph := metis.attempt(Source(io.BytesIO(content), source.name), options):
            return graph
        source = Source(io.BytesIO(content), source.name)
    home = "tables.reader" if found == "edgelist" else f"formats.{found}"
    read: Callable[[Source, GraphOptions], Graph] = import_module(f"sme.graphs.read.{home}").read
    return read(source, options)
