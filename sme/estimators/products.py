"""Entries of f(A) as dot products of rows: a deflated part, and a remainder that is sampled."""

import functools

import numpy as np

from sme.backends import Block, Operator, Probes, Resident, spread_sum
from sme.core.arrays import BoolArray, FloatArray, IntArray
from sme.linalg.deflation import Deflation
from sme.linalg.expansion import Expansion

CHUNK_PAIRS = 1 << 14  # whose rows are gathered at a time


class RowProducts:
    """Both parts have a row for each function, and leave out the series' units.

    Where `squared` is set, the series is that of the function's square root.
    """

    def __init__(
        self,
        series: Expansion,
        squared: BoolArray,
        rows: IntArray,
        columns: IntArray,
        deflation: Deflation | None,
    ) -> None:
        self._series, self._squared, self._deflation = series, squared, deflation
        self._rows, self._columns = rows, columns
        self._left = Resident(functools.partial(_images, series, deflation))

    def deflated(self, operator: Operator) -> FloatArray:
        found = np.zeros((len(self._squared), len(self._rows)))
        if self._deflation:
            operator.progress.begin("deflating", self._series.num_terms * len(self._deflation.kept))
            for index, left in enumerate(map(operator.download, self._left.on(operator))):
                right = left if self._squared[index] else self._deflation.right
                found[index] = self._dots(left, right)
        return found

    def remainder(self, operator: Operator, probes: Probes) -> FloatArray:
        return spread_sum(self._remainder_here, operator, probes)

    def _remainder_here(self, operator: Operator, probes: Probes) -> FloatArray:
        """A diagonal is reduced on the device."""
        is_diagonal, left = np.array_equal(self._rows, self._columns), self._left.on(operator)
        found = np.zeros((len(self._squared), len(self._rows)))
        sums = [operator.row_sums() for _ in found]
        for part in probes.blocks(self._series.block_width(operator)):
            overlaps = self._deflation.overlaps(part) if self._deflation else None
            for index, block in enumerate(self._series.apply(operator, part)):
                minus = None if overlaps is None else (left[index], overlaps)
                if is_diagonal:
                    sums[index].add(block, None if self._squared[index] else part, minus)
                    continue
                rest = operator.download(block)
                if minus:
                    rest -= operator.download(minus[0]) @ minus[1].astype(rest.dtype)
                found[index] += self._dots(rest, rest if self._squared[index] else part.to_dense())
        return np.array([total.to_host()[self._rows] for total in sums]) if is_diagonal else found

    def _dots(self, left: FloatArray, right: FloatArray) -> FloatArray:
        """For each pair (i, j), row i of the left times row j of the right."""
        chunks = (
            slice(first, first + CHUNK_PAIRS) for first in range(0, len(self._rows), CHUNK_PAIRS)
        )
        return np.concatenate(
            [np.einsum("ij,ij->i", left[self._rows[c]], right[self._columns[c]]) for c in chunks]
        )


def _images(series: Expansion, deflation: Deflation | None, operator: Operator) -> list[Block]:
    return series.apply(operator, operator.upload(deflation.source)) if deflation else []
