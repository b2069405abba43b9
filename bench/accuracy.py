"""The default estimator's errors on real graphs, beside the published estimator's.

Then the same on each device and in each precision.
"""

import numpy as np

import sme
from bench.common import header, real_graph, real_names, real_truth, row, timed
from tests.truth import eigenvalues, excess_errors, log_values_at, spectrogram_errors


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


def by_device(name):
    """With the same probes, the published estimator differs from SciPy's float64 by rounding."""
    matrix, truth = real_graph(name), real_truth(name)
    beta, logs, spectrum = (
        truth["betas"][0],
        truth["log_centrality"][0],
        eigenvalues(matrix, "adjacency"),
    )

    def published(**where):
        found = sme.diagonal(
            matrix, lambda x: np.exp(beta * x), method="published", probes=128, **where
        )
        return found.values

    reference = published(device="scipy")
    header(name, "precision", "95% within", "top 100", "spectrogram", "published: rounding")
    for device in (device for device in sme.devices() if device.problem is None):
        for precision in ["float32"] * (device.kind != "scipy") + ["float64"] * device.float64:
            where = {"device": device.name, "precision": precision}
            result = sme.subgraph_centrality(matrix, beta, **where)
            errors = excess_errors(result.log_values[truth["nodes"]], logs)
            row(
                device.name + " (emulator)" * device.emulated,
                precision,
                np.quantile(errors, 0.95),
                errors[np.argsort(-logs)[:100]].max(),
                spectrogram_errors(sme.spectrogram(matrix, **where), spectrum)[0],
                np.linalg.norm(published(**where) - reference) / np.linalg.norm(reference),
            )


def by_graph():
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
    by_graph()
    by_device("cora")  # small enough for an emulator
