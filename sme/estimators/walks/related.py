"""The correlation of one node's walks with each other node's: G[r, j] / √(G[r, r]·G[j, j])."""

from typing import NamedTuple

import numpy as np

from sme import functions
from sme.backends.session import Session
from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.estimators.budget import Budget
from sme.estimators.walks.closed import closed_walks
from sme.estimators.walks.limits import check_underflow
from sme.estimators.walks.totals import walk_products, walk_totals

MAX_GROWTH_OF_LOSS = 400  # below this βλ₁, underflow cannot grow to a size that matters


class Related(NamedTuple):
    log_values: FloatArray
    error: float
    certain_top: int
    num_probes: int


def related_walks(
    matrix: Matrix,
    beta: float,
    row: int,
    rtol: float,
    session: Session,
    top: int = 0,
    among: IntArray | None = None,
) -> Related:
    """For G = exp(βA). Its column comes from one unit probe, and its diagonal is estimated."""
    f, size, budget = functions.exp(beta), matrix.shape[0], Budget(rtol)
    rows = np.arange(size) if among is None else among
    unit = np.zeros((size, 1))
    unit[row] = 1
    column = walk_products(matrix, f, unit, budget.exact_series / 10, session, symmetric=True)
    logs = column.logs[:, 0]
    numerators = logs[rows] - logs[row] / 2
    reached = np.flatnonzero(np.isfinite(numerators))

    def scoring(places: IntArray, log_excess: FloatArray) -> FloatArray:
        scores = np.minimum(numerators[reached[places]] - np.logaddexp(0, log_excess) / 2, 0)
        return np.where(rows[reached[places]] == row, 0, scores)

    # A square root halves the error.
    found = closed_walks(matrix, f, min(1.9 * rtol, 0.5), session, top, rows[reached], scoring)
    if beta * found.radius > MAX_GROWTH_OF_LOSS:
        losses = column.log_underflow + walk_totals(matrix, f, 0.1, session).log_values[rows]
        divisors = np.full(len(rows), logs[row] / 2)
        divisors[reached] = logs[rows[reached]] - found.log_excess
        check_underflow(logs[rows] - divisors, losses - divisors, budget.exact)
    log_values = np.full(len(rows), -np.inf)
    log_values[reached] = found.log_excess
    certain_top = len(rows) if found.certain_top == len(reached) else found.certain_top
    return Related(log_values, found.error / 2 + column.error, certain_top, found.num_probes)
