"""Make the top of the ranking exact, and count how many ranks are settled."""

import math

import numpy as np

from sme.core.arrays import FloatArray, IntArray
from sme.estimators.exponential.component import Component
from sme.estimators.exponential.request import EXACT

# On a graph of near-ties most nodes could be in the top, so the search has a budget.
NODES_PER_RANK = 4
MIN_NODES = 512
BATCH = 32  # fewer unit probes than this take about as long


def settle_top(log_excess: FloatArray, large: list[tuple[IntArray, Component]], count: int) -> int:
    """Copy the components' values into `log_excess`, the first `count` of the ranking exact.

    Return the number of leading ranks that no remaining error can change.
    """
    count, margin = min(count, len(log_excess)), np.zeros_like(log_excess)
    budget = max(NODES_PER_RANK * count, MIN_NODES)
    while True:
        for nodes, component in large:
            log_excess[nodes], margin[nodes] = component.log_excess, component.margin
        if not count or not margin.any():
            break
        cut_off = np.partition(log_excess, -count)[-count]
        highest = log_excess + np.log1p(margin)
        contenders = np.count_nonzero((margin > 0) & (highest >= cut_off))
        if not contenders:
            break
        if budget <= 0:
            _keep_below_exact(log_excess, margin, count)
            break
        batch = min(math.ceil(contenders / BATCH) * BATCH, budget, int(np.count_nonzero(margin)))
        chosen = np.zeros(len(margin), bool)
        chosen[np.argpartition(np.where(margin > 0, highest, -np.inf), -batch)[-batch:]] = True
        for nodes, component in large:
            component.make_exact(np.flatnonzero(chosen[nodes]))
        budget -= batch
    return _certain_ranks(log_excess, margin)


def _keep_below_exact(log_excess: FloatArray, margin: FloatArray, count: int) -> None:
    """Lower the estimates that outrank exact values. They tie with them, to within their error."""
    cut_off = np.partition(log_excess[margin == 0], -count)[-count]
    just_below = cut_off - 1e-12 * max(abs(cut_off), 1)
    lowered = (margin > 0) & (log_excess > just_below)
    margin[lowered] += np.expm1(log_excess[lowered] - just_below)
    log_excess[lowered] = just_below


def _certain_ranks(log_excess: FloatArray, margin: FloatArray) -> int:
    """The exact values that lie above, or tie with, all that any estimate could be."""
    uncertain = margin > 0
    highest = np.max(log_excess[uncertain] + np.log1p(margin[uncertain]), initial=-np.inf)
    return int(np.count_nonzero(~uncertain & (log_excess >= highest - EXACT)))
