"""Plot the error of subgraph centrality against probes and terms, for both estimators."""

import numpy as np
from matplotlib.figure import Figure

import sme
from bench.common import IMAGES, real_graph, real_truth
from sme import functions
from sme.estimators.budget import Budget
from sme.estimators.engine import ALL, Estimate
from sme.estimators.walks.closed import Diagonal
from sme.estimators.walks.pieces import pieces
from sme.measures.shared.options import RunOptions
from tests.truth import excess_errors

GRAPHS = "power", "pubmed"
PROBES = 2 ** np.arange(4, 13)
HELD_PROBES = 1024


def published(matrix, truth, probes, terms=64):
    values = sme.diagonal(matrix, np.exp, method="published", probes=probes, terms=terms).values
    exact = np.exp(truth["log_centrality"][0])
    return np.quantile(np.abs(values - exact) / (exact - 1), 0.95)


def default(matrix, truth, probes, series_tolerance=1e-5):
    """The terms and the error of one round of the default estimator, with no audit."""
    with RunOptions().session() as session:
        (piece,), budget = pieces(matrix, functions.exp(), None, session), Budget(0.02)
        diagonal = Diagonal(piece, ALL, budget, session, series_tolerance, power=2)
        (estimate := Estimate(diagonal, budget, session)).add_round(probes, rough=False)
        logs = np.logaddexp(0, diagonal.logs(estimate.values))
    errors = excess_errors(logs, truth["log_centrality"][0][piece.nodes])
    return diagonal.num_terms, np.quantile(errors, 0.95)


def main():
    figure = Figure(figsize=(10, 4), layout="constrained")
    by_probes, by_terms = figure.subplots(1, 2, sharey=True)
    for index, name in enumerate(GRAPHS):
        given, colour = (real_graph(name), real_truth(name)), f"C{index}"
        by_probes.loglog(
            PROBES,
            [published(*given, n) for n in PROBES],
            "--",
            color=colour,
            label=f"{name}, published",
        )
        by_probes.loglog(
            PROBES,
            [default(*given, int(n))[1] for n in PROBES],
            "-o",
            color=colour,
            label=f"{name}, default",
        )
        terms = range(4, 41, 4)
        by_terms.plot(terms, [published(*given, HELD_PROBES, n) for n in terms], "--", color=colour)
        points = [default(*given, HELD_PROBES, share) for share in np.geomspace(2, 1e-9, 14)]
        by_terms.plot(*zip(*points, strict=True), "-o", color=colour)
    for axes in by_probes, by_terms:
        axes.axhline(0.02, color="grey", linewidth=0.8)
    by_probes.set(xlabel="probes", ylabel="error that 95% of nodes stay within")
    by_terms.set(xlabel=f"Chebyshev terms, at {HELD_PROBES:,} probes")
    figure.legend(loc="outside upper center", ncols=4)
    figure.savefig(IMAGES / "convergence.png", dpi=90)


if __name__ == "__main__":
    main()
