"""Mixes of the diagonals of a walk's powers: exact where that is cheap, and else audited."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_diag, csr_array

from sme.backends import Operator, Probes
from sme.backends.session import Session
from sme.core.arrays import FloatArray, IntArray, Matrix, Precision
from sme.estimators.budget import ROUNDING, Budget
from sme.estimators.engine import Estimate, Items, estimate_audited
from sme.estimators.features import dense, walks
from sme.estimators.rounds import MAX_PROBES, USUAL_COLOURS, noise_factor
from sme.linalg import costs
from sme.linalg.pattern.components import Components
from sme.linalg.pattern.rows import loops, row_sums

EXACT_SIZE = 2048  # sampling and its audit often take half as many columns
BASE_ROUNDING = 16  # in units of ε, and each power adds one


class Diagonals(NamedTuple):
    values: FloatArray  # a row for each node
    error: float  # 95% of the rows are within this relative error
    num_probes: int  # the most that any component took


@dataclass(frozen=True)
class PowerEstimator:
    """For a matrix that is symmetric or, if `directed`, has no arc between its components."""

    mixes: FloatArray
    kinds: list[slice]  # the mixes of each kind meet the tolerance on their own
    directed: bool
    rtol: float
    session: Session

    def solve(self, matrix: Matrix) -> Iterator[tuple[IntArray, Diagonals]]:
        """Yield the components: the tiny ones, those that are cheap to do exactly, the rest."""
        components, mixes = Components(matrix), self.mixes
        sizes = components.sizes
        for nodes, stack in components.stacks(np.flatnonzero(sizes <= dense.MAX_SIZE)):
            powers = dense.power_diagonals(stack, mixes.shape[1] - 1)
            yield nodes, Diagonals(mixes[:, 0] + powers @ mixes[:, 1:].T, 0.0, 0)
        for batch in components.batches(
            np.flatnonzero((sizes > dense.MAX_SIZE) & (sizes <= EXACT_SIZE))
        ):
            operator = self.load(components.submatrix(batch))
            yield components.nodes(batch), self._exactly(operator, components.places(batch))
        for labels in np.flatnonzero(sizes > EXACT_SIZE)[:, None]:
            yield components.nodes(labels), self._large(components.submatrix(labels))

    def load(self, matrix: Matrix) -> Operator:
        if self.directed:
            matrix = csr_array(block_diag([matrix, matrix.T], "csr"))
        single = self.rounding(np.float32) <= ROUNDING * self.rtol
        operator = self.session.load(matrix, np.float32 if single else np.float64)
        Budget(self.rtol).check_rounding(self.rounding(operator.precision), is_chosen=True)
        return operator

    def rounding(self, precision: Precision) -> float:
        return float(np.finfo(precision).eps * (BASE_ROUNDING + self.mixes.shape[1]))

    def _exactly(self, operator: Operator, places: IntArray) -> Diagonals:
        """Components share the columns, and each node has that of its place in its own."""
        columns, rows = range(places.max() + 1), np.arange(len(places))
        operator.progress.begin("computing every value", walks.num_steps(self.mixes) * len(columns))
        if len(columns) == len(rows):  # one component, whose columns give the sums as they go
            found = walks.at_nodes(operator, rows, self.mixes, self.directed)
        else:
            probes = Probes(self.session.seed, rows, columns, places)
            found = walks.sample(operator, probes, self.mixes, self.directed)
        return Diagonals(found.T + self.mixes[:, 0], self.rounding(operator.precision), 0)

    def _large(self, matrix: Matrix) -> Diagonals:
        powers = Powers(self, matrix)
        if not powers.rest.any():
            return Diagonals(powers.known().T, 0.0, 0)
        estimate = Estimate(powers, Budget(self.rtol), self.session, precision=np.float32)
        if costs.cheapest(matrix, powers.num_terms, matrix.shape[0]) is costs.Route.EXACT:
            estimate.finish_exactly()
        else:
            estimate_audited(estimate, USUAL_COLOURS)
        sampled = estimate.rounds.num_probes if estimate.uncertainty.any() else 0
        return Diagonals(estimate.values.T, estimate.error, sampled)


class Powers:
    """The integrand. The shortest walks are known, and `rest` mixes the others."""

    def __init__(self, estimator: PowerEstimator, matrix: Matrix) -> None:
        self._walked, self._estimator, self._directed = matrix, estimator, estimator.directed
        self.matrix = csr_array(matrix + matrix.T) if self._directed else matrix
        self._num_short = 3 if self._directed else 4
        self.rest = np.where(
            np.arange(estimator.mixes.shape[1]) < self._num_short, 0, estimator.mixes
        )
        self.shape, self.num_terms = (len(self.rest), matrix.shape[0]), walks.num_steps(self.rest)
        self._operator = estimator.load(matrix)
        self.exact_error = estimator.rounding(self._operator.precision)
        self._floors = self._find_floors()

    def known(self) -> FloatArray:
        from sme.linalg.pattern.triangles import cube_diagonal

        matrix, mixes = self._walked, self._estimator.mixes[:, : self._num_short]
        short = [np.ones(matrix.shape[0]), loops(matrix)]
        if self._directed:
            short.append(matrix.multiply(matrix.T).sum(axis=1))
        else:
            short += row_sums(matrix, 2), cube_diagonal(matrix, self._operator.progress)
        return np.asarray(mixes.astype(np.float32) @ np.array(short[: mixes.shape[1]], np.float32))

    def sample(self, probes: Probes) -> tuple[FloatArray, FloatArray]:
        found = walks.sample(self._operator, probes, self.rest, self._directed)
        return found, np.abs(found) * np.float32(noise_factor(probes))

    def exact(self, items: IntArray) -> FloatArray:
        mixes = self._estimator.mixes
        return np.asarray(
            walks.at_nodes(self._operator, items, mixes, self._directed) + mixes[:, :1]
        )

    def columns(self, items: IntArray) -> int:
        return len(items)

    def relative(self, errors: FloatArray, values: FloatArray, items: Items) -> FloatArray:
        """The Euclidean error of each kind."""

        def norms(array: FloatArray) -> FloatArray:
            parts = (array[kind] for kind in self._estimator.kinds)
            return np.sqrt([np.einsum("ij,ij->j", part, part, dtype=float) for part in parts])

        return np.asarray(norms(errors) / np.maximum(norms(values), self._floors[items]))

    def _find_floors(self) -> FloatArray:
        """Errors are relative to a row's norm, or to its floor where that is larger.

        A walk on one-way arcs may hardly ever return, and no sample resolves so small a chance.
        So where exact values are out of reach, the floor is the chance of being back after two
        steps if every arc could be taken both ways.
        """
        pattern, degrees = self.matrix, np.diff(self.matrix.indptr)
        if self._directed and len(degrees) > MAX_PROBES:
            return np.add.reduceat(1 / degrees[pattern.indices], pattern.indptr[:-1]) / degrees
        return np.full(len(degrees), np.finfo(np.float32).tiny)
