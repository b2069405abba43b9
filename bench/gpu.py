"""On a GPU: the fused step beside cuSPARSE's SpMM, then time and energy beside the CPU's."""

import importlib.util

import numpy as np
import scipy.sparse

import sme
from bench import families
from bench.common import best_seconds, header, row
from bench.kernels import WIDTHS, fused_rate
from sme.linalg.pattern.ordering import local_order

PRODUCTS = 10


def cusparse_rate(matrix, width):
    """G nonzero·columns a second of the product alone, into an array that is already there."""
    import cupy
    import cupyx.cusparse
    import cupyx.scipy.sparse

    on_gpu = cupyx.scipy.sparse.csr_matrix(scipy.sparse.csr_matrix(matrix, dtype=np.float32))
    x, y = (cupy.ones((matrix.shape[0], width), np.float32, order="F") for _ in range(2))

    def products():
        for _ in range(PRODUCTS):
            cupyx.cusparse.spmm(on_gpu, x, y)
        cupy.cuda.Device().synchronize()

    return PRODUCTS * matrix.nnz * width / best_seconds(products) / 1e9


def main():
    graphs = {"R-MAT 20": families.rmat(20), "grid 1000²": families.grid(1000)}
    has_cupy = importlib.util.find_spec("cupy")
    header("graph", "fused step", "cuSPARSE", "ratio")
    for name, given in graphs.items():
        order = local_order(given)
        matrix = given[order][:, order].sorted_indices()
        ours = max(fused_rate(matrix, width, "gpu") for width in WIDTHS)
        if has_cupy:
            theirs = max(cusparse_rate(matrix, width) for width in WIDTHS)
            row(name, ours, theirs, ours / theirs)
        else:
            row(name, ours, "needs CuPy", "")
    print(sme.compare_energy(graphs["R-MAT 20"], beta=0.01))


if __name__ == "__main__":
    main()
