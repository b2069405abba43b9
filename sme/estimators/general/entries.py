"""Entries of f(A) where terms of both signs may cancel, for several functions at once.

An entry may then be 0, so its tolerance has a floor: a share of √(dᵢ·dⱼ), where d is the diagonal
of |f|(A). No entry is larger than that.
"""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sme.backends import Probes
from sme.core.arrays import BoolArray, FloatArray, IntArray
from sme.estimators.budget import EXACT_FLOOR, SAMPLED_FLOOR, Budget
from sme.estimators.engine import Estimate, Items, estimate_audited
from sme.estimators.general.problem import Entries, Problem
from sme.estimators.products import RowProducts, count_distinct, fewest_columns, row_squares
from sme.estimators.rounds import USUAL_COLOURS, noise_factor
from sme.linalg import chebyshev, costs
from sme.linalg.deflation import Deflation
from sme.linalg.expansion import Expander, Expansion
from sme.linalg.pattern.components import Components, places_in
from sme.linalg.subspace import Subspace

TINY = np.finfo(float).tiny


class _Solved(NamedTuple):
    """Some of the pairs. Each error is at most `rounding`, or is sampled to within `error`."""

    chosen: IntArray
    values: FloatArray
    floors: FloatArray
    rounding: FloatArray
    error: float = 0.0
    num_probes: int = 0


def signed_entries(problem: Problem, pairs: IntArray, only_dense: bool = False) -> Entries:
    components = Components(problem.matrix)
    connected = np.flatnonzero(np.equal(*components.labels[pairs.T]))

    def inside(nodes: IntArray) -> tuple[IntArray, IntArray]:
        """The numbers of the pairs among these nodes, and their places there."""
        places = places_in(nodes, len(components.order))[pairs[connected]]
        return connected[places[:, 0] >= 0], places[places[:, 0] >= 0]

    def dense(labels: IntArray) -> list[_Solved]:
        stacks = components.stacks(labels)
        return [_from_eigenpairs(problem, stack, *inside(nodes.ravel())) for nodes, stack in stacks]

    def series(labels: IntArray, expander: Expander) -> list[_Solved]:
        return [_from_series(problem, expander, *inside(components.nodes(labels)))]

    labels = components.holding(pairs[connected, 0])
    groups = (
        [dense(labels)] if only_dense else problem.by_route(components, labels, True, dense, series)
    )
    values, floors, rounding = np.zeros((3, len(problem.functions), len(pairs)))
    error, num_probes = 0.0, 0
    for part in (part for group in groups for part in group):
        values[:, part.chosen], floors[:, part.chosen], rounding[:, part.chosen] = part[1:4]
        error, num_probes = max(error, part.error), max(num_probes, part.num_probes)
    sizes = np.maximum(np.abs(values) + floors, TINY)
    problem.check_rounding(rounding, sizes)
    errors = np.maximum((rounding / sizes).max(axis=1, initial=0), error)
    return Entries(values, errors, problem.rtol * floors, num_probes)


def _floors(problem: Problem, scales: FloatArray, rounding: FloatArray, share: float) -> FloatArray:
    """This share of the scales, or up to that of sampled values where rounding needs more."""
    if problem.atol is not None:
        return np.full(scales.shape, problem.atol / problem.rtol)
    return np.asarray(np.clip(4 * rounding / problem.rtol, share * scales, SAMPLED_FLOOR * scales))


def _from_eigenpairs(
    problem: Problem, stack: FloatArray, chosen: IntArray, places: IntArray
) -> _Solved:
    (rows, columns), size = places.T, stack.shape[-1]
    values, scales, rounding = np.empty((3, len(problem.functions), len(chosen)))
    for index, function in enumerate(problem.matrix_functions(stack)):
        if np.array_equal(rows, columns):
            values[index] = function.diagonal().ravel()[rows]
        else:
            values[index] = function.dense().reshape(-1, size)[rows, columns % size]
        roots, errors = np.sqrt(function.row_scales().ravel()), function.row_errors().ravel()
        scales[index], rounding[index] = (
            roots[rows] * roots[columns],
            errors[rows] + errors[columns],
        )
    return _Solved(chosen, values, _floors(problem, scales, rounding, EXACT_FLOOR), rounding)


def _from_series(
    problem: Problem, expander: Expander, chosen: IntArray, places: IntArray
) -> _Solved:
    entries = SeriesEntries(problem, expander, places)
    estimate = Estimate(entries, Budget(problem.rtol), problem.session, expander.allowance)
    if entries.is_sampled:
        estimate_audited(estimate, USUAL_COLOURS)
    else:
        estimate.finish_exactly()
    values, floors, rounding = (
        entries.units * part for part in (estimate.values, entries.floors, entries.rounding)
    )
    problem.check_rounding(rounding, np.abs(values) + floors)  # while LAPACK can still take over
    error = estimate.error if estimate.rounds.num_probes else 0.0
    return _Solved(chosen, values, floors, rounding, error, estimate.rounds.num_probes)


class SeriesEntries:
    """The integrand, in `units`. Where f has a smooth square root, the series is of that."""

    def __init__(self, problem: Problem, expander: Expander, pairs: IntArray) -> None:
        self._problem, self._session, self.matrix = (
            problem,
            problem.session,
            expander.allowance.matrix,
        )
        self._allowance, self.shape = expander.allowance, (len(problem.functions), len(pairs))
        self._rows, self._columns = fewest_columns(pairs, self.matrix.shape[0])
        self._is_diagonal = np.array_equal(self._rows, self._columns)
        self.is_sampled = count_distinct(self._columns) > costs.FEW_COLUMNS
        roots = [expander.square_root(f) for f in problem.functions]
        self._squared = np.array([root is not None for root in roots])[:, None]
        self._applied = [root or f for root, f in zip(roots, problem.functions, strict=True)]
        # Without sampling, accuracy costs little.
        is_cheap = not self.is_sampled and all(map(expander.converges_quickly, self._applied))
        self._share = EXACT_FLOOR if is_cheap else SAMPLED_FLOOR
        self._series = expander.expand(self._applied, Budget(problem.rtol).series / 8, self._try)
        self.num_terms = self._series.num_terms
        self._operator = self._session.load(self.matrix, self._series.precision)
        self.exact_error = float((self.rounding / self._sizes).max()) if self.is_sampled else 0.0
        if self.is_sampled:
            problem.check_rounding(self.units * self.rounding, self.units * self._sizes, 0.5)

    def known(self) -> FloatArray:
        return self._at_pairs(self._products.deflated(self._operator).entries)

    def sample(self, probes: Probes) -> tuple[FloatArray, FloatArray]:
        squares, entries = self._products.remainder(self._operator, replace(probes, compact=False))
        norms = np.sqrt(squares)
        noise = norms[:, self._rows] * np.where(self._squared, norms[:, self._columns], 1)
        # A value that may be 0 must not be off by half of its rows' scale, and not of its floor.
        noise *= noise_factor(probes) * np.where(self._is_square, 1, SAMPLED_FLOOR)
        return self._at_pairs(entries), noise

    def exact(self, items: IntArray) -> FloatArray:
        operator, series = self._operator, self._series
        nodes, places = np.unique(self._columns[items], return_inverse=True)
        found = np.empty((self.shape[0], len(items)))
        for probes in Probes.units(operator.size, nodes).blocks(series.block_width(operator)):
            first, stop = probes.columns.start, probes.columns.stop
            inside = np.flatnonzero((first <= places) & (places < stop))
            rows, columns = self._rows[items[inside]], places[inside] - first
            signs: FloatArray = probes.to_sparse().sum(axis=0)[columns]
            for index, block in enumerate(series.apply(operator, probes)):
                if self._is_square[index]:
                    found[index, inside] = operator.column_squares(block)[columns]
                    continue
                image = series.apply_one(index, operator, block) if self._squared[index] else block
                found[index, inside] = signs * operator.pick(image, rows, columns)
        return found

    def columns(self, items: IntArray) -> int:
        return count_distinct(self._columns[items])

    def relative(self, errors: FloatArray, values: FloatArray, items: Items) -> FloatArray:
        return np.asarray(errors / np.maximum(np.abs(values) + self.floors[:, items], 1e-300))

    @property
    def _is_square(self) -> BoolArray:
        return np.asarray(self._squared & self._is_diagonal)

    def _try(self, series: Expansion) -> FloatArray:
        """Find the rows' scales, and return the error that each series may have.

        The squared norm of a row is dᵢ if the series is of a root, and otherwise at most dᵢ.
        """
        problem, operator = self._problem, self._session.load(self.matrix, series.precision)
        squares = row_squares(series, operator, self._session.seed, self._allowance)
        norms = np.sqrt(
            np.maximum(squares, (series.least / series.units)[:, None] ** (1 + self._squared))
        )
        first, second = norms[:, self._rows], norms[:, self._columns]
        self.units = series.units[:, None] ** (1 + self._squared)
        errors = (series.errors / series.units)[:, None]
        self.rounding = errors * np.where(self._squared, first + second + errors, 1)

        scales, shares = first * second, np.where(self._is_square, 0, self._share)
        wanted = np.where(self._is_square, 1, shares) * scales
        if problem.atol is None:
            self.floors = np.where(
                self._is_square, 0, _floors(problem, scales, self.rounding, self._share)
            )
        else:
            self.floors = np.broadcast_to(problem.atol / problem.rtol / self.units, scales.shape)
            wanted = np.where(self._is_square | (not problem.atol), wanted, 0) + self.floors
        self._sizes = np.maximum(np.maximum(wanted, self.floors), TINY)
        worst = (self.rounding / np.maximum(wanted, TINY)).max(axis=1)
        return np.asarray(series.errors * Budget(problem.rtol).series / worst)

    def _at_pairs(self, entries: FloatArray) -> FloatArray:
        return entries[:, self._rows] if self._is_diagonal else entries

    @functools.cached_property
    def _products(self) -> RowProducts:
        series = self._series

        def log_size(points: FloatArray) -> FloatArray:
            sizes = np.abs(chebyshev.evaluate_all(self._applied, np.clip(points, *series.interval)))
            return np.asarray(np.log(np.maximum(sizes / series.units[:, None], 1e-300)).min(axis=0))

        low, high = series.interval
        ends = (high, low) if np.diff(log_size(np.array(series.interval)))[0] >= 0 else (low, high)
        deflation = Deflation.converge(
            Subspace(self._operator, *ends, self._session.seed), log_size
        )
        pairs = None if self._is_diagonal else (self._rows, self._columns)
        return RowProducts(series, self._squared[:, 0].tolist(), pairs, deflation)
