"""Give each node one probe column, its colour, that the nodes near it do not use.

Only nodes of the same colour add noise to each other, and the entries of f(A) fall with
distance. Any colouring leaves the estimate unbiased, so this one can be a cheap heuristic.
"""

import numpy as np

from sme.backends.protocol import WAITING, Colouring, Operator
from sme.core.arrays import IntArray, Matrix

WALKS_PER_COLOUR = 2  # looking further costs more time than the probes that it saves
MAX_WALKS = 2048  # and so does looking further than this, with any number of colours
BATCHES = 64  # a node misses the choices of one in so many of the nodes around it


def colour(
    matrix: Matrix, num_colours: int, max_hops: int, rng: np.random.Generator, operator: Operator
) -> IntArray:
    """Give the largest hubs a colour each, and every other node one that is far from it."""
    size, degrees = matrix.shape[0], np.diff(matrix.indptr)
    if size <= num_colours:
        return np.arange(size, dtype=np.int32)
    colours = rng.integers(WAITING, WAITING + num_colours, size, np.uint16)
    colours[np.argpartition(degrees, -num_colours)[-num_colours:]] = np.arange(num_colours)
    budget = min(WALKS_PER_COLOUR * num_colours, MAX_WALKS)
    task = Colouring(_schedule(size, rng), num_colours, max_hops, budget)
    operator.progress.begin("colouring", size)
    return operator.colour(task, colours).astype(np.int32)


def _schedule(size: int, rng: np.random.Generator) -> IntArray:
    """Each stretch of consecutive nodes gives one to each batch, in an order of its own."""
    firsts = np.arange(0, size, BATCHES, dtype=np.int32)
    shuffled = firsts + rng.integers(BATCHES, size=len(firsts), dtype=np.int32)
    schedule = shuffled ^ np.arange(BATCHES, dtype=np.int32)[:, None]
    schedule[schedule[:, -1] >= size, -1] = -1
    return schedule
