"""The Chebyshev moments of a few rows of a symmetric matrix: aᵢᵀ·Tₖ(A)·aᵢ, where aᵢ = A·eᵢ.

They give (A·g(A)·A)[i, i] with half the products that g(A)·aᵢ would take. With the two factors A
outside the series, a small row keeps its digits.
"""

import functools

import numpy as np

from sme.backends import Operator, Probes, spread
from sme.core.arrays import FloatArray, IntArray
from sme.linalg import chebyshev

NARROW = 32  # columns: so few products do not repay the fresh memory of a wider block


def row_moments(operator: Operator, rows: IntArray, count: int, bound: float) -> FloatArray:
    """Of A / bound, with a row for each of the first moments."""
    terms = np.vstack(
        [[1 / bound, 0, 0], chebyshev.forward((-bound, bound), 0, max(count // 2, 1))]
    )
    terms[1, 2] = 0  # the series starts from the row, and not from the unit vector before it
    units = Probes.units(operator.size, rows)
    dots = np.concatenate(spread(functools.partial(_dots_here, terms), operator, units), axis=2)
    zeroth, later = dots[0, 1], dots[1:]
    return np.vstack([zeroth, (2 * later - [later[0, 0], zeroth]).reshape(-1, len(rows))])[:count]


def _dots_here(terms: FloatArray, operator: Operator, units: Probes) -> FloatArray:
    blocks = units.blocks(min(operator.block_width, NARROW))
    return np.concatenate([operator.walk(block).advance(terms) for block in blocks], axis=2)
