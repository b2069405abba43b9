"""Inputs on which a plain series, or plain eigenpairs, give a confident wrong number."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.special import entr, ive, logsumexp

import sme
from bench import families
from sme import functions
from sme.linalg import costs
from tests.truth import SHARED, adjacency, centrality_errors, log_excess, taylor, walk_sums

needs_data = pytest.mark.skipif(not SHARED.exists(), reason="needs the shared data")
LOLLIPOP_TIP = 1.5906368546


def real(name):
    return sp.csr_array(sp.load_npz(SHARED / "graphs" / f"{name}.npz"), dtype=float)


def attached(size, edges):
    return adjacency(nx.barabasi_albert_graph(size, edges, seed=0))


def poisson(*sides):
    lines = [sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n)) for n in sides]
    spectra = [4 * np.sin(np.pi / 2 * np.arange(1, n + 1) / (n + 1)) ** 2 for n in sides]
    if len(sides) == 1:
        return sp.csr_array(lines[0]), spectra[0]
    return sp.csr_array(sp.kronsum(*lines)), np.add.outer(*spectra).ravel()


def laplacian(matrix):
    return sp.csr_array(sp.csgraph.laplacian(matrix))


def with_weights(matrix, draw):
    upper = sp.triu(matrix, 1, format="csr")
    upper.data = draw(np.random.default_rng(0), upper.nnz)
    return sp.csr_array(upper + upper.T)


@needs_data
@pytest.mark.parametrize("name", ["PGPgiantcompo", "ca-HepPh", "power"])
def test_each_entry_of_a_product_is_right(name):
    matrix = real(name)
    vectors = np.c_[np.ones(matrix.shape[0]), np.eye(matrix.shape[0], 7, -100)]
    found = sme.apply(matrix, np.exp, vectors)
    np.testing.assert_allclose(found, taylor(matrix, vectors), rtol=1e-6, atol=1e-200)
    assert found.error <= 1e-6


def test_the_tip_of_a_lollipop_is_not_drowned():
    matrix = adjacency(nx.lollipop_graph(50, 5000))
    found = sme.apply(matrix, np.exp, np.ones(5050))
    np.testing.assert_allclose(found, taylor(matrix, np.ones(5050)), rtol=1e-6)
    assert found[-1] == pytest.approx(3.87, abs=0.005)


@needs_data
@pytest.mark.parametrize("name", ["PGPgiantcompo", "cora"])
def test_the_entries_on_edges_are_right_relative_to_themselves(name):
    matrix = real(name)
    pairs = np.column_stack(sp.triu(matrix).nonzero())
    found = sme.entries(matrix, np.exp, pairs).values
    nodes = np.random.default_rng(0).choice(matrix.shape[0], 60, replace=False)
    truth = taylor(matrix, sp.eye_array(matrix.shape[0], format="csc")[:, nodes].toarray())
    chosen, places = np.nonzero(pairs[:, 1:] == nodes)
    errors = np.abs(found[chosen] / truth[pairs[chosen, 0], places] - 1)
    assert found.min() > 0
    assert np.quantile(errors, 0.95) < 0.02
    assert errors.max() < 0.5


@needs_data
def test_odd_closed_walks():
    matrix, nodes = real("facebook_combined"), np.arange(0, 4039, 101)
    found = sme.diagonal(matrix, np.sinh).values
    truth = taylor(matrix, np.eye(4039)[:, nodes], odd=True)[nodes, np.arange(len(nodes))]
    assert found.min() > 0
    np.testing.assert_allclose(found[nodes], truth, rtol=0.02)


def test_a_bipartite_graph_has_no_odd_closed_walks():
    tree = attached(3000, 1)
    assert not sme.diagonal(tree, np.sinh).values.any()
    assert sme.trace(tree, np.sinh).value == 0
    cycle = adjacency(nx.cycle_graph(41))
    assert sme.trace(cycle, np.sinh).value == pytest.approx(
        walk_sums(cycle, functions.sinh()).trace()
    )


def test_a_function_in_a_list_is_as_it_is_alone():
    graph = nx.lollipop_graph(60, 600)
    cosine, listed = sme.diagonal(graph, [np.cos, np.exp]).values
    assert listed.tolist() == sme.diagonal(graph, np.exp).values.tolist()
    assert cosine.tolist() == sme.diagonal(graph, np.cos).values.tolist()
    assert listed[-1] == pytest.approx(LOLLIPOP_TIP, rel=1e-4)


@pytest.mark.parametrize("size", [512, 513, 1500])
@pytest.mark.parametrize(("centre", "level"), [(0, 0), (0, 1), (1, 1), (2**0.5, 1)])
def test_a_narrow_window_on_a_spike(size, centre, level):
    tree = attached(size, 1)
    count = np.count_nonzero(abs(np.linalg.eigvalsh(tree.toarray()) - centre) < 1e-6)
    found = sme.trace(tree, lambda x: level + (abs(x - centre) < 1e-6))
    assert found.value - level * size == count > 0


@pytest.mark.parametrize("centre", [0, 0.123456789])
def test_a_window_that_no_series_can_see_is_refused(centre):
    with pytest.raises(sme.ToleranceError, match=r"jump|narrow peak"):
        sme.trace(attached(9000, 1), lambda x: (abs(x - centre) < 1e-9) * 1.0)


def test_a_peak_that_is_narrow_next_to_the_weights():
    matrix = with_weights(attached(1000, 1), lambda rng, count: 8e5 ** rng.random(count))
    truth = np.exp(-(np.linalg.eigvalsh(matrix.toarray()) ** 2)).sum()
    assert sme.trace(matrix, lambda x: np.exp(-x * x)).value == pytest.approx(truth, rel=1e-6)
    assert truth > 200


def test_one_components_scale_does_not_round_anothers():
    found = sme.trace(np.diag([1e15, 1, 2, 3]), functions.log(shift=1))
    assert found.value == pytest.approx(np.log(1e15 * 24), rel=1e-12)

    graph = attached(400, 2)
    matrix = sp.block_diag([graph, [[0, 1e13], [1e13, 0]]], format="csr")
    spectrum = np.r_[np.linalg.eigvalsh(laplacian(graph).toarray()).clip(0), 0, 2e13]
    options = {"matrix": "laplacian", "weighted": True}
    np.testing.assert_allclose(sme.heat_trace(matrix, 10, **options), np.exp(-10 * spectrum).sum())
    edges = [-0.1, 0.5, 1.5, 2.5, 100]
    counts = sme.spectrogram(matrix, edges, **options).counts
    assert counts.tolist() == np.histogram(spectrum, edges)[0].tolist()


def test_rounding_within_one_component_is_refused_or_shown():
    matrix = attached(400, 2).tolil()
    matrix[0, 399] = matrix[399, 0] = 1e15
    options = {"matrix": "laplacian", "weighted": True}
    with pytest.raises(sme.ToleranceError, match="Rounding"):
        sme.heat_trace(matrix.tocsr(), 10, **options)
    assert sme.spectrogram(matrix.tocsr(), [0.5, 1.5, 2.5], **options).stderr.min() > 10


def test_the_error_of_a_solve_counts_the_conditioning():
    rng, scales = np.random.default_rng(0), np.geomspace(1, 1e6, 600)
    correlation, b = np.corrcoef(rng.normal(size=(600, 1200))), rng.normal(size=600)
    matrix = (correlation + correlation.T) / 2 * np.outer(scales, scales)
    truth = np.linalg.solve(correlation, b / scales) / scales
    with pytest.raises(sme.ToleranceError, match="ill-conditioned") as refusal:
        sme.apply(matrix, lambda x: 1 / x, b)
    found = sme.apply(matrix, lambda x: 1 / x, b, **refusal.value.fixes[0].options)
    stated = found.error * (np.linalg.norm(truth) + found.atol / 1e-6)
    assert 1e-6 * np.linalg.norm(truth) < stated
    assert np.linalg.norm(found - truth) <= stated


@pytest.mark.parametrize("growth", [19, 30, 300])
def test_the_least_central_nodes_have_no_floor(growth):
    matrix = with_weights(attached(2000, 2), lambda rng, count: rng.lognormal(0, 5, count))
    result = sme.subgraph_centrality(matrix, growth / matrix.max(), weighted=True)
    errors = centrality_errors(result, matrix)
    assert np.quantile(errors, 0.95) <= result.error <= 0.02
    assert errors.max() < 0.1


def test_near_ties_are_settled():
    torus = adjacency(nx.grid_graph([14] * 3, periodic=True))
    matrix = with_weights(torus, lambda rng, count: rng.uniform(0.999, 1.001, count))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(costs, "NEGLIGIBLE_COST", -1e18)
        result = sme.subgraph_centrality(matrix, 2, weighted=True)
    truth = log_excess(matrix, 2)
    assert result.probes
    assert result.certain_top >= 100
    np.testing.assert_allclose(truth[result.order(100)], -np.sort(-truth)[:100], rtol=0, atol=2e-4)


@pytest.mark.parametrize("size", [34, 600, 9000])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("call", [sme.diagonal, sme.trace, sme.apply])
def test_an_alpha_past_the_pole(size, sign, call):
    matrix = sign * (adjacency(nx.karate_club_graph()) if size == 34 else attached(size, 2))
    radius = sp.linalg.eigsh(sign * matrix, 1, which="LA")[0][0]
    vectors = [np.ones(size)] if call is sme.apply else []
    with pytest.raises(sme.InputError, match=f"below 1/{radius:.6g}") as refusal:
        call(matrix, functions.resolvent(sign * 0.2), *vectors)
    alpha = refusal.value.fixes[0].options["alpha"]
    assert call(matrix, functions.resolvent(alpha), *vectors).device


@needs_data
@pytest.mark.parametrize("name", ["cora", "power"])
def test_the_mass_of_a_spike_is_right_or_has_its_error_bar(name):
    graph = nx.from_scipy_sparse_array(real(name))
    matrix = adjacency(graph.subgraph(max(nx.connected_components(graph), key=len)))
    result, size = sme.spectrogram(matrix), matrix.shape[0]
    found = size * (result.cdf(1e-6) - result.cdf(-1e-6))
    error = size * (result.cdf_stderr(1e-6) + result.cdf_stderr(-1e-6))
    assert abs(found - {"cora": 292, "power": 593}[name]) <= 2 * error + 1e-9
    assert (error == 0) == (name == "cora")


@pytest.mark.parametrize("size", [512, 513, 900])
def test_the_log_determinant_of_a_kernel_matrix(size):
    points = np.linspace(0, 1, size)
    kernel = np.exp(-(np.subtract.outer(points, points) ** 2) * 50) + 1e-6 * np.eye(size)
    assert sme.trace(kernel, np.log).value == pytest.approx(np.linalg.slogdet(kernel)[1], rel=1e-6)


@pytest.mark.parametrize(
    ("sides", "scale"), [((3000,), 1), ((70, 70), 0.1), ((100, 100), 0.1), ((100, 100), 1e-9)]
)
def test_the_log_determinant_of_a_poisson_matrix(sides, scale):
    matrix, spectrum = poisson(*sides)
    logs = np.log(scale * spectrum)
    allowed = 0.005 * max(abs(logs.sum()), 0.1 * abs(logs).sum())
    assert sme.trace(scale * matrix, np.log).value == pytest.approx(logs.sum(), abs=allowed)


def test_a_condition_number_past_the_series_is_named_and_the_advice_works():
    matrix, spectrum = poisson(20_000)
    with pytest.raises(sme.ToleranceError, match=r"condition number.*Add 0.0004 times"):
        sme.trace(matrix, np.log)
    found = sme.trace(matrix + 0.0004 * sp.eye_array(20_000), np.log)
    assert found.value == pytest.approx(np.log(spectrum + 0.0004).sum(), abs=4 * found.stderr)


@pytest.mark.parametrize("side", [10, 30, 100])
def test_a_laplacian_is_not_negative(side):
    matrix = laplacian(families.grid(side))
    line = 4 * np.sin(np.pi / 2 * np.arange(side) / side) ** 2
    truth = entr(np.add.outer(line, line) / matrix.trace()).sum()
    assert sme.trace(matrix / matrix.trace(), entr).value == pytest.approx(truth, rel=0.005)


def test_lapack_takes_a_heat_trace_whose_series_would_be_long():
    matrix = with_weights(attached(600, 2), lambda rng, count: 1e4 ** rng.random(count))
    found = sme.heat_trace(matrix, matrix="laplacian", weighted=True)
    spectrum = np.linalg.eigvalsh(laplacian(matrix).toarray())
    assert found.probes == 0
    np.testing.assert_allclose(
        found, np.exp(-np.outer(found.times, spectrum)).sum(axis=1), rtol=1e-6
    )


@pytest.mark.parametrize("size", [512, 513])
def test_a_half_dense_graph_takes_no_long_series(size):
    matrix, phases = adjacency(nx.gnp_random_graph(size, 0.5, 0)), set()
    result = sme.subgraph_centrality(matrix, progress=lambda name, _: phases.add(name))
    values, vectors = np.linalg.eigh(matrix.toarray())
    np.testing.assert_allclose(
        result.log_values, logsumexp(values, b=vectors**2, axis=1), rtol=1e-9
    )
    assert not phases & {"solving small components", "computing every value"}


def test_any_number_of_small_components_have_exact_spectra():
    result = sme.spectrogram(sp.block_diag([adjacency(nx.cycle_graph(1900))] * 5, format="csr"))
    truth = 2 * np.cos(2 * np.pi * np.arange(1900) / 1900)
    assert result.probes == 0
    assert result.counts.tolist() == (5 * np.histogram(truth, result.edges)[0]).tolist()


@pytest.mark.parametrize("suffix", [".csv", ".json", ".npz"])
@pytest.mark.parametrize("call", [sme.diagonal, sme.trace])
def test_a_function_of_a_matrix_can_be_saved(call, suffix, tmp_path):
    sme.export.save(call(np.eye(1), np.exp), path := tmp_path / f"result{suffix}")
    text = str(dict(np.load(path))) if suffix == ".npz" else path.read_text()
    assert "2.71828" in text


@pytest.mark.parametrize("share", [0.99, 0.99999])
def test_a_resolvent_near_its_pole(share):
    tree, rng = attached(700, 1), np.random.default_rng(0)
    f = functions.resolvent(share / np.linalg.eigvalsh(tree.toarray())[-1])
    truth, pairs, vector = (
        walk_sums(tree, f),
        rng.integers(700, size=(900, 2)),
        rng.normal(size=700),
    )
    np.testing.assert_allclose(sme.entries(tree, f, pairs), truth[tuple(pairs.T)], rtol=1e-4)
    assert (abs(sme.apply(tree, f, vector) - truth @ vector) <= 1e-6 * truth @ abs(vector)).all()


def test_a_column_whose_far_entries_underflow():
    matrix, unit = 25 * adjacency(nx.barbell_graph(25, 600)), np.eye(650)[325]
    found = sme.apply(matrix, np.exp, unit)
    np.testing.assert_allclose(found[200:450], taylor(matrix, unit)[200:450], rtol=1e-6)
    assert found.atol < 1e-30


def test_loose_bounds_do_not_make_a_pole():
    matrix = attached(600, 2)
    f = functions.resolvent(0.9 / (values := np.linalg.eigvalsh(matrix.toarray()))[-1])
    assert sme.trace(matrix, f, bounds=(-1e3, 1e3)).value == pytest.approx(
        f(values).sum(), rel=0.005
    )


def test_the_advice_for_a_kink_works():
    matrix, vector = families.grid(91), np.random.default_rng(0).normal(size=91**2)
    with pytest.raises(sme.ToleranceError, match="kink") as refusal:
        sme.apply(matrix, np.abs, vector)
    found = sme.apply(matrix, np.abs, vector, **refusal.value.fixes[0].options)
    assert np.linalg.norm(found) == pytest.approx(np.linalg.norm(matrix @ vector), rel=found.error)


def test_the_energy_of_large_graphs():
    line = 2 * np.cos(np.pi * np.arange(1, 101) / 101)
    found = sme.graph_energy(families.grid(100))
    assert found.value == pytest.approx(
        np.abs(np.add.outer(line, line)).sum(), abs=4 * found.stderr
    )
    assert sme.graph_energy(nx.star_graph(9000)).value == pytest.approx(2 * 9000**0.5, rel=0.005)


@pytest.mark.parametrize("precision", ["auto", "float32"])
@pytest.mark.parametrize("beta", [200, 750, 2000])
def test_a_column_whose_front_outgrows_float64(beta, precision):
    path = nx.path_graph(400)
    logs = np.log(ive([0, 1], 2 * beta) - ive([2, 3], 2 * beta)) + 2 * beta
    found = sme.communicability(path, [(0, 1)], beta, precision=precision)
    assert found.log_values[0] == pytest.approx(logs[1], abs=1e-6)
    related = sme.related_nodes(path, 0, beta, among=[1], precision=precision)
    second = np.log(ive(0, 2 * beta) - ive(4, 2 * beta)) + 2 * beta
    assert related.log_values[0] == pytest.approx(logs[1] - (logs[0] + second) / 2, abs=2e-3)
