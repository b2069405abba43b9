"""Predict PubMed's citations, with and without communicability, beside common neighbours.

A tenth of the links are held out for the test, and a twentieth to choose the epoch. Of the rest,
the model learns to predict 30% from the other 70%. Every feature is computed from the `edge_index`
of its own split, which never holds the links that it is asked about.
"""

import argparse

import numpy as np
import pubmed
import scipy.sparse as sp
import torch
from scipy.stats import mannwhitneyu
from torch_geometric.nn import MLP, GraphSAGE
from torch_geometric.transforms import RandomLinkSplit

from sme.gnn import AddCommunicability, LinkNeighborLoader

WIDTH = 32


class Predictor(torch.nn.Module):
    """Scores a link from the product of its ends' embeddings, and from its own `feature`."""

    def __init__(self, data, feature):
        super().__init__()
        self.feature, self.words = feature, torch.nn.Linear(data.num_features, WIDTH)
        self.encoder = GraphSAGE(WIDTH, WIDTH, num_layers=2)
        self.decoder = MLP([WIDTH + (data[feature].shape[1] if feature else 0), WIDTH, 1])

    def forward(self, graph):
        embeddings = self.encoder(self.words(graph.x), graph.edge_index)
        sources, targets = embeddings[graph.edge_label_index]
        columns = [sources * targets, *([graph[self.feature]] if self.feature else [])]
        return self.decoder(torch.cat(columns, dim=1)).ravel()


def split(data, beta):
    """The graphs to train, to validate and to test on, each with its features."""
    parts = RandomLinkSplit(0.05, 0.1, is_undirected=True, disjoint_train_ratio=0.3)(data)
    for part in parts:
        ends = part.edge_index.numpy()
        adjacency = sp.csr_array((np.ones(part.num_edges), ends), shape=part.size())
        sources, targets = part.edge_label_index.numpy()
        assert not adjacency[sources, targets][part.edge_label.numpy() == 1].any(), (
            "a link has leaked"
        )
        counts = adjacency[sources].multiply(adjacency[targets]).sum(axis=1)
        part.link_common_neighbours = torch.tensor(counts).float().log1p()[:, None]
        yield AddCommunicability(beta, edges=False)(part)


def auc(scores, graph):
    """The chance that a link scores above a pair without one."""
    links, others = scores[graph.edge_label == 1], scores[graph.edge_label == 0]
    return float(mannwhitneyu(links, others).statistic) / (len(links) * len(others))


def trained_auc(feature, train, valid, test, seed, epochs):
    """The test's AUC, at the epoch that does best in validation."""
    torch.manual_seed(seed)
    model, found = Predictor(train, feature), []
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    links = train.edge_label_index, train.edge_label
    loader = LinkNeighborLoader(train, [10, 10], *links, batch_size=2048, shuffle=True, seed=seed)
    for _ in range(epochs):
        model.train()
        for batch in loader:
            optimizer.zero_grad()
            torch.nn.BCEWithLogitsLoss()(model(batch), batch.edge_label).backward()
            optimizer.step()
        with torch.no_grad():
            found.append([auc(model.eval()(graph), graph) for graph in (valid, test)])
    return max(found)[1]


def compare(data, seed, epochs, beta):
    torch.manual_seed(seed)
    *_, test = parts = list(split(data, beta))
    features = {
        "GraphSAGE": None,
        "GraphSAGE with common neighbours": "link_common_neighbours",
        "GraphSAGE with communicability": "link_communicability",
    }
    return {
        "common neighbours alone": auc(test.link_common_neighbours[:, 0], test),
        "communicability alone": auc(test.link_communicability[:, 0], test),
    } | {name: trained_auc(feature, *parts, seed, epochs) for name, feature in features.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="an .npz of PubMed; without it, PyG downloads one")
    parser.add_argument("--seeds", type=int, default=10, help="how many splits to try")
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--beta", type=float, default=0.25)
    arguments = parser.parse_args()
    whole, runs = pubmed.load(arguments.data), []
    for seed in range(arguments.seeds):
        runs.append(compare(whole, seed, arguments.epochs, arguments.beta))
        print(f"seed {seed}:", *(f"{value:.4f}" for value in runs[-1].values()), flush=True)
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"{name}: AUC {np.mean(values):.3f} ± {np.std(values):.3f}")
