"""The squared norm of each row of G: a deflated part, and a remainder that is sampled."""

import functools

from sme.backends import Block, Operator, Probes, Resident, spread_sum
from sme.core.arrays import FloatArray
from sme.estimators.exponential.root import Root
from sme.linalg.deflation import Deflation


class RowSquares:
    """Both parts are in the stored units of `Root.apply`."""

    def __init__(self, root: Root, deflation: Deflation | None = None) -> None:
        self._root, self._deflation = root, deflation
        self._left = Resident(functools.partial(_image, root, deflation)) if deflation else None

    def shorten(self, root: Root) -> None:
        """Sample the remainder with fewer terms from now on."""
        self._root = root

    def deflated(self, operator: Operator) -> FloatArray:
        sums = operator.row_sums()
        if self._left and self._deflation:
            operator.progress.begin("deflating", self._root.num_terms * len(self._deflation.kept))
            sums.add(self._left.on(operator))
        return sums.to_host()

    def remainder(self, operator: Operator, probes: Probes) -> FloatArray:
        """Unbiased for probes with E[PPᵀ] = I, and never negative."""
        return spread_sum(self.remainder_here, operator, probes)

    def remainder_here(self, operator: Operator, probes: Probes) -> FloatArray:
        sums, minus = operator.row_sums(), None
        for block in probes.blocks(operator.block_width):
            if self._left and self._deflation:
                minus = self._left.on(operator), self._deflation.overlaps(block)
            sums.add(self._root.apply(operator, block), minus=minus)
        return sums.to_host()


def _image(root: Root, deflation: Deflation, operator: Operator) -> Block:
    return root.apply(operator, operator.upload(deflation.source))
