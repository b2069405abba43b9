"""The default estimator's errors on real graphs, beside the published estimator's."""

import numpy as np

import sme
from bench.common import header, real_graph, real_names, real_truth, row, timed
from tests.truth import excess_errors, log_values_at


def published_errors(matrix, beta, truth, logs):
    """Relative to value − 1, as ours are. exp is shifted by λ₁, so that it cannot overflow."""
    shift = float(truth["top_eigenvalue"])
    seconds, found = timed(
        sme.diagonal, matrix, lambda x: np.exp(beta * (x - shift)), method="published"
    )
    with np.errstate(over="ignore", invalid="ignore"):
        ratios = found.values[truth["nodes"]] * np.exp(np.minimum(beta * shift - logs, 700))
        errors = np.abs(ratios - 1)[logs > 0] / -np.expm1(-logs[logs > 0])
    return np.quantile(errors, 0.95, method="higher"), f"{np.mean(found.values < 0):.0%}", seconds


def main():
    header(
        "graph",
        "β",
        "95% within",
        "stated",
        "worst",
        "top 100",
        "probes",
        "s",
        "published: 95% within",
        "negative",
        "s",
    )
    for name in real_names():
        matrix, truth = real_graph(name), real_truth(name)
        for beta, logs in zip(truth["betas"], truth["log_centrality"], strict=True):
            sme.subgraph_centrality(matrix, beta, seed=1)  # builds the kernels
            seconds, result = timed(sme.subgraph_centrality, matrix, beta)
            errors = excess_errors(result.log_values[truth["nodes"]], logs)
            if len(logs) == matrix.shape[0]:
                top_error = errors[np.argsort(-logs)[:100]].max()
            else:  # the truth is a sample, so compute it for the top
                top = result.order(100)
                exact = log_values_at(matrix, beta, top, np.float64)
                top_error = excess_errors(result.log_values[top], exact).max()
            ours = np.quantile(errors, 0.95), result.error, errors.max(), top_error, result.probes
            row(name, beta, *ours, seconds, *published_errors(matrix, beta, truth, logs))


if __name__ == "__main__":
    main()
