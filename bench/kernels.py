"""The fused Chebyshev step against MKL's SpMM alone, each at its best width and node order.

Name graphs to run only those. To hold both sides to AVX2, set
POCL_KERNELLIB_NAME=avx2 MKL_ENABLE_INSTRUCTIONS=AVX2.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import reverse_cuthill_mckee

from bench import families
from bench.common import best_seconds, header, load_mkl, real_graph, row, shown
from sme.backends import Probes, open_backend
from sme.core.progress import Progress
from sme.linalg.chebyshev import clenshaw
from sme.linalg.pattern.ordering import local_order

WIDTHS = 16, 32, 64, 128
TERMS = 25  # a usual series; drawing the probes is timed with it
GRAPHS = {
    "com-dblp": lambda: real_graph("com-dblp"),
    "R-MAT": lambda: families.rmat(20),
    "grid": lambda: families.grid(1000),
    "random": lambda: families.random(1_000_000, 0),
}


def fused_rate(matrix, width, device="cpu", compact=False):
    """G nonzero·columns a second, of whole steps: product, updates and probes."""
    operator = open_backend(device, 8192, Progress()).load(matrix, np.float32)
    bound = float(matrix.sum(axis=1).max())
    recurrence = clenshaw(np.ones(TERMS), (-bound, bound))
    width = min(width, operator.block_width)
    probes = Probes(0, np.arange(operator.size), range(width), compact=compact)
    return (
        matrix.nnz
        * width
        * (TERMS - 1)
        / best_seconds(operator.apply, recurrence, probes, repeats=2)
        / 1e9
    )


def mkl_rate(matrix, width):
    """The same for the product alone, into an array that is already there."""
    from sparse_dot_mkl import dot_product_mkl

    matrix = sp.csr_matrix(matrix, dtype=np.float32)
    x, y = np.random.default_rng(0).random((2, matrix.shape[0], width), np.float32)

    def products(keep):
        for _ in range(4):
            dot_product_mkl(matrix, x, out=y, out_scalar=keep)

    seconds = min(best_seconds(products, keep, repeats=2) for keep in (0.0, -1.0))
    return 4 * matrix.nnz * width / seconds / 1e9


def orders(matrix):
    yield "given", np.arange(matrix.shape[0])
    yield "degree", np.argsort(-np.diff(matrix.indptr), kind="stable")
    yield "RCM", reverse_cuthill_mckee(matrix, symmetric_mode=True)
    yield "sme's", local_order(matrix)


def copy_rate():
    """GB a second that two passes through memory reach, one read and one write, on all cores."""
    sources, targets = np.ones((2, os.cpu_count(), 1 << 26), np.float32)
    with ThreadPoolExecutor(len(sources)) as threads:
        seconds = best_seconds(lambda: list(threads.map(np.negative, sources, targets)))
    return 2 * sources.nbytes / seconds / 1e9


def traffic(matrix, rate, width):
    """GB a second: what a 16-bit step must move if x stays in the cache, and if it never does."""
    steps, row_bytes = rate / (matrix.nnz * width), 2 * width
    least = 4 * matrix.nnz + 3 * matrix.shape[0] * row_bytes  # x and y are read, and y is written
    return steps * least, steps * (least + matrix.nnz * row_bytes)


def main():
    print(f"The memory moves {copy_rate():.3g} GB/s.")
    columns = "float32", "ratio", "bfloat16", "width", "ratio", "GB/s if cached", "if not"
    header("graph", "MKL", "at", *columns)
    for name in sys.argv[1:] or GRAPHS:
        given, theirs = GRAPHS[name](), []
        for label, order in orders(given):
            matrix = given[order][:, order].sorted_indices()
            theirs += [(mkl_rate(matrix, width), f"{label} order, {width}") for width in WIDTHS]
        best, where = max(theirs)
        full, compact = (  # in sme's order
            max((fused_rate(matrix, width, compact=each), width) for width in WIDTHS[each:])
            for each in (False, True)
        )
        ours = full[0], full[0] / best, *compact, compact[0] / best
        row(shown(name), best, where, *ours, *traffic(matrix, *compact))


if __name__ == "__main__":
    load_mkl()
    main()
