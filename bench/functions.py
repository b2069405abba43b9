"""exp(A)·1 at every node, and exp(A) on the edges, against Taylor's series on real graphs."""

import sys

import numpy as np
import scipy.sparse as sp

import sme
from bench.common import header, real_graph, real_names, real_truth, row, timed
from tests.truth import taylor

COLUMNS = 24  # nodes, drawn by degree, all of whose edges are compared


def edge_errors(matrix, pairs, values):
    """Each node stands for one edge drawn at random, so its own edges share one weight."""
    nodes = np.unique(np.random.default_rng(0).choice(pairs.ravel(), COLUMNS))
    truth = taylor(
        matrix, sp.eye_array(matrix.shape[0], format="csc")[:, nodes].toarray(), rtol=1e-7
    )
    errors, weights = [], []
    for column, node in zip(truth.T, nodes, strict=True):
        edges, sides = np.nonzero(pairs == node)
        errors.append(np.abs(values[edges] / column[pairs[edges, 1 - sides]] - 1))
        weights.append(np.full(len(edges), 1 / len(edges)))
    errors, weights = np.concatenate(errors), np.concatenate(weights)
    within = np.quantile(errors, 0.95, weights=weights, method="inverted_cdf")
    return float(within), errors.max()


def main(*names):
    header("graph", "exp(A)·1: worst", "edges: 95% within", "worst", "stated", "probes", "s")
    for name in names or real_names():
        if real_truth(name)["top_eigenvalue"] > 700:
            continue
        matrix = sp.csr_array(real_graph(name), dtype=float)
        ones, pairs = np.ones(matrix.shape[0]), np.column_stack(sp.triu(matrix).nonzero())
        totals = np.abs(sme.apply(matrix, np.exp, ones).values / taylor(matrix, ones) - 1).max()
        seconds, found = timed(sme.entries, matrix, np.exp, pairs)
        assert found.values.min() > 0
        row(
            name,
            totals,
            *edge_errors(matrix, pairs, found.values),
            found.error,
            found.probes,
            seconds,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
