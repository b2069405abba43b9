"""Small components, exactly and many at a time.

When each node of a component has a colour of its own, the squares have no sampling error.
Different components never mix, so they can share the colours and the launches.
"""

from collections.abc import Iterator

import numpy as np

from sme.backends import Probes
from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.estimators.exponential.request import Request
from sme.estimators.exponential.root import Factoring
from sme.estimators.exponential.squares import RowSquares

MAX_SIZE = 512
TOLERANCE = 1e-11
SIZE_CLASSES = (16, 64, 128, 256)  # a batch takes as many columns as its largest component
SHORT_REACH = 16  # up to this βλ₁ all series are about equally short
BATCH_ROWS = 1 << 16  # keeps a batch's blocks small, and its launches long


def batches(sizes: IntArray, reaches: FloatArray) -> Iterator[IntArray]:
    """Group the components that need about as many columns and terms."""
    reach_class = np.log2(np.maximum(reaches / SHORT_REACH, 1)).astype(int) // 2
    kinds = reach_class * (len(SIZE_CLASSES) + 1) + np.searchsorted(SIZE_CLASSES, sizes)
    for kind in np.unique(kinds):
        members = np.flatnonzero(kinds == kind)
        step = BATCH_ROWS // sizes[members].max()
        for first in range(0, len(members), step):
            yield members[first : first + step]


def exact_log_excess(
    matrix: Matrix, colours: IntArray, bound: float, request: Request
) -> tuple[FloatArray, float]:
    """The values of a batch and their error, given each node's place in its component."""
    operator = request.session.load(matrix, np.float64)
    factoring = Factoring(matrix, request.beta, bound)
    error = TOLERANCE + factoring.rounding(operator.precision)
    request.check_rounding(error)
    root = factoring.root(operator, TOLERANCE, count_triangles=False)
    probes = Probes(
        request.session.seed, np.arange(operator.size), range(colours.max() + 1), colours
    )
    operator.progress.begin("solving small components", root.num_terms * len(probes.columns))
    squares = RowSquares(root).remainder_here(operator, probes)
    return root.log_excess(root.log_row_squares(squares)), error
