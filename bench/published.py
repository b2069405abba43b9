"""The published estimator against the same loop on MKL, with the same probes and terms."""

import ctypes
import itertools
import os
import time

import numpy as np
import scipy.sparse as sp

import sme
from bench import families
from bench.common import header, load_mkl, real_graph, row, timed
from sme.backends import Probes
from sme.linalg import chebyshev
from sme.linalg.pattern.ordering import inverse, local_order
from sme.linalg.radius import spectral_radius
from sme.measures.shared.options import RunOptions

PROBES, TERMS = 1024, 64  # the defaults
BLOCKS = 16, 32, 128


def on_mkl(matrix, nodes, coefficients, bound, block, probes):
    """Clenshaw's loop in float32, with no allocation: one SpMM and one AXPY for each term."""
    from sparse_dot_mkl import dot_product_mkl

    saxpy = ctypes.CDLL(os.environ["MKL_RT"]).cblas_saxpy
    saxpy.argtypes = [ctypes.c_int, ctypes.c_float, *[ctypes.c_void_p, ctypes.c_int] * 2]
    whole, half = (sp.csr_matrix(matrix * (k / bound), dtype=np.float32) for k in (2, 1))
    total, seconds = np.zeros(len(nodes)), 0.0
    for part in Probes(0, nodes, range(probes)).blocks(block):
        z = part.to_dense().astype(np.float32)  # which is not timed
        start = time.perf_counter()
        x, y = z * np.float32(coefficients[-1]), np.zeros_like(z)
        for k in range(len(coefficients) - 2, -1, -1):
            dot_product_mkl(whole if k else half, x, out=y, out_scalar=-1.0)
            saxpy(z.size, coefficients[k], z.ctypes.data, 1, y.ctypes.data, 1)
            x, y = y, x
        total += np.einsum("ij,ij->i", x, z)
        seconds += time.perf_counter() - start
    return seconds, total / probes


def race(name, matrix):
    """MKL gets its best block and the better of two node orders for nothing. sme pays for all."""
    with RunOptions().session() as session:
        bound = 1.2 * spectral_radius(matrix, session, rtol=0.01)

    def function(x):
        return np.exp(20 * (x / bound - 1))

    def ours():
        settings = {"probes": PROBES, "terms": TERMS, "bounds": (-bound, bound)}
        return sme.diagonal(matrix, function, method="published", **settings).values

    def theirs(order, block, probes=PROBES, terms=TERMS):
        series = chebyshev.interpolate(chebyshev.sample(function, (-bound, bound), terms))
        ordered = matrix[order][:, order].sorted_indices()
        return on_mkl(ordered, order, series, bound, block, probes)

    orders = local_order(matrix), np.argsort(-np.diff(matrix.indptr), kind="stable")
    trials = itertools.product(orders, BLOCKS)
    order, block = min(trials, key=lambda each: theirs(*each, each[1], 8)[0] / each[1])
    ours()  # builds the kernels
    (their_seconds, expected), (seconds, found) = theirs(order, block), timed(ours)
    difference = np.linalg.norm(found - expected[inverse(order)]) / np.linalg.norm(expected)
    row(name, their_seconds, block, seconds, their_seconds / seconds, difference)


if __name__ == "__main__":
    load_mkl()
    header("graph", "MKL s", "its block", "sme s", "ratio", "difference")
    race("com-dblp", real_graph("com-dblp"))
    race("R-MAT 20", families.rmat(20))
