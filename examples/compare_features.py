"""Train a small GraphSAGE on each kind of node feature, beside a log-degree baseline.

    python examples/compare_features.py skip-links airports-usa.npz cora.npz MUTAG.npz

`skip-links` is generated: 15 graphs of each of ten kinds, in which every node has degree 4 (Murphy
et al. 2019). A file holds `edge_index`, and either node labels `y` or the `graph_indicator` and
`graph_labels` of a set of graphs. It may add the masks of a split, and features as the CSR parts
`x_data`, `x_indices`, `x_indptr` and `x_shape`. Ours are appended to those as they come, and
in the last column times their typical nonzero entry.

Each cell is the test accuracy at the best validation epoch: its mean and standard error over ten
seeds. A seed also draws the split, 60:20:20, unless the file has one.
"""

import sys
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import networkx as nx
import numpy as np
import scipy.sparse as sp
import torch
from torch import nn

import sme

SEEDS, EPOCHS, WIDTH = 10, 100, 32
SKIPS = 2, 3, 4, 5, 6, 9, 11, 12, 13, 16  # on a ring of 41 nodes, no two give the same graph
CHOICES = {
    "none": [],
    "log degree": ["degree"],
    "centrality": ["centrality"],
    "random walk": ["random_walk"],
    "heat": ["heat"],
    "all three": ["centrality", "random_walk", "heat"],
    "all and degree": ["degree", "centrality", "random_walk", "heat"],
}


@dataclass
class Task:
    """Several graphs have a label each. A single graph has one for each node."""

    graphs: list
    labels: np.ndarray
    x: np.ndarray | None = None
    split: list | None = None


def load(name):
    if name == "skip-links":
        rings = [nx.to_scipy_sparse_array(nx.circulant_graph(41, [1, skip])) for skip in SKIPS]
        orders = [np.random.default_rng(copy).permutation(41) for copy in range(15)]
        graphs = [ring[order][:, order] for ring in rings for order in orders]
        return Task(graphs, np.repeat(np.arange(len(rings)), len(orders)))
    data = np.load(name)
    size, ends = len(data["y" if "y" in data else "graph_indicator"]), data["edge_index"]
    whole = sp.csr_array((np.ones(ends.shape[1]), ends), shape=(size, size))
    if "graph_indicator" in data:
        firsts = np.searchsorted(data["graph_indicator"], np.arange(len(data["graph_labels"]) + 1))
        return Task([whole[a:b, a:b] for a, b in pairwise(firsts)], data["graph_labels"])
    if "x_data" not in data:
        return Task([whole], data["y"])
    x = sp.csr_array((data["x_data"], data["x_indices"], data["x_indptr"]), tuple(data["x_shape"]))
    split = [np.flatnonzero(data[f"{part}_mask"]) for part in ("train", "val", "test")]
    return Task([whole], data["y"], x.toarray(), split)


def columns(graphs, kind):
    if kind != "degree":
        return np.vstack(sme.node_features(graphs, [kind]))
    logs = np.log1p(np.concatenate([graph.sum(axis=1) for graph in graphs]))
    return logs[:, None] / logs.max()


def typical(x):
    return np.sqrt(np.mean(x[x != 0] ** 2))


class RowMeans(torch.autograd.Function):
    """A product with a constant SciPy matrix, several times as fast as torch's sparse one."""

    @staticmethod
    def forward(context, matrix, x):
        context.matrix = matrix
        return torch.from_numpy(matrix @ x.detach().numpy())

    @staticmethod
    def backward(context, gradient):
        return None, torch.from_numpy(context.matrix.T @ gradient.numpy())


def averaging(blocks):
    matrix = sp.block_diag(blocks, "csr", np.float32)
    matrix = sp.csr_array(
        matrix / np.maximum(matrix.sum(axis=1), 1).reshape(-1, 1), dtype=np.float32
    )
    return lambda x: RowMeans.apply(matrix, x)


class Sage(nn.Module):
    def __init__(self, num_inputs, num_classes, neighbours, pool):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(size, 2 * WIDTH) for size in (num_inputs, WIDTH))
        self.head, self.neighbours, self.pool = nn.Linear(WIDTH, num_classes), neighbours, pool

    def forward(self, x):
        for layer in self.layers:
            own, others = layer(x).chunk(2, dim=1)
            x = (own + self.neighbours(others)).relu()
        return self.head(self.pool(x))


def accuracies(task, features):
    """Without features of its own, a task's inputs are standardised, as a batch norm would."""
    if task.x is None:
        x = np.hstack([np.zeros((sum(graph.shape[0] for graph in task.graphs), 1)), *features])
        x = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-5)
    else:
        x = np.hstack([task.x, *features])
    x = torch.tensor(x, dtype=torch.float32)
    labels = torch.tensor(np.unique(task.labels, return_inverse=True)[1])
    neighbours, pool = averaging(task.graphs), nn.Identity()
    if len(task.graphs) > 1:
        pool = averaging([sp.csr_array(np.ones((1, graph.shape[0]))) for graph in task.graphs])
    for seed in range(SEEDS):
        torch.manual_seed(seed)
        cuts = [int(share * len(labels)) for share in (0.6, 0.8)]
        split = task.split or torch.randperm(len(labels)).tensor_split(cuts)
        yield train(Sage(x.shape[1], int(labels.max()) + 1, neighbours, pool), x, labels, *split)


def train(model, x, labels, training, validation, test):
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)
    history = []
    for _ in range(EPOCHS):
        optimizer.zero_grad()
        scores = model(x)
        nn.functional.cross_entropy(scores[training], labels[training]).backward()
        optimizer.step()
        right = (scores.argmax(dim=1) == labels).double()
        history.append((float(right[validation].mean()), float(right[test].mean())))
    return max(reversed(history), key=lambda pair: pair[0])[1]


def cell(task, kinds, factor=1):
    features = [factor * columns(task.graphs, kind) for kind in kinds]
    found = 100 * np.array(list(accuracies(task, features)))
    return f"{found.mean():.1f} ± {found.std(ddof=1) / len(found) ** 0.5:.1f}"


if __name__ == "__main__":
    names = sys.argv[1:] or sys.exit(__doc__)
    torch.set_num_threads(1)
    titles = "data", *CHOICES, "all three, scaled to x"
    print("|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")
    for name in names:
        task = load(name)
        cells = [cell(task, kinds) for kinds in CHOICES.values()]
        cells.append("" if task.x is None else cell(task, CHOICES["all three"], typical(task.x)))
        print("|", " | ".join([Path(name).stem, *cells]), "|", flush=True)
