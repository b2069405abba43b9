"""Default subgraph centrality against networkx and XDiag, with the error that each reaches."""

import networkx as nx
import numpy as np
import scipy.sparse as sp
from primate.diagonal import xdiag
from primate.operators import MatrixFunction

import sme
from bench.common import header, real_graph, real_truth, row, timed

RACES = {
    "power": "networkx",
    "wiki-Vote": "networkx",
    "pubmed": "XDiag",
    "gemsec-deezer-HU": "XDiag",
    "com-dblp": "XDiag",
}
PEERS = {
    "networkx": (
        nx.from_scipy_sparse_array,
        lambda graph: [*nx.subgraph_centrality(graph).values()],
    ),
    "XDiag": (
        sp.csr_matrix,
        lambda matrix: xdiag(MatrixFunction(matrix, fun=np.exp, deg=40), m=288),
    ),
}


def error(values, truth):
    """The relative error that 95% of nodes stay within."""
    ratios = np.asarray(values)[truth["nodes"]] / np.exp(truth["log_centrality"][0])
    return np.quantile(np.abs(ratios - 1), 0.95)


def main():
    header("graph", "peer", "its s", "its error", "sme's s", "sme's error", "ratio", "device")
    for name, peer in RACES.items():
        convert, run = PEERS[peer]
        graph, truth = convert(real_graph(name)), real_truth(name)  # both start from this object
        sme.subgraph_centrality(graph)  # builds the kernels
        runs = [timed(sme.subgraph_centrality, graph, seed=seed) for seed in range(1, 6)]
        ours, result = sorted(runs, key=lambda each: each[0])[len(runs) // 2]
        theirs, values = timed(run, graph)
        row(
            name,
            peer,
            theirs,
            error(values, truth),
            ours,
            error(result.values, truth),
            theirs / ours,
            result.device,
        )


if __name__ == "__main__":
    main()
