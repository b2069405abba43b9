"""Where the dense product overtakes the sparse one: time and bytes stored, by size and density."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import scipy.sparse as sp
from matplotlib.figure import Figure

from bench.common import IMAGES, best_seconds, header, row
from sme.backends import Probes
from sme.backends.opencl.backend import OpenCLBackend
from sme.backends.opencl.drivers import find_devices
from sme.core.progress import Progress
from sme.linalg.chebyshev import clenshaw

SIZES = 512, 2048, 8192
DENSITIES = 0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.8
WIDTH, TERMS = 128, 9
PAIRS = (
    ("sme sparse", "sme dense"),
    ("SciPy sparse", "BLAS dense"),
    ("PyTorch sparse", "BLAS dense"),
)


def own_seconds(matrix, dense_from):
    device = next(device for device in find_devices() if device.problem is None)
    backend = OpenCLBackend(device, None, Progress(), replace(device.layout, dense_from=dense_from))
    operator, size = backend.load(matrix, np.float32), matrix.shape[0]
    recurrence, probes = (
        clenshaw(np.ones(TERMS), (-size, size)),
        Probes(0, np.arange(size), range(WIDTH)),
    )
    return best_seconds(operator.apply, recurrence, probes) / (TERMS - 1)


def seconds_for_a_product(matrix):
    block = np.random.default_rng(0).random((matrix.shape[0], WIDTH), np.float32)
    single = matrix.astype(np.float32)
    dense = single.toarray()

    def peer_seconds(left, right):
        return best_seconds(lambda: [left @ right for _ in range(TERMS - 1)], repeats=2) / (
            TERMS - 1
        )

    found = {
        "sme sparse": own_seconds(matrix, 2),
        "sme dense": own_seconds(matrix, 0),
        "SciPy sparse": peer_seconds(single, block),
        "BLAS dense": peer_seconds(dense, block),
    }
    if find_spec("torch"):
        import torch

        found["PyTorch sparse"] = peer_seconds(
            torch.from_numpy(dense).to_sparse_csr(), torch.from_numpy(block)
        )
    return found


def crossover(sparse, dense):
    """The density at which the two times are equal, interpolated on logarithmic axes."""
    lead = np.maximum.accumulate(np.log(np.divide(sparse, dense)))
    return float(np.exp(np.interp(0, lead, np.log(DENSITIES), np.nan, np.nan)))


def main():
    figure = Figure(figsize=(11, 6), layout="constrained")
    crossovers = {}
    for size, (time_axes, byte_axes) in zip(
        SIZES, figure.subplots(2, len(SIZES), sharex=True).T, strict=True
    ):
        matrices = [
            sp.random_array((size, size), density=d, format="csr", rng=0) for d in DENSITIES
        ]
        times = [seconds_for_a_product(matrix) for matrix in matrices]
        stored = {
            "CSR": [(8 * m.nnz + 4 * size) / 1e6 for m in matrices],
            "dense": [4 * size**2 / 1e6] * len(matrices),
        }
        curves = {name: [1e3 * each[name] for each in times] for name in times[0]}
        header(
            f"density at {size} rows",
            *(f"{name}, ms" for name in curves),
            *(f"{name}, MB" for name in stored),
        )
        for cells in zip(DENSITIES, *curves.values(), *stored.values(), strict=True):
            row(*cells)
        crossovers[size] = [
            crossover(curves[a], curves[b]) if a in curves else "not installed" for a, b in PAIRS
        ]

        for axes, lines, unit in (
            (time_axes, curves, "ms for 128 columns"),
            (byte_axes, stored, "MB stored"),
        ):
            for name, values in lines.items():
                axes.loglog(
                    DENSITIES, values, "--" if "dense" in name else "-o", label=name, markersize=3
                )
            axes.set(ylabel=unit)
        time_axes.axvline(crossovers[size][0], color="grey", linewidth=0.8, label="sme's crossover")
        time_axes.set(title=f"{size:,} rows")
        byte_axes.set(xlabel="density")
    time_axes.legend(fontsize="small")
    byte_axes.legend(fontsize="small")
    figure.savefig(IMAGES / "density.png", dpi=90)

    header("rows", *(f"{a} = {b}" for a, b in PAIRS))
    for size, found in crossovers.items():
        row(size, *found)


if __name__ == "__main__":
    main()
