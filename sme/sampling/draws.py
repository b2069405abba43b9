"""The compiled loops of one hop. Each is a pass of its own over the hop's edges.

A loop that drew, fetched and numbered one edge at a time would wait for each cache miss in turn.
In separate passes the addresses are known early, so memory is asked for them ahead of time.
"""

import numpy as np

from sme.core.arrays import FloatArray, IntArray
from sme.core.compiled import compiled
from sme.sampling.memory import ask_ahead

RUN = np.uint64(8)  # targets that one vector store writes
TRIES = 4  # rejections for each wanted edge, after which one pass over all weights is cheaper


@compiled
def _random(key: np.uint64, counter: int | np.uint64) -> float:
    """A number in [0, 1): output `counter` of SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = key + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@compiled
def locate(starts: IntArray, nodes: IntArray) -> tuple[IntArray, IntArray]:
    """Each node's first row of edges, and its degree."""
    firsts, degrees = np.empty_like(nodes), np.empty_like(nodes)
    for place, node in enumerate(nodes):
        ask_ahead(starts, nodes, place)
        firsts[place], degrees[place] = starts[node], starts[node + 1] - starts[node]
    return firsts, degrees


@compiled
def draw_uniform(
    firsts: IntArray,
    degrees: IntArray,
    counts: IntArray,
    replace: bool,
    key: np.uint64,
    rows: IntArray,
) -> None:
    """Choose `counts[i]` of the `degrees[i]` rows from `firsts[i]` on, by Floyd's algorithm."""
    taken_by = np.full(degrees.max(), -1, np.int32)
    edge = np.uint64(0)
    for node in range(len(firsts)):
        first, degree, count = firsts[node], np.int64(degrees[node]), np.int64(counts[node])
        for last in range(degree - count, degree):
            if replace:
                choice = np.uint32(_random(key, edge) * degree)
            elif count == degree:
                choice = np.uint32(last)
            else:
                choice = np.uint32(_random(key, edge) * (last + 1))
                choice = np.uint32(last) if taken_by[choice] == node else choice
                taken_by[choice] = node
            rows[edge] = first + choice
            edge += np.uint64(1)


@compiled
def running_sums(starts: IntArray, weights: FloatArray) -> FloatArray:
    """Sum the weights within each node's edges, so that no other node's weights round them off."""
    sums = weights.copy()
    for node in range(len(starts) - 1):
        for row in range(starts[node] + 1, starts[node + 1]):
            sums[row] += sums[row - 1]
    return sums


@compiled
def draw_weighted(
    firsts: IntArray,
    degrees: IntArray,
    counts: IntArray,
    replace: bool,
    key: np.uint64,
    rows: IntArray,
    weights: FloatArray,
    sums: FloatArray,
) -> None:
    """Choose each row in proportion to its weight among those not yet chosen.

    Bisection with rejection of repeats spares a hub the pass over its edges. Where a few edges
    hold most of the weight, exponential keys (Efraimidis and Spirakis 2006) draw the rest.
    """
    taken_by = np.full(degrees.max(), -1, np.int32)
    edge = drawn = 0
    for node in range(len(firsts)):
        first, degree, end = firsts[node], degrees[node], edge + counts[node]
        if counts[node] == degree and not replace:
            for choice in range(degree):
                rows[edge + choice] = first + choice
            edge = end
        own, give_up = sums[first : first + degree], drawn + TRIES * counts[node]
        while edge < end and drawn < give_up:
            choice = np.searchsorted(own[:-1], _random(key, drawn) * own[-1], side="right")
            drawn += 1
            if replace or taken_by[choice] != node:
                taken_by[choice], rows[edge] = node, first + choice
                edge += 1
        if edge < end:
            waits = np.full(degree, np.inf)
            for choice in range(degree):
                if taken_by[choice] != node:
                    wait = -np.log1p(-_random(key, drawn + choice))
                    waits[choice] = np.log(wait) - np.log(weights[first + choice])
            drawn += degree
            for choice in np.argsort(waits)[: end - edge]:
                rows[edge] = first + choice
                edge += 1


@compiled
def fetch(pairs: IntArray, rows: IntArray, sources: IntArray) -> None:
    """Look up the chosen rows: their sources, and their ids, which take the place of `rows`."""
    for edge, row in enumerate(rows):
        ask_ahead(pairs, rows, edge)
        sources[edge], rows[edge] = pairs[row, 0], pairs[row, 1]


@compiled
def spell_targets(counts: IntArray, first: int, targets: IntArray) -> None:
    """Write `first + i` into the next `counts[i]` places, without a branch on each count."""
    edge, end = np.uint64(0), np.uint64(len(targets))
    for node, count in enumerate(counts):
        if count <= RUN and edge + RUN <= end:  # the next node overwrites the excess
            for step in range(RUN):
                targets[edge + np.uint64(step)] = first + node
        else:
            targets[edge : edge + count] = first + node
        edge += count


@compiled
def number(sources: IntArray, positions: IntArray, known: int, found: IntArray) -> int:
    """Replace nodes by their positions in the batch, which has `known` so far.

    Write the new nodes into `found`, and return their number.
    """
    count = 0
    for edge, node in enumerate(sources):
        ask_ahead(positions, sources, edge)
        position = positions[node]
        is_new = position >> 31  # all ones or all zeros: a branch here would be a coin toss
        position += is_new & (known + count + 1)
        sources[edge] = positions[node] = position
        found[np.uint32(count)] = node
        count -= is_new
    return count


@compiled
def number_apart(
    sources: IntArray, claims: IntArray, nodes: IntArray, owners: IntArray
) -> tuple[IntArray, IntArray]:
    """As `number`, but each seed owns its own copy of a node. Also return the new ones' owners.

    `claims` is each edge's owner. `nodes` are those in the batch so far, and `owners` theirs.
    """
    positions = {(owners[place], node): place for place, node in enumerate(nodes)}
    found, count = np.empty((2, len(sources)), np.uint32), 0
    for edge, node in enumerate(sources):
        sources[edge] = positions.setdefault((claims[edge], node), len(nodes) + count)
        if sources[edge] == len(nodes) + count:
            found[0, count], found[1, count] = node, claims[edge]
            count += 1
    return found[0, :count], found[1, :count]
