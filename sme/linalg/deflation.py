"""Soft deflation: take the outlying eigenvalues of g(A) out of what the probes must sample.

For any orthonormal Q and any s in [0, 1], with S = I − Q(1 − s)Qᵀ,

    g(A)  = L·Rᵀ + g(A)·S             L = g(A)·Q·√(1 − s²)
    g(A)² = L·Lᵀ + (g(A)·S)(g(A)·S)ᵀ   R = Q·√((1 − s) / (1 + s))

Only the last terms are sampled. With Q the leading eigenvectors, s flattens the top of g's
spectrum, which is the part that no colouring can separate. Removing that part wholly would
instead spread the rest of each row over the whole graph.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sme.backends import Probes
from sme.core.arrays import FloatArray
from sme.linalg.subspace import Subspace

STANDING_OUT = 1.0  # log|g| must rise this far past the last Ritz value for deflation to pay
LEFT_ALONE = 0.25  # vectors that rise less than this have not converged, and would spoil locality
MAX_ROUNDS = 8


@dataclass(frozen=True)
class Deflation:
    """Orthonormal directions Q, and the share s of each that is left to the probes."""

    vectors: FloatArray
    kept: FloatArray

    @classmethod
    def converge(
        cls, subspace: Subspace, log_size: Callable[[FloatArray], FloatArray]
    ) -> "Deflation | None":
        """Improve the subspace until it holds all that stands out in log|g|, if anything does."""
        size, rank = subspace.vectors.shape
        needed_gain = np.log(3 * np.sqrt(size / rank))  # a random start's handicap, and a margin
        while True:
            beyond = np.linspace(subspace.values[-1], subspace.end, 1000)
            sizes = log_size(beyond)
            outliers = beyond[sizes > sizes[0] + STANDING_OUT]
            if not len(outliers):
                return None
            converged = subspace.rounds > 1 and subspace.log_gain(outliers[:1])[0] > needed_gain
            if converged or subspace.rounds >= MAX_ROUNDS:
                break
            subspace.improve()
        rises = log_size(subspace.values) - sizes[0]
        if rises.max() < STANDING_OUT:
            return None
        count = np.flatnonzero(rises > LEFT_ALONE)[-1] + 1
        return cls(subspace.vectors[:, :count], np.exp(np.minimum(LEFT_ALONE - rises[:count], 0)))

    @property
    def source(self) -> FloatArray:
        """The vectors whose image under g(A) is L."""
        return self._weighted(np.sqrt(1 - self.kept**2))

    @property
    def right(self) -> FloatArray:
        return self._weighted(self._right_weights)

    def overlaps(self, probes: Probes) -> FloatArray:
        """RᵀP, so that g(A)·S·P = g(A)·P − L·RᵀP.

        Subtracting after g is applied keeps the probes packed. The cancellation does no harm,
        because each row needs accuracy only relative to its whole norm.
        """
        entries = probes.to_sparse()
        rows = np.flatnonzero(np.diff(entries.indptr))
        return np.asarray((entries[rows].T @ self.vectors[rows] * self._right_weights).T)

    @property
    def _right_weights(self) -> FloatArray:
        return np.sqrt((1 - self.kept) / (1 + self.kept))

    def _weighted(self, weights: FloatArray) -> FloatArray:
        return np.asarray(self.vectors * weights.astype(self.vectors.dtype))
