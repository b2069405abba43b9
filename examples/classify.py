"""Classify graphs by their nearest neighbour in spectrum, beside netlsd's signatures.

    python examples/classify.py MUTAG.npz PROTEINS.npz IMDB-BINARY.npz

Each file holds a TUDataset collection (Morris et al. 2020) as the arrays `edge_index`,
`graph_indicator` and `graph_labels`, counted from 0. The comparison needs `pip install netlsd`.
"""

import sys
import time
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.spatial.distance import cdist

import sme


def load(path):
    data = np.load(path)
    owners, ends = data["graph_indicator"], data["edge_index"]
    whole = sp.csr_array((np.ones(ends.shape[1]), ends), shape=(len(owners),) * 2)
    firsts = np.searchsorted(owners, np.arange(owners.max() + 2))
    return [whole[a:b, a:b] for a, b in pairwise(firsts)], data["graph_labels"]


def accuracy(distances, labels):
    """Leave one out. Equally near graphs share the vote, so the file's order cannot help."""
    distances = distances + np.diag(np.full(len(labels), np.inf))
    nearest = distances <= distances.min(axis=1, keepdims=True) + 1e-9
    return np.mean((nearest & (labels[:, None] == labels)).sum(axis=1) / nearest.sum(axis=1))


def signature_distances(signatures):
    return cdist(signatures, signatures)


def netlsd_distances(graphs):
    import netlsd

    return signature_distances([netlsd.heat(sp.csr_matrix(graph)) for graph in graphs])


METHODS = {
    "adjacency": sme.spectral_distances,
    "Laplacian": lambda graphs: sme.spectral_distances(graphs, matrix="laplacian"),
    "normalized Laplacian": lambda graphs: sme.spectral_distances(
        graphs, matrix="normalized_laplacian"
    ),
    "heat trace": lambda graphs: signature_distances(
        np.array(sme.heat_trace(graphs, normalization="empty"))
    ),
}
if find_spec("netlsd"):
    METHODS["netlsd"] = netlsd_distances

for path in map(Path, sys.argv[1:] or sys.exit(__doc__)):
    graphs, labels = load(path)
    largest_class = np.unique(labels, return_counts=True)[1].max() / len(labels)
    print(f"{path.stem}: {len(graphs):,} graphs, {largest_class:.1%} in the largest class")
    for name, method in METHODS.items():
        start = time.perf_counter()
        distances = method(graphs)
        seconds = time.perf_counter() - start
        print(f"  {name:21} {accuracy(distances, labels):6.1%} {seconds:6.2f} s")
