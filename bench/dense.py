"""Up to 4,096 rows, no call should take over three times dense eigh plus 20 ms."""

import sys

import networkx as nx
import numpy as np
import scipy.sparse as sp

import sme
from bench import families
from bench.common import header, row, timed
from sme import functions

SIZES = 100, 512, 513, 1024, 2048, 4096


def graphs(size):
    hubs = sp.csr_array(nx.to_scipy_sparse_array(nx.barabasi_albert_graph(size, 3, 0), dtype=float))
    upper = sp.triu(np.random.default_rng(0).random((size, size)) < 0.5, 1)
    return {
        "hubs": hubs,
        "weighted": families.reweighted(hubs, 2),
        "half dense": sp.csr_array(upper + upper.T, dtype=float),
    }


def calls(matrix, radius):
    laplacian, weighted = sp.csr_array(sp.csgraph.laplacian(matrix)), {"weighted": True}
    return {
        "spectrogram": lambda: sme.spectrogram(matrix, **weighted),
        "normalized spectrogram": lambda: sme.spectrogram(
            matrix, matrix="normalized_laplacian", **weighted
        ),
        "heat trace": lambda: sme.heat_trace(matrix, matrix="laplacian", **weighted),
        "trace of log": lambda: sme.trace(laplacian, functions.log(1e-3)),
        "trace of abs": lambda: sme.trace(matrix, np.abs),
        "trace of sinh": lambda: sme.trace(matrix, functions.sinh(2 / radius)),
        "centrality, βλ₁ = 2": lambda: sme.subgraph_centrality(matrix, 2 / radius, **weighted),
        "centrality, βλ₁ = 18": lambda: sme.subgraph_centrality(matrix, 18 / radius, **weighted),
        "diagonal of sinh": lambda: sme.diagonal(matrix, functions.sinh(5 / radius)),
        "diagonal of a resolvent": lambda: sme.diagonal(matrix, functions.resolvent(0.99 / radius)),
        "diagonal of a root": lambda: sme.diagonal(laplacian, np.sqrt),
        "diagonal of cos": lambda: sme.diagonal(matrix, np.cos),
    }


def best(call, *arguments):
    first = timed(call, *arguments)[0]
    return first if first > 2 else min(timed(call, *arguments)[0] for _ in range(2))


def main(*sizes):
    header(
        "rows", "graph", "eigh, s", "the slowest call", "s", "share of the limit", "median share"
    )
    for size in map(int, sizes or SIZES):
        for name, matrix in graphs(size).items():
            eigh, radius = best(np.linalg.eigh, matrix.toarray()), sp.linalg.eigsh(matrix, 1)[0][0]
            times = {label: best(call) for label, call in calls(matrix, abs(radius)).items()}
            slowest, limit = max(times, key=times.get), 3 * eigh + 0.02
            shares = np.array(list(times.values())) / limit
            row(size, name, eigh, slowest, times[slowest], shares.max(), float(np.median(shares)))
            if sizes:
                print(
                    {
                        label: round(seconds / limit, 2)
                        for label, seconds in times.items()
                        if seconds > 0.7 * limit
                    }
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
