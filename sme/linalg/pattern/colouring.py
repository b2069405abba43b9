"""Give each node one probe column, its colour, that the nodes near it do not use.

Only nodes of the same colour add noise to each other, and the entries of f(A) fall with
distance. Any colouring leaves the estimate unbiased, so this one can be a cheap heuristic.
"""

import numpy as np

from sme.core.arrays import IntArray, Matrix
from sme.core.progress import Progress
from sme.linalg.pattern.compiled import compiled, slices

WALKS_PER_COLOUR = 2  # looking further costs more time than the probes that it saves
MAX_WALKS = 2048  # and so does looking further than this, with any number of colours
WEIGHED_HOPS = 20  # all further hops weigh 1: penalties are integers, whose minimum vectorises
HOP_SHIFT = 2  # each further hop weighs a quarter


def colour(
    matrix: Matrix, num_colours: int, max_hops: int, rng: np.random.Generator, progress: Progress
) -> IntArray:
    """Colour the nodes, hubs first, each with the colour that is least used around it."""
    size = matrix.shape[0]
    order = np.argsort(-np.diff(matrix.indptr), kind="stable").astype(np.int32)
    # Waiting nodes have spare colours, many of them, so that counting them does not stall on
    # one address.
    colours = (num_colours + np.arange(size) % 64).astype(np.uint16)
    last_visitor = np.full(size, -1, np.int32)
    first_choices = rng.permutation(size).astype(np.int32) % num_colours
    first_choices[:num_colours] = np.arange(min(num_colours, size))  # the top hubs all differ
    starts, neighbours = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
    for part in slices(size, WALKS_PER_COLOUR * num_colours, "colouring", progress):
        _colour(
            starts,
            neighbours,
            order[part],
            first_choices[part],
            num_colours,
            max_hops,
            colours,
            last_visitor,
        )
    return colours.astype(np.int32)


@compiled
def _colour(
    starts: IntArray,
    neighbours: IntArray,
    nodes: IntArray,
    first_choices: IntArray,
    num_colours: int,
    max_hops: int,
    colours: IntArray,
    last_visitor: IntArray,
) -> None:
    budget = min(WALKS_PER_COLOUR * num_colours, MAX_WALKS)
    queue, hops = np.empty(budget + 1, np.uint32), np.empty(budget + 1, np.int64)
    penalties = np.empty(num_colours + 64, np.int64)
    for turn, node in enumerate(nodes):
        penalties[:] = 0
        queue[0], hops[0], last_visitor[node] = node, 1, node
        head, tail, promised, left = 0, 1, np.int64(starts[node + 1] - starts[node]), budget
        while head < tail and left > 0:
            around = neighbours[starts[queue[head]] : starts[queue[head] + 1]][:left]
            weight = 1 << HOP_SHIFT * max(WEIGHED_HOPS - hops[head], 0)
            for other in around:  # nearly all the work: no branch, and no test for repeats
                penalties[colours[other]] += weight
            for other in around:
                if promised >= budget or hops[head] == max_hops:
                    break
                if last_visitor[other] != node:
                    last_visitor[other] = node
                    queue[tail], hops[tail] = other, hops[head] + 1
                    promised += starts[other + 1] - starts[other]
                    tail += 1
            head, left = head + 1, left - len(around)

        least = penalties[0]
        for candidate in range(num_colours):
            least = min(least, penalties[candidate])
        choice = first_choices[turn]
        while penalties[choice] != least:
            choice = choice + 1 if choice + 1 < num_colours else 0
        colours[node] = choice
