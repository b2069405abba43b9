"""Estimate one large connected component to the tolerance, and audit the result."""

import functools
import math

import numpy as np

from sme.core.arrays import FloatArray, IntArray, Matrix, Precision
from sme.estimators.audit import Audit
from sme.estimators.exponential.request import Request
from sme.estimators.exponential.root import Factoring, Root, log_expm1
from sme.estimators.exponential.squares import RowSquares
from sme.estimators.rounds import FEW_COLUMNS, SAFE_COLOURS, Rounds
from sme.linalg.deflation import Deflation
from sme.linalg.perron import dominated_log_values
from sme.linalg.subspace import Subspace

PILOT_COLOURS = 32  # enough to see whether the remainder matters at all
SERIES_SHARE = 0.2  # of rtol, once noise has failed an audit: later audits see the series too
# Beside a dominant eigenvector, deflation and the pilot usually settle the rest for less than so
# many unit probes. That is worth trying where the graph is large.
FEW_LEFT, MANY_DOMINATED = 128, 20_000
OUTLIER_MARGIN = 3  # how far any node's error may lie above the worst that was seen
FLOAT32_WEIGHTS = 1e-20  # a smaller weight, next to the largest, may underflow in a product
PERRON_ROUNDS = 3  # of subspace iteration, before λ₂ is known well enough
PERRON_REACH = 20  # β(λ₁ − λ₂) must exceed this for the leading term to decide any value


class Component:
    """Holds `log_excess` and its audited `error`, and makes chosen nodes exact on request."""

    def __init__(self, matrix: Matrix, bound: float, request: Request) -> None:
        self._matrix, self._bound, self._request = matrix, bound, request
        self._factoring = Factoring(matrix, request.beta, bound)
        self._tolerance = request.exact / 10
        self._operator = request.session.loader(matrix)
        self._sampling = self._precision_for(request.rtol / 4)
        self._checking = self._precision_for(request.exact * 0.8)
        request.check_rounding(self._noise(self._sampling))
        size = matrix.shape[0]
        self._truth = np.full(size, np.nan)  # the log excess, where it is known exactly
        self._estimate = np.full(size, np.nan)
        self._uncertainty = np.zeros(size)  # what no estimate's relative error should exceed
        self._truth_error = 0.0
        self.num_probes = self.num_dominated = 0
        self.error = self._solve()

    @property
    def log_excess(self) -> FloatArray:
        return np.where(np.isnan(self._truth), self._estimate, self._truth)

    @property
    def margin(self) -> FloatArray:
        """A generous bound on each node's relative error; 0 where its value counts as exact."""
        unsettled = np.isnan(self._truth) & (self._uncertainty > self._request.exact)
        worst = self._worst_error if unsettled.any() else 0  # which would build the series
        return np.where(unsettled, np.minimum(self._uncertainty, worst), 0)

    def make_exact(self, nodes: IntArray, phase: str = "refining the top") -> None:
        nodes = nodes[np.isnan(self._truth[nodes])]
        if len(nodes):
            self._truth[nodes] = self._unit_probes(nodes, self._checking, phase)
            self._truth_error = self._noise(self._checking)

    def _solve(self) -> float:
        """Fill in the values, and return the error that 95% of them stay within."""
        beta, bound, seed = self._request.beta, self._bound, self._request.session.seed
        if len(self._unknown) > FEW_COLUMNS or beta * bound > PERRON_REACH:
            subspace = Subspace(self._operator(self._sampling), bound, -bound, seed)
            self._take_dominated(subspace)
            if len(self._unknown) > (
                FEW_LEFT if self.num_dominated > MANY_DOMINATED else FEW_COLUMNS
            ):
                return self._sample(Deflation.converge(subspace, lambda x: beta * x / 2))
        return self._finish_exactly()

    def _take_dominated(self, subspace: Subspace) -> None:
        request, tolerance = self._request, self._tolerance / 100
        if request.beta * self._bound > PERRON_REACH:
            while subspace.rounds < PERRON_ROUNDS:
                subspace.improve()
            logs = dominated_log_values(
                self._matrix, request.beta, subspace, tolerance, request.session.progress
            )
            self._truth, self._truth_error = log_expm1(logs), tolerance
            self.num_dominated = len(logs) - len(self._unknown)

    def _sample(self, deflation: Deflation | None) -> float:
        """Add rounds of probes until the audit passes."""
        rtol, session, size = self._request.rtol, self._request.session, self._matrix.shape[0]
        rng = np.random.default_rng([session.seed, size])
        audit, rounds = Audit(size, rng), Rounds(self._matrix, self._root.num_terms, rng, session)
        operator, squares = self._operator(self._sampling), RowSquares(self._root, deflation)
        deflated = squares.deflated(operator)
        colours: int | None = (
            PILOT_COLOURS if deflation or self._factoring.is_direct else SAFE_COLOURS
        )
        while colours:
            rounds.add(colours, functools.partial(squares.remainder, operator))
            self.num_probes = rounds.num_probes
            risky = self._update(deflated, rounds.mean)
            if len(risky) > SAFE_COLOURS // 2:
                colours = SAFE_COLOURS
                continue
            errors = self._errors_at(audit.sample(self.num_probes))
            error = float(audit.bound(errors)) + self._truth_error
            if error <= rtol:
                self.make_exact(risky, "refining uncertain nodes")
                return error
            colours = rounds.forecast(errors, rtol, len(self._unknown))
            squares.shorten(self._factoring.shortened(self._root, SERIES_SHARE * rtol))
        return self._finish_exactly()

    def _update(self, deflated: FloatArray, remainder: FloatArray) -> IntArray:
        """Take the new estimate. Return the nodes that might still be off by half."""
        root = self._root
        self._estimate = root.log_excess(root.log_row_squares(deflated + remainder))
        scale = np.maximum(self._estimate, root.log_floor)
        sampled_share = np.exp(np.minimum(root.log_row_squares(remainder) - scale, 0))
        self._uncertainty = 2 * sampled_share + self._noise(self._sampling)
        safe_share = math.sqrt(self.num_probes / SAFE_COLOURS)
        return np.flatnonzero((sampled_share > safe_share) & np.isnan(self._truth))

    def _errors_at(self, sample: IntArray) -> FloatArray:
        """The estimate's true errors, or a bound where that is too small to be worth a probe."""
        unsettled = sample[self._uncertainty[sample] > self._request.exact]
        self.make_exact(unsettled, "auditing")
        errors = self._errors(sample)
        return np.where(np.isnan(errors), self._uncertainty[sample], errors)

    def _errors(self, nodes: IntArray) -> FloatArray:
        truth = self._truth[nodes]
        scale = np.maximum(truth, self._root.log_floor)
        return np.asarray(np.abs(np.exp(self._estimate[nodes] - scale) - np.exp(truth - scale)))

    @property
    def _worst_error(self) -> float:
        seen = self._errors(np.flatnonzero(~np.isnan(self._truth + self._estimate)))
        worst = float(seen.max()) if len(seen) else np.inf
        return OUTLIER_MARGIN * worst + self._noise(self._sampling)

    def _finish_exactly(self) -> float:
        """Take unit probes for all the rest. Only the top may need more precision than that."""
        nodes, noise = self._unknown, self._noise(self._sampling)
        if not len(nodes):
            return self._truth_error
        self._estimate = self._truth.copy()
        self._estimate[nodes] = self._unit_probes(nodes, self._sampling, "computing every node")
        self._uncertainty[:] = noise
        return noise

    def _unit_probes(self, nodes: IntArray, precision: Precision, phase: str) -> FloatArray:
        root, operator = self._root, self._operator(precision)
        operator.progress.begin(phase, root.num_terms * len(nodes))
        return root.log_excess(root.log_column_squares(operator, nodes), nodes)

    @property
    def _unknown(self) -> IntArray:
        return np.flatnonzero(np.isnan(self._truth))

    @functools.cached_property
    def _root(self) -> Root:
        return self._factoring.root(
            self._operator(self._sampling), self._tolerance, count_triangles=True
        )

    def _noise(self, precision: Precision) -> float:
        """The error of a value that has no sampling error."""
        return self._tolerance + self._factoring.rounding(precision)

    def _precision_for(self, error: float) -> Precision:
        weights = self._matrix.data
        in_range = weights.min() > FLOAT32_WEIGHTS * weights.max()
        enough = in_range and self._noise(np.float32) <= error
        return self._request.session.precision or (np.float32 if enough else np.float64)
