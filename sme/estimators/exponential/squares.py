"""The squared norm of each row of G: a deflated part, and a remainder that is sampled."""

from sme.arrays import FloatArray
from sme.backends import Operator, Probes
from sme.estimators.deflation import Deflation
from sme.estimators.exponential.root import Root


class RowSquares:
    """Both parts are in the stored units of `Root.apply`."""

    def __init__(self, operator: Operator, root: Root, deflation: Deflation | None) -> None:
        self._operator, self._root, self._deflation = operator, root, deflation
        sums = operator.row_sums()
        if deflation:
            operator.progress.begin("deflating", root.num_terms * len(deflation.kept))
            self._left = root.apply(operator, operator.upload(deflation.source))
            sums.add(self._left)
        self.deflated = sums.to_host()

    def remainder(self, probes: Probes) -> FloatArray:
        """Unbiased for probes with E[PPᵀ] = I, and never negative."""
        sums = self._operator.row_sums()
        for block in probes.blocks(self._operator.block_width):
            minus = (self._left, self._deflation.overlaps(block)) if self._deflation else None
            sums.add(self._root.apply(self._operator, block), minus=minus)
        return sums.to_host()
