"""Entries of f(A) with no sampling error, from a unit probe for each column."""

import math
from dataclasses import dataclass

import numpy as np

from sme import functions
from sme.backends import Operator, Probes, spread_sum
from sme.backends.session import Session
from sme.core.arrays import FloatArray, IntArray
from sme.estimators.products import Pairs
from sme.estimators.walks.limits import NEGLIGIBLE, check_underflow
from sme.estimators.walks.pieces import Piece
from sme.estimators.walks.totals import is_factoring_cheaper, walk_totals
from sme.linalg import costs
from sme.linalg.pattern.rows import row_sums
from sme.linalg.resolvent import by_factoring
from sme.linalg.taylor import TaylorSum, WalkFunction, log_tail

UNDERFLOW = math.log(np.finfo(float).smallest_subnormal)


@dataclass(frozen=True)
class Columns:
    """`pairs` are rows and columns of the piece."""

    piece: Piece
    pairs: Pairs
    session: Session
    floor: float  # a smaller entry need not be right relative to itself

    def logs(self, items: IntArray, tolerance: float) -> tuple[FloatArray, float]:
        """The logarithms, and their error. Different components share the probes."""
        piece, session = self.piece, self.session.unforced()
        rows, columns = (side[items] for side in self.pairs)
        nodes, places = np.unique(columns, return_inverse=True)
        firsts = np.cumsum(counts := piece.components.sizes[piece.labels]) - counts
        own_firsts = firsts[np.searchsorted(firsts, nodes, side="right") - 1]
        colours = np.full(piece.matrix.shape[0], -1, np.int32)
        colours[nodes] = np.arange(len(nodes)) - np.searchsorted(nodes, own_firsts)
        probes = Probes(0, np.arange(len(colours)), range(colours.max() + 1), colours)
        wanted, f = (rows, colours[nodes][places]), piece.f
        if isinstance(f, functions.resolvent) and is_factoring_cheaper(
            piece.matrix, f, piece.bound, piece.size, probes.num_columns
        ):
            return self._factored(f.alpha, probes, wanted)

        least = math.log(self.floor) if self.floor else UNDERFLOW
        sizes = float(row_sums(piece.matrix).max()), piece.matrix.nnz
        task = _Summing(
            piece.f,
            piece.bound,
            piece.growth,
            sizes,
            wanted,
            tolerance,
            least,
        )
        logs, roundings, underflows = spread_sum(
            task, session.load(piece.matrix, np.float64), probes
        )
        losses = underflows + piece.growth + math.log(len(colours)) / 2
        if losses.max() > NEGLIGIBLE:
            totals = walk_totals(piece.matrix, piece.f, 0.1, session).log_values
            check_underflow(np.maximum(logs, least), underflows + totals[rows], tolerance)
        return np.where(logs < UNDERFLOW, -np.inf, logs), tolerance + float(roundings.max())

    def _factored(self, alpha: float, probes: Probes, wanted: Pairs) -> tuple[FloatArray, float]:
        (rows, columns), found = wanted, np.empty(len(wanted[0]))
        for block in probes.blocks(costs.WIDEST):
            inside = np.flatnonzero(
                (block.columns.start <= columns) & (columns < block.columns.stop)
            )
            solved = by_factoring(self.piece.matrix, alpha, self.piece.bound, abs(block.to_dense()))
            found[inside] = solved.values[rows[inside], columns[inside] - block.columns.start]
        with np.errstate(divide="ignore"):
            return np.log(found), solved.error


@dataclass(frozen=True)
class _Summing:
    """Taylor's series on unit probes, until its tail is negligible next to each wanted entry."""

    f: WalkFunction
    bound: float
    log_largest: float
    sizes: tuple[float, int]  # the largest row sum, and the nonzeros
    places: Pairs  # rows, and columns of the probes
    tolerance: float
    log_floor: float

    def __call__(self, operator: Operator, probes: Probes) -> FloatArray:
        """The logarithm, the rounding and the underflow of each entry here, and else zeros."""
        (rows, columns), found = self.places, np.zeros((3, len(self.places[0])))
        for block in probes.blocks(operator.block_width):
            first, stop = block.columns.start, block.columns.stop
            inside = np.flatnonzero((first <= columns) & (columns < stop))
            series = TaylorSum(operator, self.f, block, *self.sizes)
            look, needed = 0, -math.inf
            while (tail := log_tail(self.f, self.bound, series.order)) > needed:
                # The entries only grow, so each look allows an earlier end.
                if series.order >= look and tail < self.log_largest + math.log(self.tolerance):
                    least = series.logs_at(rows[inside], columns[inside] - first).min()
                    needed = math.log(self.tolerance) + max(least, self.log_floor)
                    look = series.order + 2 + series.order // 8
                else:
                    series.advance()
            found[0, inside] = series.logs_at(rows[inside], columns[inside] - first)
            found[1:, inside] = [[series.rounding], [series.log_underflow]]
        return found
