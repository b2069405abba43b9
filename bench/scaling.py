"""How time, memory and the number of terms grow. Linux.

python -m bench.scaling [growth] [terms] [largest]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.sparse as sp

import sme
from bench import families
from bench.common import header, in_new_process, peak_bytes, real_graph, real_truth, row, timed
from bench.service import write_edge_list
from sme import functions
from sme.core.progress import Progress
from sme.estimators.budget import Budget
from sme.estimators.walks.pieces import pieces
from sme.estimators.walks.root import Factoring
from sme.measures.shared.options import RunOptions

SIZES = 100_000, 1_000_000
FAMILIES = {
    "power law": lambda size: families.power_law(size, 5 * size, 2.5, seed=3),
    "mesh": lambda size: families.mesh(size, seed=3),
}
TASKS = {
    "centrality": lambda matrix: sme.subgraph_centrality(
        matrix, 2 / np.diff(matrix.indptr).max() ** 0.5
    ),
    "spectrogram": sme.spectrogram,
    "features": lambda matrix: sme.node_features(matrix, beta=0.02),
}


def measure(task, path):
    """Seconds, ms for one term of one probe, and the peak MB, of a process that does only this."""
    TASKS[task](families.random(5000, 0))  # builds the kernels
    seconds, work, advance, last = [0.0], [0.0], Progress.advance, [0.0]

    def counting(progress, amount):
        now = time.perf_counter()
        if amount and progress.phase.startswith(("sampling", "sharpening")):
            seconds[0], work[0] = seconds[0] + now - last[0], work[0] + amount
        last[0] = now
        advance(progress, amount)

    Progress.advance = counting
    total = timed(TASKS[task], sp.load_npz(path))[0]
    return total, 1e3 * seconds[0] / work[0], peak_bytes() / 1e6


def growth():
    header("task", "graph", "s", "at 10×", "ms a term and probe", "ratio", "peak MB", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{size}.npz") for size in SIZES]
        for family, make in FAMILIES.items():
            for size, path in zip(SIZES, paths, strict=True):
                sp.save_npz(path, make(size), compressed=False)
            for task in TASKS:
                small, large = (in_new_process(measure, task, path) for path in paths)
                ratios = np.divide(large, small)
                row(
                    task,
                    family,
                    small[0],
                    large[0],
                    small[1],
                    ratios[1],
                    round(small[2]),
                    ratios[2],
                )


def terms():
    matrix, top = real_graph("4elt"), float(real_truth("4elt")["top_eigenvalue"])
    reaches = 1, 10, 100, 1000, 10_000
    with RunOptions().session() as session:
        found = [pieces(matrix, functions.exp(reach / top), None, session)[0] for reach in reaches]
    counts = [Factoring(piece, power=2).num_terms(Budget(0.02).exact_series) for piece in found]
    header("βλ₁", *(f"{reach:,}" for reach in reaches))
    row("terms", *(f"{count:,}" for count in counts))


def rank(path, beta):
    seconds, result = timed(sme.subgraph_centrality, path, beta)
    return result.probes, result.error, seconds, peak_bytes() / 1e9


def largest():
    """From an edge list of 3M nodes and 30M edges."""
    header("exponent", "β", "probes", "error", "s", "peak GB")
    with tempfile.TemporaryDirectory() as folder:
        write_edge_list(families.power_law(3_000_000, 30_000_000), path := Path(folder, "edges"))
        for beta in 1, 0.005:
            row(2.5, beta, *in_new_process(rank, path, beta))


if __name__ == "__main__":
    for part in growth, terms, largest:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
