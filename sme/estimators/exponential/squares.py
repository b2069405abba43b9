"""Estimate the squared norm of each row of G from coloured probes, with soft deflation.

For any orthonormal Q and any s in [0, 1],

    ‖row i of G‖² = Σₖ (1 − sₖ²)·(GQ)[i, k]² + ‖row i of G(I − Q(1 − s)Qᵀ)‖².

Only the last term, the remainder, is sampled. With Q the leading eigenvectors, s flattens the
top of G's spectrum, which is the part that no colouring can separate. Removing that part wholly
would instead spread the rest of each row over the whole graph.
"""

from dataclasses import dataclass

import numpy as np

from sme.arrays import FloatArray, Matrix
from sme.backends import Block, Operator, Probes
from sme.estimators.exponential.root import Root
from sme.estimators.subspace import Subspace

STANDING_OUT = 2.0  # β times the lead over the last Ritz value from which deflation pays
MAX_ROUNDS = 8
COLOUR_POWER = 1.5  # the variance falls about as the number of colours to this power


@dataclass(frozen=True)
class Deflation:
    """Orthonormal directions Q, and the share s of each that stays in the remainder."""

    vectors: FloatArray
    kept: FloatArray

    @classmethod
    def converge(cls, subspace: Subspace, beta: float, bound: float) -> "Deflation | None":
        """Improve the subspace until it holds every eigenvector that stands out, if any does."""
        size, rank = subspace.vectors.shape
        needed_gain = np.log(3 * np.sqrt(size / rank))  # a random start's handicap, and a margin
        while (threshold := subspace.values[-1] + STANDING_OUT / beta) < bound:
            converged = subspace.rounds > 1 and subspace.log_gain(threshold)[0] > needed_gain
            if converged or subspace.rounds >= MAX_ROUNDS:
                break
            subspace.improve()
        if subspace.values[0] < threshold or subspace.rounds == 1:
            return None
        level = subspace.values[-1] + STANDING_OUT / beta / 4
        count = np.count_nonzero(subspace.values > level)
        return cls(
            subspace.vectors[:, :count], np.exp(beta * (level - subspace.values[:count]) / 2)
        )


class RowSquares:
    """The running estimate. Each call of `sample` adds an independent round."""

    def __init__(
        self, matrix: Matrix, operator: Operator, root: Root, deflation: Deflation | None, seed: int
    ) -> None:
        self._matrix, self._operator, self._root, self._seed = matrix, operator, root, seed
        self._deflation = deflation
        self._rounds: list[int] = []
        self._weighted_sum = np.zeros(operator.size)
        self._image: Block | None = None
        deflated = operator.row_sums()
        if deflation:
            operator.progress.begin("deflating", root.num_terms * len(deflation.kept))
            weights = np.sqrt(1 - deflation.kept**2).astype(deflation.vectors.dtype)
            self._image = root.apply(operator, operator.upload(deflation.vectors * weights))
            deflated.add(self._image)
        self._deflated = deflated.to_host()

    @property
    def num_probes(self) -> int:
        return sum(self._rounds)

    @property
    def log_remainder(self) -> FloatArray:
        return self._root.log_row_squares(self._remainder)

    @property
    def log_total(self) -> FloatArray:
        return self._root.log_row_squares(self._deflated + self._remainder)

    def sample(self, num_colours: int, rng: np.random.Generator) -> None:
        from sme.estimators.colouring import colour

        operator, first = self._operator, self.num_probes
        colours = first + colour(
            self._matrix, num_colours, self._root.num_terms, rng, operator.progress
        )
        probes = Probes(
            self._seed, np.arange(operator.size), range(first, first + num_colours), colours
        )
        operator.progress.begin(
            f"sampling {num_colours:,} probes", self._root.num_terms * num_colours
        )
        sums = operator.row_sums()
        for block in probes.blocks(operator.block_width):
            sums.add(self._root.apply(operator, block), minus=self._deflated_part(block))
        self._weighted_sum += num_colours**COLOUR_POWER * sums.to_host()
        self._rounds.append(num_colours)

    @property
    def _remainder(self) -> FloatArray:
        return np.asarray(self._weighted_sum / np.sum(np.power(self._rounds, COLOUR_POWER)))

    def _deflated_part(self, probes: Probes) -> tuple[Block, FloatArray] | None:
        """GQ(1 − s)QᵀP, as a product with the block GQ√(1 − s²) that the device holds.

        Subtracting it after G is applied keeps the probes packed. The cancellation does no
        harm, because each row needs accuracy only relative to its whole norm.
        """
        if self._deflation is None or self._image is None:
            return None
        kept, entries = self._deflation.kept, probes.to_sparse()
        rows = np.flatnonzero(np.diff(entries.indptr))
        overlaps = entries[rows].T @ self._deflation.vectors[rows]
        return self._image, (overlaps * np.sqrt((1 - kept) / (1 + kept))).T
