"""Soft deflation: take the outlying eigenvalues of g(A) out of what the probes must sample.

For any orthonormal Q and any s in [0, 1], with S = I − Q(1 − s)Qᵀ,

    g(A)  = L·Rᵀ + g(A)·S             L = g(A)·Q·√(1 − s²)
    g(A)² = L·Lᵀ + (g(A)·S)(g(A)·S)ᵀ   R = Q·√((1 − s) / (1 + s))

Only the last terms are sampled. With Q the leading eigenvectors, s flattens the top of g's
spectrum, which is the part that no colouring can separate. Removing that part wholly would
instead spread the rest of each row over the whole graph.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sme.backends import Block, Operator, Probes, Resident
from sme.core.arrays import FloatArray
from sme.linalg.subspace import Subspace

OUTLIER_RISE = 1.0  # log|g| must rise this far past the last Ritz value for deflation to pay
CONVERGED_RISE = 0.25  # vectors that rise less have not converged, and would spoil locality
MAX_ROUNDS = 8


@dataclass(frozen=True)
class Deflation:
    """Orthonormal directions Q, and the share s of each that is left to the probes."""

    vectors: Resident[Block]
    kept: FloatArray

    @classmethod
    def converge(
        cls, subspace: Subspace, log_size: Callable[[FloatArray], FloatArray]
    ) -> "Deflation | None":
        """Improve the subspace until it holds all that stands out in log|g|, if anything does."""
        size, rank = subspace.operator.size, len(subspace.values)
        needed_gain = np.log(3 * np.sqrt(size / rank))  # a random start's handicap, and a margin
        while True:
            beyond = np.linspace(subspace.values[-1], subspace.end, 1000)
            sizes = log_size(beyond)
            outliers = beyond[sizes > sizes[0] + OUTLIER_RISE]
            if not len(outliers):
                return None
            converged = subspace.rounds > 1 and subspace.log_gain(outliers[:1])[0] > needed_gain
            if converged or subspace.rounds >= MAX_ROUNDS:
                break
            subspace.improve()
        rises = log_size(subspace.values) - sizes[0]
        if rises.max() < OUTLIER_RISE:
            return None
        count = np.flatnonzero(rises > CONVERGED_RISE)[-1] + 1
        kept = np.exp(np.minimum(CONVERGED_RISE - rises[:count], 0))
        return cls(_Vectors(subspace.operator, subspace.vectors), kept)

    def source(self, operator: Operator) -> Block:
        """The vectors whose image under g(A) is L."""
        return operator.mix(self.vectors.on(operator), np.diag(np.sqrt(1 - self.kept**2)))

    def right(self, operator: Operator) -> Block:
        return operator.mix(self.vectors.on(operator), np.diag(self._right_weights))

    def overlaps(self, operator: Operator, probes: Probes) -> FloatArray:
        """RᵀP, so that g(A)·S·P = g(A)·P − L·RᵀP.

        Subtracting after g is applied keeps the probes packed. The cancellation does no harm,
        because each row needs accuracy only relative to its whole norm.
        """
        products = operator.gram(self.vectors.on(operator), probes)
        return np.asarray(products[: len(self.kept)] * self._right_weights[:, None])

    @property
    def _right_weights(self) -> FloatArray:
        return np.sqrt((1 - self.kept) / (1 + self.kept))


class _Vectors(Resident[Block]):
    """A block that leaves its device only if another machine needs it."""

    def __init__(self, operator: Operator, block: Block) -> None:
        self._operator, self._block = operator, block

    def on(self, operator: Operator) -> Block:
        assert operator is self._operator
        return self._block

    def __reduce__(self) -> tuple[Any, ...]:
        return Resident, (functools.partial(_upload, self._operator.download(self._block)),)


def _upload(vectors: FloatArray, operator: Operator) -> Block:
    return operator.upload(vectors)
