"""Mixes of the diagonals of a walk's powers: exact where that is cheap, and else audited."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_diag, csr_array

from sme.backends import Operator, Probes
from sme.backends.session import Session
from sme.core.arrays import FloatArray, IntArray, Matrix, Precision
from sme.estimators.audit import Audit
from sme.estimators.exponential import Request
from sme.estimators.exponential.small import batches
from sme.estimators.features import dense, walks
from sme.estimators.rounds import MAX_PROBES, SAFE_COLOURS, Rounds
from sme.linalg.pattern.components import CHEAP_SIZE, Components
from sme.linalg.pattern.ordering import restrict

EXACT_SIZE = 2048  # sampling and its audit often take half as many columns
EXACT_WORK = 2e9  # entries · columns · products: about a tenth of a second on two cores
ROW_WORK = 4  # a row's reading, writing and sums cost as much as this many entries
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
        for nodes, stack in components.stacks(np.flatnonzero(sizes <= CHEAP_SIZE)):
            powers = dense.power_diagonals(stack, mixes.shape[1] - 1)
            yield nodes, Diagonals(mixes[:, 0] + powers @ mixes[:, 1:].T, 0.0, 0)

        work = np.bincount(components.labels, np.diff(matrix.indptr) + ROW_WORK) * sizes
        is_cheap = (sizes <= EXACT_SIZE) | (work * walks.num_steps(mixes) <= EXACT_WORK)
        cheap = np.flatnonzero(is_cheap & (sizes > CHEAP_SIZE))
        for batch in batches(sizes[cheap], np.zeros(len(cheap))):
            nodes = components.nodes(cheap[batch])
            operator = self._load(restrict(matrix, nodes))
            yield nodes, self._exactly(operator, components.places(cheap[batch]))
        for label in np.flatnonzero(~is_cheap):
            nodes = components.nodes(np.array([label]))
            yield nodes, self._sampled(restrict(matrix, nodes))

    def _exactly(self, operator: Operator, places: IntArray) -> Diagonals:
        """Components share the columns, and each node has that of its place in its own."""
        columns, rows = range(places.max() + 1), np.arange(len(places))
        operator.progress.begin("computing every node", walks.num_steps(self.mixes) * len(columns))
        if len(columns) == len(rows):  # one component, whose columns give the sums as they go
            found = walks.at_nodes(operator, rows, self.mixes, self.directed)
        else:
            probes = Probes(self.session.seed, rows, columns, places)
            found = walks.sample(operator, probes, self.mixes, self.directed)
        return Diagonals(found.T + self.mixes[:, 0], self._rounding(operator.precision), 0)

    def _sampled(self, matrix: Matrix) -> Diagonals:
        """Add rounds of probes until the audit passes. The shortest walks need none."""
        session, directed, size = self.session, self.directed, matrix.shape[0]
        short = self._short_walks(matrix)[: self.mixes.shape[1]]
        known = (self.mixes[:, : len(short)] @ short).astype(np.float32)
        rest = np.where(np.arange(self.mixes.shape[1]) < len(short), 0, self.mixes)
        if not rest.any():
            return Diagonals(known.T, 0.0, 0)

        operator, rng = self._load(matrix), np.random.default_rng([session.seed, size])
        pattern = csr_array(matrix + matrix.T) if directed else matrix
        audit, rounds = Audit(size, rng), Rounds(pattern, walks.num_steps(rest), rng, session)
        floors, exact, colours = self._floors(pattern), np.empty((len(rest), 0)), SAFE_COLOURS
        while colours:
            rounds.add(colours, lambda probes: walks.sample(operator, probes, rest, directed))
            sample = audit.sample(rounds.num_probes)
            if len(new := sample[exact.shape[1] :]):
                session.progress.begin("auditing", walks.num_steps(rest) * len(new))
                exact = np.hstack([exact, walks.at_nodes(operator, new, rest, directed)])
            truth = known[:, sample] + exact
            errors = self._errors(rounds.mean[:, sample] - exact, truth, floors[sample])
            error = float(audit.bound(errors)) + self._rounding(operator.precision)
            if error <= self.rtol:
                known += rounds.mean
                known[:, sample] = truth
                return Diagonals(known.T, error, rounds.num_probes)
            colours = rounds.forecast(errors, self.rtol, size) or 0
        return self._exactly(operator, np.arange(size))

    def _short_walks(self, matrix: Matrix) -> FloatArray:
        """The diagonals of the powers up to 2, and of 3 if the matrix is symmetric."""
        from sme.linalg.pattern.triangles import cube_diagonal

        low = [np.ones(matrix.shape[0]), matrix.diagonal()]
        if self.directed:
            return np.array([*low, matrix.multiply(matrix.T).sum(axis=1)])
        squares = np.add.reduceat(np.square(matrix.data), matrix.indptr[:-1])
        return np.array([*low, squares, cube_diagonal(matrix, self.session.progress)])

    def _floors(self, pattern: Matrix) -> FloatArray:
        """Errors are relative to a row's norm, or to its floor where that is larger.

        A walk on one-way arcs may hardly ever return, and no sample resolves so small a chance.
        So where exact values are out of reach, the floor is the chance of being back after two
        steps if every arc could be taken both ways.
        """
        degrees = np.diff(pattern.indptr)
        if self.directed and len(degrees) > MAX_PROBES:
            return np.add.reduceat(1 / degrees[pattern.indices], pattern.indptr[:-1]) / degrees
        return np.full(len(degrees), np.finfo(np.float32).tiny)

    def _errors(self, misses: FloatArray, truth: FloatArray, floors: FloatArray) -> FloatArray:
        """For each node, the relative Euclidean error of its worst kind."""
        norms = [np.linalg.norm([misses[kind], truth[kind]], axis=1) for kind in self.kinds]
        return np.asarray(np.max([miss / np.maximum(size, floors) for miss, size in norms], axis=0))

    def _load(self, matrix: Matrix) -> Operator:
        if self.directed:
            matrix = csr_array(block_diag([matrix, matrix.T], "csr"))
        single = self._rounding(np.float32) <= self.rtol / 4
        operator = self.session.load(matrix, np.float32 if single else np.float64)
        request = Request(beta=1, rtol=self.rtol, session=self.session)
        request.check_rounding(self._rounding(operator.precision))
        return operator

    def _rounding(self, precision: Precision) -> float:
        return float(np.finfo(precision).eps * (BASE_ROUNDING + self.mixes.shape[1]))
