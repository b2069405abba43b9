"""Edges from Python's own collections: lists, arrays and data frames."""

from collections.abc import Hashable, Iterable, Mapping
from reprlib import repr as brief
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sme.errors import InputError
from sme.graphs.edges import Edges, name_edge
from sme.graphs.labels import Indices, Labels, number_integers, number_objects
from sme.graphs.weights import from_objects, no_weights


def from_pairs(origin: str, pairs: Any, weights: Any = None, known: Iterable[Any] = ()) -> Edges:
    """Read pairs of labels, or triples that end in a weight. `known` nodes come first."""
    if hasattr(pairs, "columns"):
        pairs, weights = _split_frame(origin, pairs, weights)
    try:
        if hasattr(pairs, "__array__") and len(np.shape(pairs)) > 1:
            nodes, indices = _number_array(origin, np.asarray(pairs))
        else:
            labels, listed = _split_rows(origin, pairs)
            nodes, indices = number_objects(labels, known)
            weights = listed if weights is None else weights
        if weights is not None:
            weights = _as_array(weights)
    except TypeError as error:
        raise InputError(
            f"{origin}: {error}. Give a list of pairs of hashable labels, and a list of weights."
        ) from None
    if nodes.dtype == object and any(map(_is_missing, nodes)):
        raise InputError(f"{origin}: a node is None or NaN. Name it, or drop its edges.")

    ends = indices.reshape(-1, 2)
    if weights is None:
        return Edges(origin, nodes, ends, no_weights(origin))
    if weights.shape != (len(ends),):
        raise InputError(
            f"{origin}: {len(ends):,} edges have weights of shape {weights.shape}. Give one each."
        )
    usable = from_objects(weights, lambda index: name_edge(origin, nodes, ends[index]))
    return Edges(origin, nodes, ends, usable)


def _split_frame(origin: str, frame: Any, weights: Any) -> tuple[NDArray[Any], Any]:
    """Take the columns source, target and weight; or else the first two."""
    columns = {str(name).casefold(): name for name in frame.columns}
    names = ["source", "target"] if {"source", "target"} <= set(columns) else list(columns)[:2]
    if len(names) < 2:
        raise InputError(f"{origin}: the data frame needs two columns of nodes.")
    if isinstance(weights, str) and weights.casefold() not in columns:
        raise InputError(f"{origin}: no column is named {weights!r}. Choose from {[*columns]}.")
    if weights is None and "weight" in columns:
        weights = "weight"
    if isinstance(weights, str):
        weights = frame[columns[weights.casefold()]]
    ends = [np.asarray(frame[columns[name]]) for name in names]
    # A common type would turn one column's integers into floats.
    return np.stack(ends, axis=1, dtype=None if ends[0].dtype == ends[1].dtype else object), weights


def _number_array(origin: str, pairs: NDArray[Any]) -> tuple[Labels, Indices]:
    if pairs.shape[1:] != (2,):
        raise InputError(
            f"{origin}: the array has shape {pairs.shape}, not (edges, 2). "
            "Transpose an edge_index, and pass a column of weights as weights=."
        )
    labels = pairs.ravel()
    return number_integers(labels) if labels.dtype.kind in "iu" else number_objects(labels.tolist())


def _split_rows(origin: str, rows: Iterable[Any]) -> tuple[list[Hashable], list[Any] | None]:
    """Separate labels from weights. If only some edges have a weight, the others have 1."""
    labels: list[Hashable] = []
    weights = []
    weighted = False
    for number, row in enumerate(rows, start=1):
        if isinstance(row, str | Mapping) or not hasattr(row, "__len__") or len(row) not in (2, 3):
            raise InputError(
                f"{origin}, edge {number}: {brief(row)} is not [u, v] or [u, v, weight]."
            )
        source, target, *rest = row
        labels += source, target
        weights.append(rest[0] if rest else 1)
        weighted = weighted or bool(rest)
    return labels, weights if weighted else None


def _as_array(values: Any) -> NDArray[Any]:
    return np.asarray(values) if hasattr(values, "__array__") else np.fromiter(values, dtype=object)


def _is_missing(label: object) -> bool:
    try:
        return label is None or bool(label != label)
    except TypeError:  # pandas.NA has no truth value
        return True
