"""Chosen entries of f(A), for several functions at once, to an audited tolerance.

Where f has a smooth square root g, entry (i, j) is the dot product of rows i and j of g(A)·P,
and its noise is relative to the diagonal. Otherwise it is that of row i of f(A)·P with row j of
P, and its noise is relative to the norm of a row.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sme.backends import Probes
from sme.backends.session import Session
from sme.core.arrays import FloatArray, Function, IntArray, Interval, Matrix
from sme.errors import ToleranceError
from sme.estimators.audit import FIRST_SIZE, Audit
from sme.estimators.products import RowProducts
from sme.estimators.rounds import FEW_COLUMNS, SAFE_COLOURS, Rounds
from sme.linalg import chebyshev
from sme.linalg.deflation import Deflation
from sme.linalg.expansion import Expansion, expand, square_root
from sme.linalg.subspace import Subspace

SERIES_SHARE = 0.1  # of the tolerance, for the series and its rounding
SQUARES_ATOL = 1e-3  # the default atol over rtol, as a share of the median entry
PRODUCTS_ATOL = 0.1  # the same without squares, as a share of the mean entry
ZEROS_ATOL = 0.5  # the same where the entries vanish, as a share of the norm of a row
VANISHING = 1e-6  # entries this far below the norm of their row count as zeros


@dataclass(frozen=True)
class Entries:
    """95% of each function's values are within `errors · (|value| + atols / rtol)` of the truth."""

    values: FloatArray
    errors: FloatArray
    atols: FloatArray
    num_probes: int = 0


class EntryEstimator:
    def __init__(
        self,
        matrix: Matrix,
        functions: Sequence[Function],
        interval: Interval,
        pairs: IntArray,
        rtol: float,
        atol: float | None,
        session: Session,
    ) -> None:
        self._matrix, self._session, self._rtol, self._given_atol = matrix, session, rtol, atol
        self._rows, self._columns = _fewest_columns(pairs, matrix.shape[0])
        self._num_columns = int(np.count_nonzero(np.bincount(self._columns)))
        self._is_diagonal = np.array_equal(self._rows, self._columns)
        roots = [square_root(f, interval) for f in functions]
        self._squared = np.array([root is not None for root in roots])
        self._applied = [root or f for root, f in zip(roots, functions, strict=True)]
        self._load, self._rng = session.loader(matrix), np.random.default_rng(session.seed)
        self._audit = Audit(len(pairs), self._rng)
        self._series = expand(self._applied, interval, rtol / 20, self._try, session)
        self._operator = self._load(self._series.precision)

    def estimate(self) -> Entries:
        if (self._series_error > self._rtol / 2).any():
            raise ToleranceError(
                f"Rounding alone breaks rtol={self._rtol:g}: f is far larger somewhere in "
                "the spectrum's range than these entries. "
                "Give an atol, or use subgraph_centrality for exp."
            )
        rounds = Rounds(self._matrix, self._series.num_terms, self._rng, self._session)
        if self._num_columns > FEW_COLUMNS:
            pairs, operator = (self._rows, self._columns), self._operator
            products = RowProducts(self._series, self._squared, *pairs, self._deflation())
            deflated, colours = products.deflated(operator), SAFE_COLOURS
            while colours:
                rounds.add(colours, functools.partial(products.remainder, operator))
                values = self._units[:, None] * (deflated + rounds.mean)
                sample = self._audit.sample(rounds.num_probes)
                self._make_exact(sample, "auditing")
                truth = self._truth[:, sample]
                errors = np.abs(values[:, sample] - truth) / self._scale(truth)
                bounds = self._audit.bound(errors) + self._series_error
                if (bounds <= self._rtol).all():
                    values = np.where(np.isnan(self._truth), values, self._truth)
                    return Entries(values, bounds, self._atols, rounds.num_probes)
                colours = rounds.forecast(errors, self._rtol, self._num_columns) or 0
        self._make_exact(np.arange(len(self._rows)), "computing every entry")
        return Entries(self._truth, self._series_error, self._atols, rounds.num_probes)

    def _try(self, series: Expansion) -> FloatArray:
        """Compute a few entries exactly, and return the error that each series may have."""
        self._series, self._operator = series, self._load(series.precision)
        self._truth = np.full((len(self._applied), len(self._rows)), np.nan)
        sample = self._audit.sample(0)[:FIRST_SIZE]
        norms = self._make_exact(sample, "choosing the number of terms")
        sizes = np.abs(self._truth[:, sample])
        self._atols = np.full(len(sizes), self._given_atol or 0.0)
        if self._given_atol is None:
            self._atols = self._rtol * self._default_scales(sizes, np.median(norms, axis=1))
        # An error δ in the root moves an entry by about 2δ times the norm of the root's row.
        gains = np.where(self._squared[:, None], 2 * norms + series.errors[:, None], 1)
        sensitivity = (gains / self._scale(sizes)).max(axis=1)
        self._series_error = series.errors * sensitivity
        return np.asarray(SERIES_SHARE * self._rtol / sensitivity)

    def _default_scales(self, sizes: FloatArray, norms: FloatArray) -> FloatArray:
        """The size below which an entry need not be accurate relative to itself."""
        row_size = np.where(self._squared, norms**2, norms)
        if self._num_columns <= FEW_COLUMNS:  # without sampling, accuracy costs little
            return np.asarray(VANISHING * row_size)
        typical = np.where(
            self._squared & self._is_diagonal,
            SQUARES_ATOL * np.median(sizes, axis=1),
            PRODUCTS_ATOL * sizes.mean(axis=1),
        )
        return np.where(sizes.mean(axis=1) < VANISHING * row_size, ZEROS_ATOL * row_size, typical)

    def _scale(self, values: FloatArray) -> FloatArray:
        return np.asarray(np.maximum(np.abs(values) + self._atols[:, None] / self._rtol, 1e-300))

    def _make_exact(self, chosen: IntArray, phase: str) -> FloatArray:
        """Fill in the truth of these pairs from unit probes. Return the norms of their columns."""
        operator, series = self._operator, self._series
        chosen = chosen[np.isnan(self._truth[0, chosen])]
        nodes, column_of = np.unique(self._columns[chosen], return_inverse=True)
        norms, units = np.empty((len(series.units), len(nodes))), Probes.units(operator.size, nodes)
        operator.progress.begin(phase, series.num_terms * len(nodes))
        for probes in units.blocks(series.block_width(operator)):
            span = slice(probes.columns.start, probes.columns.stop)
            inside = (span.start <= column_of) & (column_of < span.stop)
            pairs, columns = chosen[inside], column_of[inside] - span.start
            signs: FloatArray = probes.to_sparse().sum(axis=0)[columns]
            for index, block in enumerate(series.apply(operator, probes)):
                squares = operator.column_squares(block)
                norms[index, span] = series.units[index] * np.sqrt(squares)
                if self._squared[index] and self._is_diagonal:
                    found = squares[columns]
                else:
                    image = (
                        series.apply_one(index, operator, block) if self._squared[index] else block
                    )
                    found = signs * operator.download(image)[self._rows[pairs], columns]
                self._truth[index, pairs] = self._units[index] * found
        return norms[:, column_of]

    def _deflation(self) -> Deflation | None:
        """The outlying eigenvectors."""
        operator, series = self._operator, self._series

        def log_size(points: FloatArray) -> FloatArray:
            sizes = np.abs(
                [chebyshev.evaluate(f, np.clip(points, *series.interval)) for f in self._applied]
            )
            return np.asarray(np.log(np.maximum(sizes / series.units[:, None], 1e-300)).min(axis=0))

        low, high = series.interval
        ends = (high, low) if np.diff(log_size(np.array(series.interval)))[0] >= 0 else (low, high)
        return Deflation.converge(Subspace(operator, *ends, self._session.seed), log_size)

    @property
    def _units(self) -> FloatArray:
        return np.asarray(self._series.units ** (1 + self._squared))


def _fewest_columns(pairs: IntArray, size: int) -> tuple[IntArray, IntArray]:
    """f(A) is symmetric, so each pair can take its more common node as its column."""
    counts = np.bincount(pairs.ravel(), minlength=size)
    rows, columns = np.where(counts[pairs[:, 0]] > counts[pairs[:, 1]], pairs.T[::-1], pairs.T)
    return rows, columns
