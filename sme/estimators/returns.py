"""The chances that a random walk is back at its start, and mixes of them such as the heat kernel.

The chance after k steps is (D⁻¹A)ᵏ[i, i]. For a symmetric A that is also Nᵏ[i, i], where
N = D^−½·A·D^−½ is symmetric, and so gives two powers for each product.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln, pdtrc, xlogy

from sme.arrays import FloatArray, IntArray, Matrix, Precision
from sme.backends import Operator, Probes
from sme.estimators import dense, walks
from sme.estimators.audit import Audit
from sme.estimators.components import CHEAP_SIZE, Components
from sme.estimators.exponential import Request
from sme.estimators.exponential.small import batches
from sme.estimators.ordering import restrict
from sme.estimators.rounds import MAX_PROBES, SAFE_COLOURS, Rounds
from sme.estimators.session import Session

EXACT_SIZE = 2048  # sampling and its audit often take half as many columns
EXACT_WORK = 2e9  # entries · columns · products: a few tenths of a second on two cores
ROW_WORK = 4  # a row's reading, writing and sums cost as much as this many entries
POISSON_TAIL = 1e-7  # the walks left out of a heat kernel; it is off by twice that at most
BASE_ROUNDING = 16  # in units of ε, and each power adds one


class Diagonals(NamedTuple):
    values: FloatArray  # a row for each node
    error: float  # 95% of the rows are within this relative error
    num_probes: int  # the most that any component took


def step_mixes(walk_length: int) -> FloatArray:
    """The chances after 1, 2, … steps, as they are."""
    return np.eye(walk_length, walk_length + 1, 1)


def heat_mixes(times: FloatArray) -> FloatArray:
    """exp(−t·(I − N)) is a walk whose number of steps has Poisson's distribution with mean t."""
    longest = float(times.max())
    steps = np.arange(int(longest + 7 * longest**0.5) + 12)
    steps = steps[: np.count_nonzero(pdtrc(steps, longest) > POISSON_TAIL) + 1]
    return np.asarray(np.exp(xlogy(steps, times[:, None]) - times[:, None] - gammaln(steps + 1)))


def mixed_returns(
    adjacency: Matrix,
    kinds: Sequence[FloatArray],
    rtol: float,
    session: Session,
    symmetric: bool = True,
) -> Diagonals:
    """A column for each mix of each kind, from one walk. Each kind's columns meet `rtol`.

    A walk ends at a node that it cannot leave.
    """
    length = max(2, *(kind.shape[1] for kind in kinds))
    mixes = np.vstack([np.pad(kind, ((0, 0), (0, length - kind.shape[1]))) for kind in kinds])
    spans = [slice(*ends) for ends in pairwise(accumulate(map(len, kinds), initial=0))]
    values = np.empty((adjacency.shape[0], len(mixes)), np.float32)
    job, error, num_probes = _Job(mixes, spans, symmetric, rtol, session), 0.0, 0
    if len(values):
        for nodes, found in job.solve(_step_matrix(adjacency, symmetric)):
            values[nodes] = found.values
            error, num_probes = max(error, found.error), max(num_probes, found.num_probes)
    return Diagonals(values.clip(0, 1, out=values), error, num_probes)


def _step_matrix(adjacency: Matrix, symmetric: bool) -> Matrix:
    """N, or else D⁻¹A without the arcs that lie on no cycle."""
    counts = np.diff(adjacency.indptr)
    starts, lengths = adjacency.indptr[:-1][counts > 0], counts[counts > 0]
    # Each row is summed in units of its largest weight, since a degree may overflow.
    largest = np.maximum.reduceat(adjacency.data, starts)
    degrees = np.add.reduceat(adjacency.data / np.repeat(largest, lengths), starts)
    roots = np.ones(len(counts))
    roots[counts > 0] = np.sqrt(largest) * np.sqrt(degrees)
    weights = adjacency.data / np.repeat(roots, counts)
    weights /= roots[adjacency.indices] if symmetric else np.repeat(roots, counts)
    matrix = csr_array((weights, adjacency.indices, adjacency.indptr), shape=adjacency.shape)
    if not symmetric:
        labels = connected_components(matrix, connection="strong")[1]
        matrix = matrix.copy()
        matrix.data[np.repeat(labels, counts) != labels[matrix.indices]] = 0
        matrix.eliminate_zeros()
    return matrix


@dataclass(frozen=True)
class _Job:
    mixes: FloatArray
    spans: list[slice]  # the mixes of each kind
    symmetric: bool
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
        is_cheap = (sizes <= EXACT_SIZE) | (work * self._num_steps <= EXACT_WORK)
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
        columns, rows = range(places.max() + 1), np.arange(operator.size)
        operator.progress.begin("computing every node", self._num_steps * len(columns))
        if self.symmetric and len(columns) == operator.size:  # which spares the row sums
            found = walks.at_nodes(operator, rows, self.mixes, self.symmetric)
        else:
            probes = Probes(self.session.seed, rows, columns, places)
            found = walks.sample(operator, probes, self.mixes, self.symmetric)
        return Diagonals(found.T + self.mixes[:, 0], self._rounding(operator.precision), 0)

    def _sampled(self, matrix: Matrix) -> Diagonals:
        """Add rounds of probes until the audit passes. The shortest walks need none."""
        session, symmetric, size = self.session, self.symmetric, matrix.shape[0]
        short = self._short_walks(matrix)[: self.mixes.shape[1]]
        known = (self.mixes[:, : len(short)] @ short).astype(np.float32)
        rest = np.where(np.arange(self.mixes.shape[1]) < len(short), 0, self.mixes)
        if not rest.any():
            return Diagonals(known.T, 0.0, 0)

        operator, rng = self._load(matrix), np.random.default_rng([session.seed, size])
        pattern = matrix if symmetric else csr_array(matrix + matrix.T)
        audit, rounds = Audit(size, rng), Rounds(pattern, self._num_steps, rng, session)
        exact, colours = np.empty((len(rest), 0)), SAFE_COLOURS
        while colours:
            rounds.add(colours, lambda probes: walks.sample(operator, probes, rest, symmetric))
            sample = audit.sample(rounds.num_probes)
            if len(new := sample[exact.shape[1] :]):
                session.progress.begin("auditing", self._num_steps * len(new))
                exact = np.hstack([exact, walks.at_nodes(operator, new, rest, symmetric)])
            truth = known[:, sample] + exact
            errors = self._errors(
                rounds.mean[:, sample] - exact, truth, self._floor(matrix, sample)
            )
            error = float(audit.bound(errors)) + self._rounding(operator.precision)
            if error <= self.rtol:
                known += rounds.mean
                known[:, sample] = truth
                return Diagonals(known.T, error, rounds.num_probes)
            colours = rounds.forecast(errors, self.rtol, size) or 0
        return self._exactly(operator, np.arange(size))

    def _short_walks(self, matrix: Matrix) -> FloatArray:
        """The diagonals of the powers up to 2, and of 3 if the matrix is symmetric."""
        from sme.estimators.triangles import cube_diagonal

        low = [np.ones(matrix.shape[0]), matrix.diagonal()]
        if not self.symmetric:
            return np.array([*low, matrix.multiply(matrix.T).sum(axis=1)])
        squares = np.add.reduceat(np.square(matrix.data), matrix.indptr[:-1])
        return np.array([*low, squares, cube_diagonal(matrix, self.session.progress)])

    def _floor(self, matrix: Matrix, nodes: IntArray) -> FloatArray | float:
        """Errors are relative to a row's norm, or to this where that is smaller.

        A walk on one-way arcs may hardly ever return, and no sample resolves so small a chance.
        So where exact values are out of reach, 1 / out-degree stands in for the norm.
        """
        if self.symmetric or matrix.shape[0] <= MAX_PROBES:
            return float(np.finfo(np.float32).tiny)
        return 1 / np.diff(matrix.indptr)[nodes]

    def _errors(
        self, misses: FloatArray, truth: FloatArray, floor: FloatArray | float
    ) -> FloatArray:
        """For each node, the relative Euclidean error of its worst kind."""
        norms = [np.linalg.norm([misses[span], truth[span]], axis=1) for span in self.spans]
        return np.asarray(np.max([miss / np.maximum(size, floor) for miss, size in norms], axis=0))

    def _load(self, matrix: Matrix) -> Operator:
        single = self._rounding(np.float32) <= self.rtol / 4
        operator = self.session.load(matrix, np.float32 if single else np.float64)
        Request(1, self.rtol, self.session).check_rounding(self._rounding(operator.precision))
        return operator

    def _rounding(self, precision: Precision) -> float:
        return float(np.finfo(precision).eps * (BASE_ROUNDING + self.mixes.shape[1]))

    @property
    def _num_steps(self) -> int:
        return walks.num_steps(self.mixes, self.symmetric)
