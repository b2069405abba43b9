"""Each feature as the race sees it: how to call it, its best peer, and its error."""

from collections.abc import Callable
from typing import NamedTuple

import networkx as nx
import numpy as np
import scipy.sparse as sp

from tests import truth
from tests.walk_truth import exact_returns, row_errors

DENSE = 3000  # nodes: up to here the peers and the truth use LAPACK
SAMPLE = 64  # nodes, at which a value for each node is checked
TIMES = np.logspace(-2, 2, 250)


class Task(NamedTuple):
    call: str  # in the library and the client
    route: str  # and the command
    query: dict
    values: Callable  # of sme's result, in the peer's form
    judge: Callable  # from a matrix to a function that gives the error of such values, or None
    stated: Callable  # the error that sme's result claims, where there is no truth
    dense_peer: tuple[str, Callable]
    sparse_peer: tuple[str, Callable]

    def peer(self, matrix):
        return self.dense_peer if matrix.shape[0] <= DENSE else self.sparse_peer


def sample(matrix):
    return np.random.default_rng(0).permutation(matrix.shape[0])[:SAMPLE]


def judge_centrality(matrix):
    logs = truth.log_values_at(matrix, 1, nodes := sample(matrix), np.float64)

    def error(values):
        with np.errstate(all="ignore"):
            errors = np.abs(np.asarray(values)[nodes] / np.exp(logs) - 1) / -np.expm1(-logs)
        return np.quantile(errors, 0.95)

    return error


def judge_walks(matrix):
    exact = exact_returns(matrix, nodes=(nodes := sample(matrix)))
    return lambda values: np.quantile(row_errors(values[nodes], exact), 0.95)


def by_spectrum(kind, error):
    def judge(matrix):
        if matrix.shape[0] > DENSE:
            return None
        spectrum = truth.eigenvalues(matrix, kind)
        return lambda values: error(values, spectrum)

    return judge


def spectrogram_error(found, spectrum):
    return truth.spectrogram_errors(found, spectrum)[0] if hasattr(found, "cdf") else 0.0


def heat_error(values, spectrum):
    return np.abs(values / np.exp(-np.outer(TIMES, spectrum)).sum(axis=1) - 1).max()


def networkx_centrality(matrix):
    return [*nx.subgraph_centrality(nx.from_scipy_sparse_array(matrix)).values()]


def xdiag_centrality(matrix, products=288):
    from primate.diagonal import xdiag
    from primate.operators import MatrixFunction

    return xdiag(MatrixFunction(sp.csr_matrix(matrix), fun=np.exp, deg=40), m=products)


def lapack_spectrum(matrix):
    return np.linalg.eigvalsh(matrix.toarray())


def imate_counts(matrix, edges=None, seed=0):
    """The share of the eigenvalues below each edge. imate gives one count for each run."""
    import imate

    if edges is None:
        edges = np.linspace(-1, 1, 51)[1:-1] * np.diff(matrix.indptr).max() ** 0.5
    settings = {"method": "slq", "min_num_samples": 10, "max_num_samples": 10, "lanczos_degree": 80}
    matrix = sp.csr_matrix(matrix)
    counts = [imate.eigencount(matrix, interval=[-1e9, x], seed=seed, **settings) for x in edges]
    return np.array(counts) / matrix.shape[0]


def imate_estrada(matrix):
    """Asked for sme's tolerance, with up to 1,000 probes."""
    import imate

    settings = {"error_rtol": 0.005, "confidence_level": 0.99, "max_num_samples": 1000}
    return imate.trexp(sp.csr_matrix(matrix), method="slq", **settings)


def netlsd_heat(matrix):
    import netlsd

    return netlsd.heat(sp.csr_matrix(matrix), normalization="none")


def scipy_walks(matrix):
    return exact_returns(matrix, dtype=np.float32)


TASKS = {
    "centrality": Task(
        "subgraph_centrality",
        "centrality",
        {},
        lambda result: result.values,
        judge_centrality,
        lambda result: result.error,
        ("networkx", networkx_centrality),
        ("XDiag", xdiag_centrality),
    ),
    "spectrogram": Task(
        "spectrogram",
        "spectrogram",
        {},
        lambda result: result,
        by_spectrum("adjacency", spectrogram_error),
        lambda result: 3e-4 if result.probes else 0.0,
        ("LAPACK", lapack_spectrum),
        ("imate", imate_counts),
    ),
    "Estrada index": Task(
        "estrada_index",
        "estrada-index",
        {},
        lambda result: result.value,
        by_spectrum("adjacency", lambda value, spectrum: abs(value / np.exp(spectrum).sum() - 1)),
        lambda result: 3.5 * result.log_stderr,
        ("imate", imate_estrada),
        ("imate", imate_estrada),
    ),
    "heat trace": Task(
        "heat_trace",
        "heat-trace",
        {},
        lambda result: result.values,
        by_spectrum("normalized_laplacian", heat_error),
        lambda result: 3.5 * np.max(result.stderr / result.values),
        ("netlsd", netlsd_heat),
        ("netlsd", netlsd_heat),
    ),
    "random walks": Task(
        "node_features",
        "features",
        {"kinds": "random_walk"},
        lambda values: values,
        judge_walks,
        lambda values: 0.02,
        ("SciPy", scipy_walks),
        ("SciPy", scipy_walks),
    ),
}
