"""The published estimator, unchanged.

Giefers, Staar and Polig, "Energy-Efficient Stochastic Matrix Function Estimator for Graph
Analytics on FPGA", FPL 2016.
"""

import functools

import numpy as np

from sme.backends import Operator, Probes, Recurrence, spread_sum
from sme.backends.session import Session
from sme.core.arrays import FloatArray, Function, Interval, Matrix
from sme.linalg import chebyshev
from sme.linalg.pattern.ordering import inverse, local_order, restrict


def published_diagonal(
    matrix: Matrix,
    function: Function,
    interval: Interval,
    probes: int,
    block: int,
    terms: int,
    session: Session,
) -> FloatArray:
    """The mean of v ⊙ f(A)·v over plain ±1 probes v, with f cut to a fixed number of terms.

    Its noise at a node is the norm of that node's row of f(A), over √probes.
    """
    coefficients = chebyshev.interpolate(chebyshev.sample(function, interval, terms))
    unit = np.abs(coefficients).max() or 1.0  # keeps exp(λ₁) within float32
    recurrence = chebyshev.clenshaw(coefficients / unit, interval)
    order = local_order(matrix)
    operator = session.load(restrict(matrix, order), chebyshev.precision_for(interval))
    session.progress.begin(f"sampling {probes:,} probes", terms * probes)
    total = spread_sum(
        functools.partial(_products, recurrence, block),
        operator,
        Probes(session.seed, order, range(probes)),
    )
    return total[inverse(order)] * (unit / probes)


def _products(recurrence: Recurrence, block: int, operator: Operator, probes: Probes) -> FloatArray:
    sums = operator.row_sums()
    for part in probes.blocks(min(block, operator.block_width)):
        sums.add(operator.apply(recurrence, part), times=part)
    return sums.to_host()
