"""Split a matrix into components, estimate each, and make the top of the ranking exact."""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.errors import LimitError
from sme.estimators.exponential import small
from sme.estimators.exponential.component import Component
from sme.estimators.exponential.request import Request
from sme.estimators.exponential.top import settle_top
from sme.linalg.bounds import largest_eigenvalue
from sme.linalg.pattern.components import Components
from sme.linalg.pattern.ordering import restrict

MAX_REACH = 20_000  # of βλ₁. The work grows with it, and the row exponents are 16-bit
REACH_SLACK = 0.5  # a bound on βλ₁ that is this much too high costs less than one term


@dataclass(frozen=True)
class Ranking:
    log_excess: FloatArray
    error: float  # 95% of the excesses are within this relative error
    certain_top: int
    num_probes: int  # the most that any component took
    num_dominated: int  # the nodes that a leading eigenvector alone decides
    reach: float  # βλ₁, roughly


def rank_diagonal(matrix: Matrix, exact_top: int, request: Request) -> Ranking:
    """Estimate the diagonal of exp(βA), for a symmetric CSR matrix with positive entries."""
    log_excess = np.full(matrix.shape[0], -np.inf)
    if not matrix.nnz:
        return Ranking(log_excess, 0.0, len(log_excess), 0, 0, 0.0)
    # Every piece is checked against the limit before any is solved.
    pieces = [_Piece(matrix, *part, request) for part in _split(matrix, request.beta)]
    errors, large = [], []
    for piece in pieces:
        if piece.colours is None:
            large.append((piece.nodes, Component(piece.matrix, piece.bound, piece.request)))
        else:
            log_excess[piece.nodes], error = small.exact_log_excess(
                piece.matrix, piece.colours, piece.bound, piece.request
            )
            errors.append(error)
    certain_top = settle_top(log_excess, large, exact_top)
    components = [component for _, component in large]
    return Ranking(
        log_excess,
        error=max(errors + [component.error for component in components]),
        certain_top=certain_top,
        num_probes=max((component.num_probes for component in components), default=0),
        num_dominated=sum(component.num_dominated for component in components),
        reach=max(piece.reach for piece in pieces),
    )


def _split(matrix: Matrix, beta: float) -> Iterator[tuple[IntArray, IntArray | None]]:
    """Yield the nodes of each large component, and of each batch of small ones with its colours."""
    components = Components(matrix)
    sizes = components.sizes
    for label in np.flatnonzero(sizes > small.MAX_SIZE):
        yield components.nodes(np.array([label])), None

    with np.errstate(over="ignore"):
        row_sums = np.maximum.reduceat(matrix.sum(axis=1)[components.order], components.firsts)
    rest = np.flatnonzero((sizes <= small.MAX_SIZE) & (row_sums > 0))
    reaches = beta * np.minimum(row_sums[rest], MAX_REACH / beta)
    for batch in small.batches(sizes[rest], reaches):
        yield components.nodes(rest[batch]), components.places(rest[batch])


class _Piece:
    """A part of the matrix, with its weights brought near 1 and β changed to match."""

    def __init__(
        self, whole: Matrix, nodes: IntArray, colours: IntArray | None, request: Request
    ) -> None:
        self.nodes, self.colours, self.matrix = nodes, colours, restrict(whole, nodes)
        unit = 2.0 ** (math.frexp(self.matrix.data.max())[1] - 1)  # a power of two, so no rounding
        if unit != 1:
            self.matrix = self.matrix.copy()
            self.matrix.data /= unit
        beta = max(request.beta * unit, sys.float_info.min)
        eigenvalue, self.bound = largest_eigenvalue(
            self.matrix, REACH_SLACK / beta, request.session.progress
        )
        self.request, self.reach = replace(request, beta=beta), beta * eigenvalue
        check_reach(request.beta, eigenvalue * unit)


def check_reach(beta: float, eigenvalue: float) -> None:
    if beta * eigenvalue > MAX_REACH:
        raise LimitError(
            f"beta times the graph's largest eigenvalue is {beta * eigenvalue:.3g}, and the limit "
            f"is {MAX_REACH:,}. Pass beta={0.95 * MAX_REACH / eigenvalue:.2g} or less, or scale "
            "the weights down."
        )
