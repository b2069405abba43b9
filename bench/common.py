"""What the benchmarks share: the data, the clock and the table."""

import functools
import multiprocessing
import os
import re
import sys
import time
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import eigsh

import sme
from bench import families
from tests.truth import SHARED, eigenvalues, log_values_at

HAS_DATA = (SHARED / "graphs").is_dir()
IMAGES = Path(__file__).parents[1] / ("docs/images" if HAS_DATA else "build")
WHOLE_TRUTH, TRUTH_NODES = 3000, 64  # a larger graph has its truth at a sample of nodes


def real_names():
    """The graphs named on the command line, or else all of the data folder's."""
    found = [path.stem for path in sorted(SHARED.glob("graphs/*.npz"))]
    return sys.argv[1:] or found or [name for name in families.STAND_INS if "." not in name]


def real_graph(name):
    """Without the data folder, a generated graph of that kind and size."""
    if HAS_DATA:
        return sp.csr_array(sp.load_npz(SHARED / "graphs" / f"{name}.npz"), dtype=float)
    if name not in families.STAND_INS:
        sys.exit(f"{name} needs the folder {SHARED}, which docs/benchmarks.md describes.")
    IMAGES.mkdir(exist_ok=True)
    return _generated(name).copy()


def real_truth(name):
    return np.load(SHARED / "truth" / f"{name}.npz") if HAS_DATA else _computed_truth(name)


def shown(name):
    """A generated graph must not pass for the real one."""
    return name if HAS_DATA or name not in families.STAND_INS else f"stand-in for {name}"


@functools.cache
def _generated(name):
    family, size = families.STAND_INS[name]
    return family(size, 0)


@functools.cache
def _computed_truth(name):
    matrix = real_graph(name)
    top = eigsh(matrix, 1, which="LA", return_eigenvectors=False)[0]
    nodes = np.flatnonzero(np.diff(matrix.indptr))
    if len(nodes) > WHOLE_TRUTH:
        nodes = np.random.default_rng(0).choice(nodes, TRUTH_NODES, replace=False)
    betas = np.array([1, 2 / top])
    logs = np.array([log_values_at(matrix, beta, nodes, np.float64) for beta in betas])
    return {"nodes": nodes, "betas": betas, "top_eigenvalue": top, "log_centrality": logs}


def timed(function, *args, **options):
    """The seconds that one call takes, and its result."""
    time.sleep(0.2)  # another library's threads may still be spinning
    start = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - start, result


def best_seconds(function, *args, repeats=3, **options):
    """The least of several times, after a call that builds and warms."""
    function(*args, **options)
    return min(timed(function, *args, **options)[0] for _ in range(repeats))


def in_new_process(function, *args, seconds=None):
    """The function's result, or None if it takes longer than that."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(function, args).get(seconds)
        except multiprocessing.TimeoutError:
            return None


def peak_bytes(process="self"):
    """The most memory that a process has held, on Linux."""
    status = Path(f"/proc/{process}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])


def load_mkl():
    """pip puts MKL where neither its loader nor sparse_dot_mkl looks, so start again."""
    library = next(Path(sys.prefix, "lib").glob("libmkl_rt.so*"), None)
    if library and "MKL_RT" not in os.environ:
        found = {"MKL_RT": str(library), "LD_LIBRARY_PATH": str(library.parent)}
        os.execve(sys.executable, sys.orig_argv, os.environ | found)


def header(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells):
    """Print a row of a Markdown table."""
    texts = (f"{cell:.3g}" if isinstance(cell, float) else shown(str(cell)) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def real_factor(name):
    """A graph of the data folder, or one of its small published files, without loops."""
    path = SHARED / "files" / name
    matrix = sme.read_graph(path).adjacency if path.exists() else real_graph(name)
    upper = sp.triu(matrix, 1).astype(bool).astype(float)
    return sp.csr_array(upper + upper.T)


def cartesian_product(first, second, kind="adjacency"):
    """A large graph with a known spectrum: the sums of its factors' eigenvalues."""
    a, b = real_factor(first), real_factor(second)
    return sp.csr_array(sp.kronsum(a, b)), np.add.outer(
        eigenvalues(a, kind), eigenvalues(b, kind)
    ).ravel()
