"""Edges from Python's own collections: lists, arrays and data frames."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from reprlib import repr as brief
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sme.errors import InputError
from sme.graphs.edges import Edges, name_edge
from sme.graphs.labels import (
    Indices,
    Labels,
    check_named,
    in_rising_order,
    number_integers,
    number_objects,
)
from sme.graphs.options import GraphOptions
from sme.graphs.weights import from_objects, no_weights


def collected(source: Any) -> Any:
    """Run the query of a polars LazyFrame."""
    is_lazy = hasattr(type(source), "collect_schema") and hasattr(type(source), "collect")
    return source.collect() if is_lazy else source


def from_pairs(origin: str, pairs: Any, weights: Any = None, known: Collection[Any] = ()) -> Edges:
    """Read pairs of labels, or triples that end in a weight. `known` nodes come first."""
    if hasattr(pairs := collected(pairs), "columns"):
        from sme.graphs.convert.frames import edges_of

        column = weights if isinstance(weights, str) else None
        edges = edges_of(origin, pairs, GraphOptions(weight=column, format="edgelist"))
        return edges if weights is column else _with_weights(edges, weights)
    try:
        if hasattr(pairs, "__array__") and len(np.shape(pairs)) > 1:
            nodes, indices = _number_array(origin, np.asarray(pairs))
        else:
            listed: list[Any] = []
            nodes, indices = number_objects(_labels(origin, pairs, listed), known)
            weights = (listed or None) if weights is None else weights
    except TypeError as error:
        raise InputError(f"{origin}: {error}. Give a list of pairs of hashable labels.") from None
    check_named(origin, nodes)
    nodes, indices = (nodes, indices) if known else in_rising_order(nodes, indices)
    edges = Edges(origin, nodes, indices.reshape(-1, 2), no_weights(origin))
    return edges if weights is None else _with_weights(edges, weights)


def _with_weights(edges: Edges, weights: Any) -> Edges:
    origin, ends = edges.origin, edges.ends
    is_listed = isinstance(weights, Iterable) and not hasattr(weights, "__array__")
    values = np.fromiter(weights, dtype=object) if is_listed else np.asarray(weights)
    if values.shape != (len(ends),):
        raise InputError(
            f"{origin}: {len(ends):,} edges have weights of shape {values.shape}. Give one each."
        )
    usable = from_objects(values, lambda index: name_edge(origin, edges.nodes, ends[index]))
    return replace(edges, weights=usable)


def _number_array(origin: str, pairs: NDArray[Any]) -> tuple[Labels, Indices]:
    if pairs.shape[1:] != (2,):
        raise InputError(
            f"{origin}: the array has shape {pairs.shape}, not (edges, 2). "
            "Transpose an edge_index, and pass a column of weights as weights=."
        )
    labels = pairs.ravel()
    return number_integers(labels) if labels.dtype.kind in "iu" else number_objects(labels.tolist())


def _labels(origin: str, rows: Iterable[Any], weights: list[Any]) -> Iterator[Hashable]:
    """Yield the labels, and fill in `weights`. If only some edges have one, the others have 1."""
    for number, row in enumerate(rows, start=1):
        if isinstance(row, str | Mapping) or not hasattr(row, "__len__") or len(row) not in (2, 3):
            raise InputError(
                f"{origin}, edge {number}: {brief(row)} is not [u, v] or [u, v, weight]."
            )
        source, target, *rest = row
        yield source
        yield target
        if rest or weights:
            weights += [1] * (number - 1 - len(weights)) + (rest or [1])
