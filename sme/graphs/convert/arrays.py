"""Graphs from a dense array, which may be a matrix, a stack of matrices or a list of edges."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sme.errors import Fix, InputError
from sme.graphs.convert.matrices import from_matrix
from sme.graphs.convert.pairs import from_pairs
from sme.graphs.convert.sides import build_list
from sme.graphs.graph import Graph
from sme.graphs.limits import MAX_STACKED
from sme.graphs.options import GraphOptions


def from_array(origin: str, array: NDArray[Any], options: GraphOptions) -> Graph | list[Graph]:
    match array.shape:
        case (rows, columns) if options.format == "edgelist" and (columns in (2, 3) or rows == 2):
            return _from_rows(origin, array if columns in (2, 3) else array.T, options)
        case (rows, columns) if rows == columns or options.bipartite or options.format == "matrix":
            return from_matrix(origin, array, bipartite=options.bipartite or rows != columns)
        case (count, rows, columns) if rows == columns and 0 < count <= MAX_STACKED:
            return _from_stack(origin, array, options)
        case (rows, columns, count) if rows == columns and 0 < count <= MAX_STACKED:
            return _from_stack(origin, np.moveaxis(array, 2, 0), options)  # as MATLAB stacks them
        case (rows, columns):
            may_list = (
                ", or ",
                Fix(format="edgelist"),
                " for edges, as Graph.from_edges takes them",
            )
            raise InputError(
                f"{origin}: an array of the shape {array.shape} is not square. Pass ",
                *(Fix(format="matrix"), " for a two-mode matrix"),
                *(may_list if columns in (2, 3) or rows == 2 else ()),
                ".",
            )
    raise InputError(
        f"{origin}: an array of the shape {array.shape} is neither a matrix nor a stack of up to "
        f"{MAX_STACKED:,} square ones. Pass one of those."
    )


def _from_stack(origin: str, stack: NDArray[Any], options: GraphOptions) -> list[Graph]:
    return [
        from_matrix(f"{origin}[{index}]", matrix, bipartite=options.bipartite)
        for index, matrix in enumerate(stack)
    ]


def _from_rows(origin: str, rows: NDArray[Any], options: GraphOptions) -> Graph:
    pairs = rows[:, :2]
    if pairs.dtype.kind == "f" and (np.abs(pairs) < 2**53).all() and not (pairs % 1).any():
        pairs = pairs.astype(np.int64)
    weights = rows[:, 2] if rows.shape[1] == 3 else None
    return build_list(from_pairs(origin, pairs, weights), options.bipartite)
