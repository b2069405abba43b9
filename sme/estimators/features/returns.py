"""The chances that a random walk is back at its start, and mixes of them such as the heat kernel.

The chance after k steps is (D⁻¹A)ᵏ[i, i], which no scaling S·D⁻¹A·S⁻¹ changes. For a symmetric A,
one such scaling is symmetric too: N = D^−½·A·D^−½.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln, pdtrc, xlogy

from sme.backends.session import Session
from sme.core.arrays import FloatArray, Matrix
from sme.estimators.features.powers import Diagonals, PowerEstimator

POISSON_TAIL = 1e-7  # the walks left out of a heat kernel; it is off by twice that at most


def step_mixes(walk_length: int) -> FloatArray:
    """The chances after 1, 2, … steps, as they are."""
    return np.eye(walk_length, walk_length + 1, 1)


def heat_mixes(times: FloatArray) -> FloatArray:
    """exp(−t·(I − N)) is a walk whose number of steps has Poisson's distribution with mean t."""
    longest = float(times.max())
    steps = np.arange(int(longest + 7 * longest**0.5) + 12)  # far into the tail
    steps = steps[: np.count_nonzero(pdtrc(steps, longest) > POISSON_TAIL) + 1]
    return np.asarray(np.exp(xlogy(steps, times[:, None]) - times[:, None] - gammaln(steps + 1)))


def mixed_returns(
    adjacency: Matrix,
    kinds: Sequence[FloatArray],
    rtol: float,
    session: Session,
    directed: bool = False,
) -> Diagonals:
    """A column for each mix of each kind, from one walk. Each kind's columns meet `rtol`.

    A walk ends at a node that it cannot leave.
    """
    length = max(2, *(kind.shape[1] for kind in kinds))
    mixes = np.vstack([np.pad(kind, ((0, 0), (0, length - kind.shape[1]))) for kind in kinds])
    spans = [slice(*ends) for ends in pairwise(accumulate(map(len, kinds), initial=0))]
    estimator = PowerEstimator(mixes, spans, directed, rtol, session)
    values = np.empty((adjacency.shape[0], len(mixes)), np.float32)
    error, num_probes = 0.0, 0
    if len(values):
        for nodes, found in estimator.solve(_step_matrix(adjacency, directed)):
            values[nodes] = found.values
            error, num_probes = max(error, found.error), max(num_probes, found.num_probes)
    return Diagonals(values.clip(0, 1, out=values), error, num_probes)


def _step_matrix(adjacency: Matrix, directed: bool) -> Matrix:
    """N. A directed graph's is scaled by its counts of arcs, and keeps only the arcs on cycles."""
    counts = np.diff(adjacency.indptr)
    starts, lengths = adjacency.indptr[:-1][counts > 0], counts[counts > 0]
    # Each row is summed in units of its largest weight, since a degree may overflow.
    largest = np.maximum.reduceat(adjacency.data, starts)
    weights = adjacency.data / np.repeat(largest, lengths)
    degrees = np.add.reduceat(weights, starts)
    scales = np.ones(len(counts))
    scales[counts > 0] = np.sqrt(lengths) if directed else np.sqrt(largest) * np.sqrt(degrees)
    weights *= np.repeat(scales[counts > 0] / degrees, lengths)
    weights /= scales[adjacency.indices]
    matrix = csr_array((weights, adjacency.indices, adjacency.indptr), shape=adjacency.shape)
    if directed:
        matrix = matrix.copy()
        labels = connected_components(matrix, connection="strong")[1]
        matrix.data[np.repeat(labels, counts) != labels[matrix.indices]] = 0
        matrix.eliminate_zeros()
    return matrix
