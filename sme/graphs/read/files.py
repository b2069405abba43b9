"""Read a graph from a file or a stream."""

import io
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

from sme.errors import InputError, LimitError
from sme.graphs.graph import Graph
from sme.graphs.options import Format, GraphOptions
from sme.graphs.read.catalogue import archive_kind, recognise, starts_like_metis
from sme.graphs.read.streams import Source, unpack

Graphs = TypeVar("Graphs", bound=Graph | list[Graph])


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
    sheet: str | None = None,
    comments: bool | None = None,
    bipartite: bool = False,
    node_table: Any = None,
) -> Graph | Any:
    """Read a graph file of any format in docs/formats.md, compressed or not.

    A stack of matrices gives a list of graphs.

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
        variable: The adjacency matrix in a MATLAB or .npz file of several.
        sheet: The sheet of a workbook of several.
        comments: Whether lines that start with # or % are comments, if that does not show.
        bipartite: Keep the nodes of the two columns, or of rows and columns, apart.
        node_table: A file or a data frame of nodes, with their `Id`, `Label` and other columns.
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
        sheet=sheet,
        comments=comments,
        bipartite=bipartite,
        node_table=node_table,
    )
    return read_path(path, options)


def read_path(path: str | PathLike[str], options: GraphOptions) -> Graph | list[Graph]:
    with open_path(path) as stream:
        return read_streams(stream, str(path), options)


def open_path(path: str | PathLike[str]) -> BinaryIO:
    try:
        return Path(path).expanduser().open("rb")
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"{path}: cannot open the file ({reason}). Check the path.") from None


def read_stream(stream: BinaryIO, name: str, options: GraphOptions) -> Graph:
    """Read a stream, which need not be seekable and stays open. Messages call it `name`."""
    return only(read_streams(stream, name, options))


def read_streams(stream: BinaryIO, name: str, options: GraphOptions) -> Graph | list[Graph]:
    """Read a stream that may also hold a stack of matrices."""
    with suppress(MemoryError):
        format, found = _read_source(opened(stream, name, "edge"), options)
        for graph in as_list(found):
            is_grid = format == "edgelist" and graph.notes.form == "matrix"
            graph.notes = replace(graph.notes, format="matrix" if is_grid else format)
        return as_asked(found, options)
    raise LimitError(f"{name}: the graph does not fit in memory. Use a part of it.")


def opened(stream: BinaryIO, name: str, subject: str) -> Source:
    """A stream's content, or that of the file of edges or of nodes in its archive."""
    source = unpack(stream, name)
    if kind := archive_kind(source):
        from sme.graphs.read.archives import open_member

        return open_member(source, subject, is_zip=kind == "zip")
    return source


def as_asked(found: Graphs, options: GraphOptions) -> Graphs:
    """Have graphs that were just read remember their direction, and join their node table."""
    for graph in as_list(found) if options.directed or options.undirected else ():
        graph.notes = replace(graph.notes, directed=options.directed)
    return with_node_table(found, options)


def with_node_table(found: Graphs, options: GraphOptions) -> Graphs:
    given, graphs = options.node_table, as_list(found)
    if given is None or all(graph.joined is given for graph in graphs):
        return found
    from sme.graphs.nodes import join
    from sme.graphs.read.nodes import read_node_table

    table = read_node_table(given, options.encoding)
    graphs = [join(graph, table) for graph in graphs]
    for graph in graphs:
        graph.joined = given
    return cast(Graphs, graphs if isinstance(found, list) else graphs[0])


def as_list(found: Graph | list[Graph]) -> list[Graph]:
    return found if isinstance(found, list) else [found]


def only(found: Graph | list[Graph]) -> Graph:
    first, *others = as_list(found)
    if others:
        raise InputError(
            f"{first.notes.origin} is the first of a stack of {len(others) + 1:,} matrices, and "
            "one graph is needed here. Give one at a time."
        )
    return first


def _read_source(source: Source, options: GraphOptions) -> tuple[Format, Graph | list[Graph]]:
    """Readers are imported on demand, so that a format loads only its own libraries."""
    found = recognise(source, options)
    if not options.format and found in ("edgelist", "mtx") and starts_like_metis(source, options):
        from sme.graphs.read.formats import metis

        content = source.read()
        if graph := metis.attempt(Source(io.BytesIO(content), source.name), options):
            return "metis", graph
        source = Source(io.BytesIO(content), source.name)
    home = "tables.reader" if found in ("edgelist", "matrix") else f"formats.{found}"
    return found, import_module(f"sme.graphs.read.{home}").read(source, options)
