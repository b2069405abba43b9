"""Random-walk features: their accuracy, and their speed beside SciPy and PyG.

Name one part, or none for all: `accuracy [GRAPH...]`, `speed` or `transforms`.
`against FOLDER [GRAPH...]` races another checkout of sme.
"""

import os
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import scipy.sparse as sp

import sme
from bench.common import best_seconds, header, real_graph, real_names, row, timed
from bench.families import power_law
from sme.graphs import as_graph
from sme.measures.features import FeatureOptions, compute_features
from tests.truth import SHARED
from tests.walk_truth import exact_returns, row_errors

FULL_TRUTH = 20_000  # nodes; a larger graph's truth is a sample
SAMPLE = 512


def walk(matrix, **options):
    options = FeatureOptions(["random_walk"], **options)
    return compute_features([as_graph(matrix, options)], options)[0]


def accuracy():
    """Each figure is the worst of three seeds."""
    header("graph", "nodes", "rows within 2%", "95% within", "stated", "worst", "least", "probes")
    for name in real_names():
        matrix = real_graph(name)
        size, runs = matrix.shape[0], [walk(matrix, seed=seed) for seed in range(3)]
        nodes = np.random.default_rng(1).permutation(size)[: size if size <= FULL_TRUTH else SAMPLE]
        truth = exact_returns(matrix, nodes=nodes)
        errors = np.array([row_errors(run.values[nodes], truth) for run in runs])
        share, usual = (
            np.mean(errors <= 0.02, axis=1).min(),
            np.quantile(errors, 0.95, axis=1).max(),
        )
        stated, probes = max(run.error for run in runs), max(run.probes for run in runs)
        least = min(float(run.values.min()) for run in runs)
        row(name, f"{size:,}", f"{share:.1%}", usual, stated, errors.max(), least, probes)


def speed():
    header("graph", "sme, s", "without OpenCL", "exact SciPy, float64", "float32", "times as fast")
    for name in "cora", "wiki-Vote", "pubmed":
        matrix = real_graph(name)
        walk(matrix)
        ours = np.median([timed(sme.random_walk_returns, matrix, seed=k)[0] for k in range(5)])
        host = timed(sme.random_walk_returns, matrix, device="scipy")[0]
        exact = [timed(exact_returns, matrix, dtype=kind)[0] for kind in (np.float64, np.float32)]
        row(name, ours, host, *exact, min(exact) / ours)


TIMING = """
import sys, time, scipy.sparse as sp, sme
for path in sys.argv[1:]:
    times = []
    for seed in range(3):
        matrix, start = sp.load_npz(path), time.perf_counter()
        sme.random_walk_returns(matrix, seed=seed)
        times.append(time.perf_counter() - start)
    print(sorted(times)[1])
"""


def against():
    """The median of three seeds, each on a fresh matrix, after a graph that warms the process."""
    folders, names = (Path(sys.argv.pop(1)), Path(__file__).parents[1]), real_names()
    with tempfile.TemporaryDirectory() as scratch:
        paths = [f"{scratch}/{place}.npz" for place in range(len(names) + 1)]
        for path, matrix in zip(
            paths, [power_law(9000, 30_000), *map(real_graph, names)], strict=True
        ):
            sp.save_npz(path, matrix, compressed=False)
        command = sys.executable, "-c", TIMING, *paths
        answers = (
            subprocess.check_output(command, cwd=folder, env=os.environ | {"PYTHONPATH": "."})
            for folder in folders
        )
        theirs, ours = (np.array(answer.split()[1:], float) for answer in answers)
    header("graph", "theirs, s", "ours, s", "times as fast")
    for cells in zip(names, theirs, ours, theirs / ours, strict=True):
        row(*cells)
    print(f"Geometric mean: {np.exp(np.log(theirs / ours).mean()):.2f}")


def transforms():
    import torch
    from torch_geometric import transforms as pyg
    from torch_geometric.data import Data

    from sme.gnn.transforms import AddRandomWalkPE, AddSubgraphCentrality

    def as_data(matrix):
        return Data(
            edge_index=torch.tensor(np.array(matrix.nonzero())).long(), num_nodes=matrix.shape[0]
        )

    sets = {}
    for name in "MUTAG", "PROTEINS", "IMDB-BINARY":
        data = np.load(SHARED / "gnn" / f"{name}.npz")
        owners, ends = data["graph_indicator"], data["edge_index"]
        whole = sp.csr_array((np.ones(ends.shape[1]), ends), shape=(len(owners),) * 2)
        firsts = np.searchsorted(owners, np.arange(owners.max() + 2))
        sets[name] = [as_data(whole[a:b, a:b]) for a, b in pairwise(firsts)]
    for size in 150, 500, 2000:
        sets[f"power law, {size:,} nodes"] = [as_data(power_law(size, 3 * size))]

    header("graphs", "number", "PyG, ms each", "AddRandomWalkPE", "times as fast", "centrality")
    for name, graphs in sets.items():
        theirs, ours, centrality = (
            1e3 * best_seconds(lambda f, each: list(map(f, each)), f, graphs) / len(graphs)
            for f in (pyg.AddRandomWalkPE(16), AddRandomWalkPE(16), AddSubgraphCentrality())
        )
        row(name, f"{len(graphs):,}", theirs, ours, theirs / ours, centrality)


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "speed": speed, "transforms": transforms}
    for part in (
        [{**parts, "against": against}[sys.argv.pop(1)]] if sys.argv[1:] else parts.values()
    ):
        part()
