"""Default spectrograms and traces against whole spectra. LAPACK takes about ten minutes."""

import numpy as np
from scipy.special import logsumexp

import sme
from bench.common import cartesian_product, header, real_graph, real_names, real_truth, row, timed
from tests.truth import KINDS, eigenvalues, spectrogram_errors

MAX_NODES = 11_000
SEEDS = range(3)


def spectrogram_row(name, matrix, kind, truth):
    """The worst errors over the seeds. Returns each bin's error, in its standard errors."""
    runs = [timed(sme.spectrogram, matrix, matrix=kind, seed=seed) for seed in SEEDS]
    errors, deviations = [], []
    for _, result in runs:
        counts = np.histogram(truth, result.edges)[0]
        errors.append(spectrogram_errors(result, truth))
        deviations.extend((np.abs(result.counts - counts) / (result.stderr + 1e-9))[counts > 0])
    distance, misplaced = np.max(errors, axis=0)
    covered = f"{np.mean(np.array(deviations) < 2):.0%}"
    row(
        name,
        kind,
        f"{distance:.3%}",
        f"{misplaced:.1%}",
        covered,
        result.probes,
        result.moments,
        runs[-1][0],
    )
    return deviations


def main():
    graphs = {name: real_graph(name) for name in real_names()}
    spectra = {
        name: {kind: eigenvalues(matrix, kind) for kind in KINDS}
        for name, matrix in graphs.items()
        if matrix.shape[0] <= MAX_NODES
    }
    header("graph", "matrix", "W₁ / width", "misplaced", "within 2σ", "probes", "moments", "s")
    deviations = []
    for name, truths in spectra.items():
        for kind, truth in truths.items():
            deviations += spectrogram_row(name, graphs[name], kind, truth)
    for kind in KINDS[:2]:
        matrix, truth = cartesian_product("cora", "out.moreno_lesmis", kind)
        deviations += spectrogram_row("cora □ Les Misérables", matrix, kind, truth)
    for sigmas in 1, 2, 3:
        print(
            f"Within {sigmas} standard errors: {np.mean(np.array(deviations) < sigmas):.1%} of bins"
        )

    header("graph", "Estrada index: error", "s", "heat trace: worst error", "s")
    for name, matrix in graphs.items():
        truth = real_truth(name)
        if len(truth["nodes"]) == matrix.shape[0]:
            runs = [timed(sme.estrada_index, matrix, seed=seed) for seed in SEEDS]
            error = max(
                abs(found.log_value - logsumexp(truth["log_centrality"][0])) for _, found in runs
            )
            heat = heat_cells(matrix, spectra[name][KINDS[2]]) if name in spectra else ("", "")
            row(name, f"{error:.3%}", runs[-1][0], *heat)


def heat_cells(matrix, spectrum):
    runs = [timed(sme.heat_trace, matrix, seed=seed) for seed in SEEDS]
    truth = np.exp(-np.outer(runs[0][1].times, spectrum)).sum(axis=1)
    return f"{max(np.abs(found / truth - 1).max() for _, found in runs):.2%}", runs[-1][0]


if __name__ == "__main__":
    main()
