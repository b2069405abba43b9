"""What the PubMed examples share: the data, the training loop and the plot.

PubMed is the citation graph of Namata, London, Getoor and Huang (2012), in the split of Yang, Cohen
and Salakhutdinov (2016): 60 papers to train on, 500 to validate and 1,000 to test.
"""

import argparse
import statistics

import numpy as np
import scipy.sparse as sp
import torch
from matplotlib.figure import Figure
from torch_geometric.data import Data
from torch_geometric.datasets import Planetoid

from sme.gnn import layerwise_inference


def command_line(description, plot, epochs):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", nargs="?", help="an .npz of PubMed; without it, PyG downloads one")
    parser.add_argument("--seeds", type=int, default=5, help="how many models to train")
    parser.add_argument("--epochs", type=int, default=epochs)
    parser.add_argument("--plot", default=plot, help="where the loss plot goes")
    parser.add_argument("--no-compile", action="store_true", help="if there is no C++ compiler")
    return parser


def load(path):
    """The .npz holds edge_index, y, three masks, and x as the parts of a CSR matrix."""
    if path is None:
        return Planetoid("data", "PubMed")[0]
    arrays = np.load(path)
    x = sp.csr_array(tuple(arrays[f"x_{part}"] for part in ("data", "indices", "indptr")))
    keys = "edge_index", "y", "train_mask", "val_mask", "test_mask"
    return Data(torch.from_numpy(x.toarray()), **{key: torch.tensor(arrays[key]) for key in keys})


def loss_sum(model, x, edge_index, y, counted):
    """A mask that multiplies keeps every shape fixed. One that indexes would not."""
    losses = torch.nn.functional.cross_entropy(model(x, edge_index), y, reduction="none")
    return (losses * counted).sum()


def train(title, data, new_model, new_loader, mask_name, arguments):
    """Train a model for each seed, test it on the whole graph, and plot the losses."""
    step, steps = torch.compile(loss_sum, fullgraph=True, disable=arguments.no_compile), 0
    curves, accuracies = [], []
    for seed in range(arguments.seeds):
        torch.manual_seed(seed)
        model, loader = new_model(), new_loader(seed)
        optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)
        curves.append([])
        for _ in range(arguments.epochs):
            total = 0.0
            for batch in loader:
                counted = batch[mask_name]
                with torch.compiler.set_stance("fail_on_recompile" if steps else "default"):
                    loss = step(model, batch.x, batch.edge_index, batch.y, counted)
                optimizer.zero_grad()
                (loss * len(loader) / data.train_mask.sum()).backward()
                optimizer.step()
                total, steps = total + loss.item(), steps + 1
            curves[-1].append(total / int(data.train_mask.sum()))
        is_right = layerwise_inference(model, data).argmax(dim=1) == data.y
        valid, test = (is_right[mask].float().mean() for mask in (data.val_mask, data.test_mask))
        accuracies.append(float(test))
        print(f"seed {seed}: validation {valid:.1%}, test {test:.1%}; {loader.padding}")
    mean = statistics.mean(accuracies)
    print(f"Mean test accuracy: {mean:.1%}")
    if not arguments.no_compile:
        print(f"One compilation served all {steps:,} steps.")
    plot(f"{title}: {mean:.1%} test accuracy", curves, arguments.plot)


def plot(title, curves, path):
    axes = Figure(figsize=(6, 3.4), layout="constrained").subplots()
    for seed, curve in enumerate(curves):
        axes.plot(range(1, len(curve) + 1), curve, linewidth=1, label=f"seed {seed}")
    axes.set(title=title, xlabel="epoch", ylabel="training loss", ylim=(0, None))
    axes.legend(frameon=False)
    axes.figure.savefig(path, dpi=120)
