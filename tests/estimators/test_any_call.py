"""Draw a call, a function, a graph, its weights and its size, and compare each entry with truth.

SME_TEST_CASES=500 runs more cases.
"""

import functools
import os

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.special import entr

import sme
from sme import functions
from sme.linalg import costs
from tests.truth import adjacency, jacobi, walk_sums

CASES = int(os.environ.get("SME_TEST_CASES", 160))
CALLS = "diagonal", "entries", "apply", "trace"
FAMILIES = {
    "hubs": lambda n, seed: nx.barabasi_albert_graph(n, 2, seed),
    "tree": lambda n, seed: nx.barabasi_albert_graph(n, 1, seed),
    "clustered": lambda n, seed: nx.powerlaw_cluster_graph(n, 3, 0.6, seed),
    "scattered": lambda n, seed: nx.gnm_random_graph(n, 3 * n // 2, seed),
    "ring": lambda n, seed: nx.watts_strogatz_graph(n, 4, 0.05, seed),
    "lollipop": lambda n, _: nx.lollipop_graph(min(n // 2, 30), n - min(n // 2, 30)),
    "star": lambda n, _: nx.star_graph(n - 1),
}
WALK_SIZES = 6, 40, 200, 512, 513, 1025
FACTOR_SIZES = (6, 1), (30, 1), (16, 32), (19, 27), (32, 32), (25, 41), (91, 91)
# Each takes the largest eigenvalue's size. The second list is for Laplacians.
SIGNED_FUNCTIONS = (
    lambda radius: lambda x: np.exp(x * (20 / radius)),
    lambda radius: lambda x: np.sin(x * (5 / radius)),
    lambda radius: lambda x: np.tanh(x * (3 / radius)),
    lambda radius: lambda x: np.exp(-((x * (8 / radius)) ** 2)),
    lambda radius: lambda x: (x / radius) ** 3,
    lambda radius: functions.exp(-6 / radius),
)
LAPLACIAN_FUNCTIONS = (
    lambda radius: functions.heat(30 / radius),
    lambda radius: functions.heat(3000 / radius),
    lambda radius: functions.log(radius / 1000),
    lambda radius: lambda x: 1 / (x + radius / 1e4),
    lambda radius: lambda x: entr(x / radius / 2),
    lambda radius: functions.resolvent(-50 / radius),
)


def draw_graph(rng, size):
    """Weights have few bits, so that their sums are exact."""
    if size == 1:
        return sp.csr_array((1, 1))
    graph = FAMILIES[rng.choice(list(FAMILIES))](size, int(rng.integers(1000)))
    upper = sp.triu(adjacency(graph), 1, format="csr")
    orders = rng.choice([0, 0, 2, 6, 12])
    powers = np.rint(rng.uniform(-0.5, 0.5, upper.nnz) * orders * np.log2(10))
    upper.data = np.ldexp(rng.integers(1, 4, upper.nnz) if orders else 1.0, powers.astype(int))
    return sp.csr_array(upper + upper.T)


def draw_pairs(rng, matrix):
    edges = np.column_stack(sp.triu(matrix, 1).nonzero())[:3000]
    return edges if rng.random() < 0.6 else rng.integers(matrix.shape[0], size=(60, 2))


def draw_vectors(rng, size):
    unit = np.eye(1, size, rng.integers(size))[0]
    return np.column_stack([np.ones(size), unit, rng.normal(size=size)])[:, rng.random(3) < 0.7]


def assert_entries(found, truth, slack):
    """Exact values keep their stated error. Sampled ones keep rtol, and none is nonsense."""
    misses = np.maximum(np.abs(found.values - truth) - slack, 0)
    floors = found.tolerances / 0.02
    errors = misses / np.maximum(np.abs(truth) + floors, 1e-300)
    assert found.error <= 0.02
    if found.probes:
        assert np.quantile(errors, 0.95) <= 0.025
        assert (misses <= 0.5 * (np.abs(truth) + 10 * floors)).all()
    else:
        assert errors.max() <= 1.1 * found.error + 1e-14


def check_walks(rng, call):
    matrix = draw_graph(rng, rng.choice(WALK_SIZES)) * 2.0 ** rng.integers(-20, 21)
    radius = np.linalg.eigvalsh(matrix.toarray())[-1]
    kind = rng.choice([functions.exp, functions.sinh, functions.cosh, functions.resolvent])
    growths = (0.01, 0.5, 0.85, 0.99) if kind is functions.resolvent else (1e-3, 2, 10, 30, 130)
    truth = walk_sums(matrix, f := kind(rng.choice(growths) / radius))
    slack = 1e-80  # the truth drops walks that weigh less than about this
    if call == "trace":
        found = sme.trace(matrix, f)
        assert (
            abs(found.value - truth.trace())
            <= min(0.006 * truth.trace(), 5 * found.stderr + 1e-10 * truth.trace()) + slack
        )
    elif call == "apply":
        found = sme.apply(matrix, f, vectors := draw_vectors(rng, len(truth)))
        assert (np.abs(found - truth @ vectors) <= 1e-6 * truth @ np.abs(vectors) + slack).all()
        assert (found[:, vectors.min(axis=0) >= 0] >= 0).all()
    else:
        pairs = draw_pairs(rng, matrix) if call == "entries" else np.c_[: len(truth), : len(truth)]
        found = sme.entries(matrix, f, pairs) if call == "entries" else sme.diagonal(matrix, f)
        assert found.values.min() >= 0
        assert found.atol < 1e-300
        assert_entries(found, wanted := truth[tuple(pairs.T)], slack + 1e-11 * wanted)


def check_signed(rng, call):
    """The graph is the product of two small ones, whose eigenpairs have extended precision."""
    sizes = FACTOR_SIZES[rng.choice(len(FACTOR_SIZES), p=[0.16] * 6 + [0.04])]
    scale, is_laplacian = 2.0 ** rng.integers(-20, 21), rng.random() < 0.5
    factors = [draw_graph(rng, size).toarray() * scale for size in sizes]
    for factor in factors:
        if is_laplacian:
            factor[:] = np.diag(factor.sum(axis=1)) - factor
        elif rng.random() < 0.5:
            factor *= np.where((signs := rng.random(factor.shape)) + signs.T < 0.8, -1, 1)
    (first, left), (second, right) = map(jacobi, factors)
    matrix = sp.csr_array(sp.kronsum(*factors[::-1]))
    values = np.add.outer(first, second).clip(0 if is_laplacian else None).astype(float)
    f = rng.choice(LAPLACIAN_FUNCTIONS if is_laplacian else SIGNED_FUNCTIONS)(abs(values).max())
    weights, size = f(values).astype(np.longdouble), matrix.shape[0]
    slack = 1e-17 * float(abs(weights).max())

    def at(weights, pairs):
        (a, b), (c, d) = (np.divmod(nodes, sizes[1]) for nodes in pairs.T)
        return np.sum(left[a] * left[c] @ weights * right[b] * right[d], axis=1).astype(float)

    if call == "trace":
        found, truth = sme.trace(matrix, f), float(weights.sum())
        allowed = 0.006 * max(abs(truth), 0.1 * abs(weights).sum())
        assert abs(found.value - truth) <= min(allowed, 5 * found.stderr + 1e-11 * allowed)
    elif call == "apply":
        found = sme.apply(matrix, f, vectors := draw_vectors(rng, size))
        for column, vector, tolerances in zip(
            found.values.T, vectors.T, found.tolerances.T, strict=True
        ):
            truth = (left @ (weights * (left.T @ vector.reshape(sizes) @ right)) @ right.T).ravel()
            allowed = found.error * (abs(truth) + tolerances / 1e-6)
            assert found.error <= 1e-6
            assert (abs(column - truth) <= 1.1 * allowed + slack * size + 1e-15 * abs(truth)).all()
    else:
        pairs = draw_pairs(rng, matrix) if call == "entries" else np.c_[:size, :size]
        found = sme.entries(matrix, f, pairs) if call == "entries" else sme.diagonal(matrix, f)
        scales = np.sqrt(at(abs(weights), np.c_[:size, :size]))[pairs].prod(axis=1)
        assert (found.tolerances <= 0.02 * 0.3 * (scales + 100 * slack)).all()
        assert_entries(found, at(weights, pairs), slack + 1e-15 * scales)


@functools.cache
def is_refused(case):
    rng = np.random.default_rng(case)
    check = check_walks if case // 4 % 2 else check_signed
    with pytest.MonkeyPatch.context() as patch:
        if rng.random() < 0.5:  # as on a far larger graph, where only the device will do
            patch.setattr(costs, "TRIAL_SHARE", 30)
            patch.setattr(costs, "NEGLIGIBLE_COST", -1e18)
            patch.setattr(costs, "DENSE_PRODUCT_COST", 1e6)
            patch.setattr(costs, "FEW_COLUMNS", 100)
        try:
            check(rng, CALLS[case % 4])
        except sme.InputError:
            return True
    return False


pytestmark = pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-18, reason="needs long doubles")


@pytest.mark.parametrize("case", range(CASES))
def test_it_is_right_or_refused(case):
    is_refused(case)  # which holds the assertions


def test_few_are_refused():
    assert np.mean([is_refused(case) for case in range(CASES)]) <= 0.05
