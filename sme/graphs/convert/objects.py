"""Graphs from other libraries' objects, recognised by their attributes so that none is imported."""

from os import PathLike
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, issparse

from sme.errors import InputError
from sme.graphs.convert.matrices import from_matrix
from sme.graphs.convert.pairs import collected
from sme.graphs.edges import Edges, name_edge
from sme.graphs.graph import Graph, as_asked, build
from sme.graphs.labels import label_array, number_objects
from sme.graphs.limits import check_size
from sme.graphs.options import GraphOptions
from sme.graphs.read.files import read_path
from sme.graphs.read.tables.words import named_ends
from sme.graphs.weights import Weights, from_objects, no_weights


class MatrixLike(Protocol):
    """A SciPy, NumPy or torch matrix."""

    @property
    def ndim(self) -> int: ...


class NetworkxLike(Protocol):
    def is_multigraph(self) -> bool: ...


class IgraphLike(Protocol):
    def get_edgelist(self) -> Any: ...


class FrameLike(Protocol):
    """A pandas or polars data frame, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


class PygLike(Protocol):
    @property
    def edge_index(self) -> Any: ...


GraphLike: TypeAlias = (
    Graph | str | PathLike[str] | MatrixLike | NetworkxLike | IgraphLike | FrameLike | PygLike
)


def as_graph(source: GraphLike, options: GraphOptions) -> Graph:
    """Convert whatever may stand for a graph."""
    if isinstance(source, Graph):
        return source
    if isinstance(source, str | PathLike):
        return read_path(source, options)
    return as_asked(_convert(collected(source), options), options)


def _convert(source: Any, options: GraphOptions) -> Graph:
    if hasattr(source, "iloc") and len(source) and _is_adjacency(source, options):
        return build(_from_adjacency_frame(source), form="matrix")
    converters = {
        "is_multigraph": _from_networkx,
        "get_edgelist": _from_igraph,
        "columns": _from_frame,
        "edge_index": from_pyg,
    }
    for attribute, convert in converters.items():
        if hasattr(source, attribute):
            return build(convert(source, options))
    return from_matrix("The matrix", as_array(source))


def as_array(source: Any) -> Any:
    if hasattr(source, "to_sparse_coo") and source.ndim == 2:
        tensor = source.detach().cpu().to_sparse_coo().coalesce()
        entries = _to_numpy(tensor.values().double()), tuple(_to_numpy(tensor.indices()))
        return coo_array(entries, shape=tuple(tensor.shape))
    # An array that is not square is far more often a list of edges than a bipartite graph.
    if issparse(source) or (isinstance(source, np.ndarray) and len(set(source.shape)) == 1):
        return source
    shape = f" of shape {tuple(source.shape)}" if hasattr(source, "shape") else ""
    raise InputError(
        f"This {type(source).__name__}{shape} is not a graph. Pass a path, a networkx or igraph "
        "graph, a data frame, a sparse or square matrix or a PyG Data; for a list or an array of "
        "edges, use Graph.from_edges."
    )


def _from_networkx(graph: Any, options: GraphOptions) -> Edges:
    origin = f"The {type(graph).__name__}"
    triples = list(graph.edges(data=options.weight or "weight", default=1))
    nodes, indices = number_objects((node for edge in triples for node in edge[:2]), known=graph)
    ends = indices.reshape(-1, 2)
    values = np.fromiter((edge[2] for edge in triples), dtype=object)
    weights = from_objects(values, lambda index: name_edge(origin, nodes, ends[index]))
    return Edges(origin, nodes, ends, weights, directed=graph.is_directed())


def _from_igraph(graph: Any, options: GraphOptions) -> Edges:
    origin, label = "The igraph graph", options.label or "name"
    nodes = np.arange(graph.vcount())
    if label in graph.vs.attributes():
        nodes = label_array(graph.vs[label])
    if len(set(nodes.tolist()) - {None}) < len(nodes):
        raise InputError(
            f'{origin}: each vertex needs its own {label!r}. Pass label="id" to use their numbers.'
        )
    ends = np.array(graph.get_edgelist(), dtype=np.int32).reshape(-1, 2)
    name = options.weight or "weight"
    weights: Weights = no_weights(origin, f"Set {name}, name another attribute")
    if name in graph.es.attributes():
        values = np.fromiter(graph.es[name], dtype=object)
        weights = from_objects(values, lambda index: name_edge(origin, nodes, ends[index]))
    return Edges(origin, nodes, ends, weights, directed=graph.is_directed())


def _from_frame(frame: Any, options: GraphOptions) -> Edges:
    from sme.graphs.convert.frames import from_frame

    return from_frame("The data frame", frame, options)


def _from_adjacency_frame(frame: Any) -> Edges:
    origin = "The data frame"
    if (
        len(frame) <= 3
        and frame.columns.name is None
        and [*map(str, frame.columns)] == [*"012"][: len(frame)]
    ):
        raise InputError(
            f"{origin} may list edges or be an adjacency matrix. "
            "Pass Graph.from_edges(frame) or frame.to_numpy()."
        )
    # read_csv makes numbers of the index, but leaves the same labels as text in the header.
    rows = frame.index.tolist()
    twins = {str(row): row for row in rows} | {row: row for row in rows}
    nodes, places = number_objects([*rows, *(twins.get(label, label) for label in frame.columns)])
    values, is_edge = frame.to_numpy(), frame.notna().to_numpy(copy=True)
    is_edge[is_edge] = values[is_edge] != 0
    ends = places[np.argwhere(is_edge) + np.array([0, len(rows)])]
    weights = from_objects(values[is_edge], lambda index: name_edge(origin, nodes, ends[index]))
    return Edges(origin, nodes, ends, weights, directed=True)


def _is_adjacency(frame: Any, options: GraphOptions) -> bool:
    columns = [*map(str, frame.columns)]
    if len(frame) == len(columns) and set(map(str, frame.index)) == set(columns):
        return frame.index.equals(frame.columns) or not (options.source or options.target)
    if options.source or options.target or named_ends(columns):
        return False
    # crosstab, pivot and unstack name both axes. Numbers may be on both by default.
    words = [column for column in columns if not column.isdecimal()]
    is_pivot = frame.index.name is not None and frame.columns.name is not None
    has_numbers = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    is_text = frame.index.dtype.kind == "O" and frame.index.nlevels == 1
    return has_numbers and (is_pivot or (is_text and bool(frame.index.isin(words).any())))


def from_pyg(data: Any, options: GraphOptions) -> Edges:
    origin = f"The {type(data).__name__}"
    if data.edge_index is None:
        raise InputError(f"{origin} has no edge_index. Set it, or pass the adjacency matrix.")
    ends, size = _to_numpy(data.edge_index).T, int(data.num_nodes or 0)
    check_size(origin, nodes=size)
    if ends.shape[1:] != (2,) or ends.dtype.kind not in "iu" or ((ends < 0) | (ends >= size)).any():
        raise InputError(f"{origin}: edge_index must be two rows of integers in range({size}).")
    nodes, ends = np.arange(size), ends.astype(np.int32)

    name = options.weight or "edge_weight"
    weights: Weights = no_weights(origin, f"Set {name}, name another attribute")
    if (tensor := getattr(data, name, None)) is not None:
        values = _to_numpy(tensor.double()).ravel()
        if len(values) != len(ends):
            raise InputError(f"{origin}: {name} must hold one number for each edge.")
        weights = from_objects(values, lambda index: name_edge(origin, nodes, ends[index]))
    return Edges(origin, nodes, ends, weights, directed=True)


def _to_numpy(tensor: Any) -> NDArray[Any]:
    return np.asarray(tensor.detach().cpu())
