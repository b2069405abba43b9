"""Plot the error of subgraph centrality against probes and terms, for both estimators."""

import numpy as np
from matplotlib.figure import Figure

import sme
from bench.common import IMAGES, real_graph, real_truth
from sme.estimators.exponential.root import Factoring
from sme.estimators.exponential.squares import RowSquares
from sme.estimators.rounds import Rounds
from sme.linalg.deflation import Deflation
from sme.linalg.subspace import Subspace
from sme.measures.options import RunOptions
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
    bound = 1.01 * float(truth["top_eigenvalue"])
    with RunOptions().session() as session:
        operator = session.load(matrix, np.float32)
        root = Factoring(matrix, 1, bound).root(operator, series_tolerance, count_triangles=True)
        deflation = Deflation.converge(Subspace(operator, bound, -bound, 0), lambda x: x / 2)
        squares = RowSquares(root, deflation)
        rounds = Rounds(matrix, root.num_terms, np.random.default_rng(0), session)
        rounds.add(probes, lambda drawn: squares.remainder(operator, drawn))
        stored = squares.deflated(operator) + rounds.mean
    logs = np.logaddexp(0, root.log_excess(root.log_row_squares(stored)))
    return root.num_terms, np.quantile(excess_errors(logs, truth["log_centrality"][0]), 0.95)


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
