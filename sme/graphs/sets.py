"""Many graphs at once."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from sme.core.arrays import Matrix
from sme.graphs.convert.objects import GraphLike, as_graphs
from sme.graphs.graph import Graph
from sme.graphs.limits import check_size
from sme.graphs.options import GraphOptions

Chosen = TypeVar("Chosen", bound=GraphOptions)
Result = TypeVar("Result")


def for_each(
    given: GraphLike | Sequence[GraphLike],
    options: Chosen,
    compute: Callable[[list[Graph], Chosen], list[Result]],
) -> Result | list[Result]:
    """One result for a graph, and a list of results for a list of graphs or a stack."""
    if isinstance(graphs := as_graphs(given, options), list):
        return compute(graphs, options) if graphs else []
    return compute([graphs], options)[0]


def side_by_side(matrices: list[Matrix]) -> Matrix:
    """The block-diagonal matrix. SciPy's `block_diag` takes ten times as long on small blocks."""
    if len(matrices) == 1:
        return matrices[0]
    sizes, counts = np.array([(matrix.shape[0], matrix.nnz) for matrix in matrices]).T
    check_size("The graphs together", nodes=sizes.sum(), edges=counts.sum() // 2)
    columns = np.concatenate([matrix.indices for matrix in matrices]) + np.repeat(
        np.cumsum(sizes) - sizes, counts
    )
    ends = np.concatenate([matrix.indptr[1:] for matrix in matrices]) + np.repeat(
        np.cumsum(counts) - counts, sizes
    )
    values = np.concatenate([matrix.data for matrix in matrices])
    return csr_array(
        (values, columns.astype(np.int32), np.append(0, ends).astype(np.int32)),
        shape=(sizes.sum(),) * 2,
    )
