"""The walk measures against SciPy, NetworKit and subgraph centrality, and their memory.

Run `python -m bench.measures PART [GRAPH …]`, where PART is totals, katz, diagonals or memory. Each
of our calls gets a fresh copy of the matrix, so that its set-up counts.
"""

import sys

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import cg, expm_multiply

import sme
from bench import families
from bench.common import header, in_new_process, peak_bytes, real_graph, row, timed

GRAPHS = "luxembourg_osm", "com-dblp", "cnr-2000", "power law"
DIAGONALS = "resolvent_centrality", "hub_centrality", "authority_centrality", "related_nodes"
TAKE_ARCS = "total_communicability", "katz_centrality", "hub_centrality", "authority_centrality"
REPEATS = 3
NODES, ARCS = 1_000_000, 10_000_000


def graphs():
    for name in sys.argv[2:] or GRAPHS:
        yield (
            name,
            families.power_law(100_000, 500_000) if name == "power law" else real_graph(name),
        )


def ours(measure, matrix, *args, repeats=REPEATS, **options):
    """The quickest of several runs. A small graph has built the kernels."""
    measure(families.power_law(5000, 20_000), **_warming(measure))
    runs = [timed(measure, matrix.copy(), *args, progress=False, **options) for _ in range(repeats)]
    return min(runs, key=lambda run: run[0])


def _warming(measure):
    return {"node": 0} if measure is sme.related_nodes else {}


def largest_error(values, truth):
    return float(np.abs(values / truth - 1).max())


def totals():
    header("graph", "β", "expm_multiply s", "sme s", "ratio", "largest difference")
    for name, matrix in graphs():
        radius, ones = sme.spectral_radius(matrix).value, np.ones(matrix.shape[0])
        for label, beta in ("1", 1.0), ("2/λ₁", 2 / radius):
            seconds, result = ours(sme.total_communicability, matrix, beta)
            # Past float64 SciPy gives no numbers, but its time is still that of the work.
            with np.errstate(all="ignore"):
                runs = [
                    timed(expm_multiply, beta * matrix, ones)
                    for _ in range(1 if beta == 1 else REPEATS)
                ]
                theirs, values = min(runs, key=lambda run: run[0])
                difference = largest_error(result.values, values)
            row(name, label, theirs, seconds, theirs / seconds, difference)


def katz():
    """NetworKit gets the loosest of its tolerances that keeps every node within our 1e-6."""
    import networkit as nk

    header("graph", "NetworKit s", "its error", "sme s", "its error", "ratio")
    for name, matrix in graphs():
        alpha, size = 0.85 / sme.spectral_radius(matrix).value, matrix.shape[0]
        truth = cg(sp.eye_array(size) - alpha * matrix, np.ones(size), rtol=1e-14)[0]
        seconds, result = ours(sme.katz_centrality, matrix, alpha)
        upper = sp.triu(matrix, format="coo")
        graph = nk.GraphFromCoo(tuple(np.array(upper.coords, np.uint64)), size)
        for tolerance in 10.0 ** -np.arange(3, 16):
            theirs, found = timed(nk.centrality.KatzCentrality(graph, alpha, 0, tolerance).run)
            # Its scores leave out the walk of length 0, and have the norm 1.
            error = largest_error(1 + np.linalg.norm(truth - 1) * np.array(found.scores()), truth)
            if error <= 1e-6:
                break
        for _ in range(REPEATS - 1):
            again = timed(nk.centrality.KatzCentrality(graph, alpha, 0, tolerance).run)[0]
            theirs = min(theirs, again)
        row(name, theirs, error, seconds, largest_error(result.values, truth), theirs / seconds)


def diagonals():
    header("graph", "subgraph centrality s", *DIAGONALS, "communicability")
    for name, matrix in graphs():
        base = ours(sme.subgraph_centrality, matrix, "auto", repeats=2)[0]
        start = {"related_nodes": [int(np.diff(matrix.indptr).argmax())], "communicability": [None]}
        times = [
            ours(getattr(sme, each), matrix, *start.get(each, []), "auto", repeats=2)[0]
            for each in (*DIAGONALS, "communicability")
        ]
        row(name, base, *(f"{seconds / base:.1f}×" for seconds in times))


def _peak(name):
    """Both ends of an arc follow a power law, independently."""
    random, weights = np.random.default_rng(0), np.arange(1, NODES + 1) ** (-2 / 3)
    ends = [
        random.choice(NODES, ARCS, p=random.permutation(weights) / weights.sum()).astype(np.int32)
        for _ in range(2)
    ]
    matrix = sp.csr_array((np.ones(ARCS, bool), ends), shape=(NODES, NODES))
    del ends
    seconds, result = timed(getattr(sme, name), matrix, progress=False)
    return result.graph.edges, seconds, peak_bytes() / 1e9


def memory():
    header("measure", "arcs", "s", "peak GB")
    for name in sys.argv[2:] or (*TAKE_ARCS, "spectral_radius"):
        row(name, *in_new_process(_peak, name))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (totals, katz, diagonals, memory)}
    for part in [parts[sys.argv[1]]] if sys.argv[1:] else parts.values():
        part()
