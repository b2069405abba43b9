"""Entries of f(A) as dot products of rows: a deflated part, and a remainder that is sampled.

Where f = g², entry (i, j) is row i of g(A)·P times its row j, and the noise is relative to the
diagonal of f(A). Otherwise g is f, row j is that of P, and the noise is relative to a row's norm.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from sme.backends import Block, Operator, Probes, Resident, spread_sum
from sme.core.arrays import FloatArray, IntArray
from sme.linalg.costs import Allowance
from sme.linalg.deflation import Deflation
from sme.linalg.expansion import TRIAL_COLUMNS, Expansion

Pairs = tuple[IntArray, IntArray]


class Series(Protocol):
    """One or several functions g."""

    @property
    def num_terms(self) -> int: ...

    def block_width(self, operator: Operator) -> int: ...

    def apply(self, operator: Operator, source: Probes | Block) -> list[Block]: ...


class Dots(NamedTuple):
    """In stored numbers, with a row for each function."""

    squares: FloatArray  # of each row of g(A)
    entries: FloatArray  # for each pair


@dataclass(eq=False)
class RowProducts:
    """Without `pairs`, the entries are the diagonal."""

    series: Series
    squared: Sequence[bool]
    pairs: Pairs | None
    deflation: Deflation | None = None

    def __post_init__(self) -> None:
        self._left = Resident(functools.partial(_images, self.series, self.deflation))

    def deflated(self, operator: Operator) -> Dots:
        sums = _Sums(self, operator)
        if self.deflation:
            operator.progress.begin("deflating", self.series.num_terms * len(self.deflation.kept))
            right = None if all(self.squared) else self.deflation.right(operator)
            for index, left in enumerate(self._left.on(operator)):
                sums.add(index, left, right, None)
        return self._split(sums.to_host(), operator.size)

    def remainder(self, operator: Operator, probes: Probes, series: Series | None = None) -> Dots:
        """Unbiased. Another `series` may stand in, if it has the same stored units."""
        task = functools.partial(self._remainder_here, series or self.series)
        found = spread_sum(task, operator, probes)
        if probes.colours is None:  # each row then has a sign in every column
            found /= probes.num_columns
        return self._split(found, operator.size)

    def _remainder_here(self, series: Series, operator: Operator, probes: Probes) -> FloatArray:
        sums, lefts = _Sums(self, operator), self._left.on(operator)
        for part in probes.blocks(series.block_width(operator)):
            overlaps = self.deflation.overlaps(operator, part) if self.deflation else None
            for index, block in enumerate(series.apply(operator, part)):
                sums.add(index, block, part, None if overlaps is None else (lefts[index], overlaps))
        return sums.to_host()

    def _split(self, found: FloatArray, size: int) -> Dots:
        return Dots(found[:, :size], found[:, size:] if found.shape[1] > size else found)


class _Sums:
    """The squares, and then the entries unless those are the squares."""

    def __init__(self, products: RowProducts, operator: Operator) -> None:
        self._squared = products.squared
        has_entries = products.pairs is not None or not all(self._squared)
        kinds = [None, products.pairs][: 1 + has_entries]
        self._sums = [[operator.row_sums(pairs) for pairs in kinds] for _ in self._squared]

    def add(
        self,
        index: int,
        block: Block,
        right: Probes | Block | None,
        minus: tuple[Block, FloatArray] | None,
    ) -> None:
        factors = None, None if self._squared[index] else right
        for sums, times in zip(self._sums[index], factors, strict=False):
            sums.add(block, times, minus)

    def to_host(self) -> FloatArray:
        return np.block([[sums.to_host() for sums in row] for row in self._sums])


def row_squares(
    series: Expansion, operator: Operator, seed: int, allowance: Allowance
) -> FloatArray:
    """The squared norms of the rows of each g(A) over its unit, to within a small factor."""
    allowance.charge(series.num_terms, TRIAL_COLUMNS)
    operator.progress.begin("choosing the number of terms", series.num_terms * TRIAL_COLUMNS)
    # Columns that no estimate uses.
    probes = Probes(seed, np.arange(operator.size), range(1 << 29, (1 << 29) + TRIAL_COLUMNS))
    return RowProducts(series, [True] * len(series.units), None).remainder(operator, probes).squares


def fewest_columns(pairs: IntArray, size: int) -> Pairs:
    """f(A) is symmetric, so each pair can take its more common node as its column."""
    first, second = pairs.T
    counts = np.bincount(first, minlength=size) + np.bincount(second, minlength=size)
    is_swapped = counts[first] > counts[second]
    return np.where(is_swapped, second, first), np.where(is_swapped, first, second)


def count_distinct(nodes: IntArray) -> int:
    return int(np.count_nonzero(np.bincount(nodes)))


def _images(series: Series, deflation: Deflation | None, operator: Operator) -> list[Block]:
    return series.apply(operator, deflation.source(operator)) if deflation else []
