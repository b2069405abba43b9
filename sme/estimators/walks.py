"""Weighted sums of the diagonals of a non-negative matrix's powers, from one walk of the probes.

A *mix* is a row of weights, one for each power from 0 up. With Xⱼ = Mʲ·P and M symmetric, the
diagonal of M²ʲ is the row sums of Xⱼ², and that of M²ʲ⁻¹ those of Xⱼ·Xⱼ₋₁. Plain powers take more
products than a Chebyshev series would, but nothing cancels, so a tiny entry keeps its digits.
"""

import numpy as np

from sme.arrays import FloatArray, IntArray
from sme.backends import Block, Operator, Probes

_STEP = np.array([[1.0, 0.0, 0.0]])  # the term x ← M·x


def num_steps(mixes: FloatArray, symmetric: bool) -> int:
    """The products that each probe takes."""
    last_power = len(mixes.T) - 1
    return (last_power + 1) // 2 if symmetric else last_power


def sample(operator: Operator, probes: Probes, mixes: FloatArray, symmetric: bool) -> FloatArray:
    """A row for each mix. Unbiased, and exact if no two connected nodes share a colour."""
    found = np.zeros((len(mixes), operator.size), operator.precision)
    for block in probes.blocks(operator.block_width):
        found += sample_block(operator, block, mixes, symmetric)
    return found


def sample_block(
    operator: Operator, probes: Probes, mixes: FloatArray, symmetric: bool
) -> FloatArray:
    """One block's share of `sample`. The power 0 is left out."""
    found = np.zeros((len(mixes), operator.size), operator.precision)

    def add(power: int, block: Block, times: Probes | Block | None) -> None:
        if power < mixes.shape[1] and mixes[:, power].any():
            sums = operator.row_sums()
            sums.add(block, times)
            diagonal = sums.to_host().astype(found.dtype)
            for row in np.flatnonzero(mixes[:, power]):
                found[row] += float(mixes[row, power]) * diagonal

    walk = operator.walk(probes)
    for step in range(1, num_steps(mixes, symmetric) + 1):
        previous = walk.current
        walk.advance(_STEP)
        if symmetric:
            add(2 * step - 1, walk.current, previous)
            add(2 * step, walk.current, None)
        else:
            add(step, walk.current, probes)
    return found


def at_nodes(operator: Operator, nodes: IntArray, mixes: FloatArray, symmetric: bool) -> FloatArray:
    """What `sample` estimates, at these nodes and exactly, from a unit probe for each."""
    units = Probes.units(operator.size, nodes)
    if not symmetric:
        return sample(operator, units, mixes, symmetric)[:, nodes]
    steps = np.repeat(_STEP, num_steps(mixes, symmetric), axis=0)
    dots = [operator.walk(block).advance(steps) for block in units.blocks(operator.block_width)]
    diagonals = np.concatenate(dots, axis=-1).reshape(-1, len(nodes))
    return np.asarray(mixes[:, 1:] @ diagonals[: mixes.shape[1] - 1])
