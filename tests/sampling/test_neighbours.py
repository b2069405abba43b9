import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import sme
from sme.sampling.edges import InEdges
from sme.sampling.neighbours import NeighborOptions, NeighborSampler

EXAMPLE = np.array([(3, 1), (1, 0), (2, 0), (0, 4), (2, 1), (4, 3), (3, 2)]).T
SIGNIFICANCE = 1e-3


def draw(ends, size, seeds, fan_outs, weights=None, seed=0, **options):
    sampler = NeighborSampler(InEdges.from_edge_index(ends, size), weights)
    return sampler.sample(seeds, NeighborOptions(fan_outs, **options), seed)


@st.composite
def cases(draw):
    """A multigraph with loops and one-way edges, and seeds that may repeat."""
    size = draw(st.integers(1, 12))
    nodes = st.integers(0, size - 1)
    ends = np.array(draw(st.lists(st.tuples(nodes, nodes), max_size=50)), int).reshape(-1, 2).T
    return ends, size, draw(st.lists(nodes, max_size=5))


# The expected values are what pyg-lib 0.4.0 gives. `python -m bench.sampling` compares at scale.
@pytest.mark.parametrize(
    ("seeds", "options", "n_id", "edge_index", "e_id"),
    [
        ([0], {}, [0, 1, 2, 3], [[1, 2, 3, 2, 3], [0, 0, 1, 1, 2]], [1, 2, 0, 4, 6]),
        (
            [0, 1],
            {"disjoint": True},
            [0, 1, 1, 2, 3, 2, 3, 4],
            [[2, 3, 4, 5, 6, 3, 6, 7, 4], [0, 0, 1, 1, 2, 2, 3, 4, 5]],
            [1, 2, 0, 4, 0, 4, 6, 5, 6],
        ),
        (
            [0, 1],
            {"subgraph_type": "bidirectional"},
            [0, 1, 2, 3, 4],
            [[1, 2, 0, 2, 3, 0, 1, 3, 1, 2, 4, 3], [0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4]],
            [1, 2, 1, 4, 0, 2, 4, 6, 0, 6, 5, 5],
        ),
    ],
)
def test_full_fan_out_matches_pyg_lib(seeds, options, n_id, edge_index, e_id):
    sample = draw(EXAMPLE, 5, seeds, [-1, -1], **options)
    assert sample.n_id.tolist() == n_id
    assert sample.edge_index.tolist() == edge_index
    assert sample.e_id.tolist() == e_id


@given(cases(), st.integers(0, 4))
def test_full_fan_out_is_a_breadth_first_search(case, num_hops):
    ends, size, seeds = case
    nodes, ids, first = list(seeds), [], 0
    for _ in range(num_hops):
        frontier, first = nodes[first:], len(nodes)
        for edge in (edge for node in frontier for edge in np.flatnonzero(ends[1] == node)):
            ids.append(edge)
            nodes += [ends[0, edge]] * (ends[0, edge] not in nodes)
    sample = draw(ends, size, seeds, [-1] * num_hops)
    assert (sample.n_id.tolist(), sample.e_id.tolist()) == (nodes, ids)


@given(cases(), st.lists(st.integers(-1, 4), max_size=3), *[st.booleans()] * 3, st.integers(0, 99))
def test_each_edge_is_the_one_that_its_id_names(case, fan_outs, replace, disjoint, weighted, seed):
    ends, size, seeds = case
    weights = np.random.default_rng(seed).choice([0, 1e-9, 1, 5], ends.shape[1])
    weights = weights if weighted else None
    sample = draw(ends, size, seeds, fan_outs, weights, seed, replace=replace, disjoint=disjoint)
    assert np.array_equal(sample.n_id[sample.edge_index], ends[:, sample.e_id])
    assert sample.n_id[: len(seeds)].tolist() == seeds

    owners = sample.batch if disjoint else np.zeros(len(sample.n_id))
    assert np.array_equal(*owners[sample.edge_index])
    named = list(zip(owners, sample.n_id, strict=True))
    assert len(set(named)) - len(set(named[: len(seeds)])) == len(named) - len(seeds)

    degrees = np.bincount(ends[1][weights > 0] if weighted else ends[1], minlength=size)
    hops = np.repeat(np.arange(len(fan_outs) + 1), sample.num_sampled_nodes)
    for place, node in enumerate(sample.n_id):
        ids, wanted = sample.e_id[sample.edge_index[1] == place], [*fan_outs, 0][hops[place]]
        if replace and wanted >= 0:
            assert len(ids) == wanted * (degrees[node] > 0)
        else:
            assert len(set(ids)) == len(ids) == min(degrees[node], wanted % 1000)
    assert sample.num_sampled_edges == [
        np.sum(hops[sample.edge_index[1]] == hop) for hop in range(len(fan_outs))
    ]


@given(cases())
def test_an_induced_subgraph_has_every_edge_among_its_nodes(case):
    ends, size, seeds = case
    sample = draw(ends, size, sorted(set(seeds)), [1, 1], subgraph_type="induced")
    assert sorted(sample.e_id) == np.flatnonzero(np.isin(ends, sample.n_id).all(axis=0)).tolist()
    assert np.array_equal(sample.n_id[sample.edge_index], ends[:, sample.e_id])


def star_draws(degree, count, repeats=30_000, **options):
    star = [np.arange(1, degree + 1), np.zeros(degree, int)]
    return draw(star, degree + 1, [0] * repeats, [count], **options).e_id.reshape(-1, count)


@pytest.mark.parametrize(("degree", "count"), [(7, 1), (7, 3), (7, 6), (40, 2)])
def test_every_subset_is_equally_likely(degree, count):
    seen = Counter(map(tuple, np.sort(star_draws(degree, count)).tolist()))
    counts = [seen[subset] for subset in combinations(range(degree), count)]
    assert chisquare(counts).pvalue > SIGNIFICANCE


def test_draws_with_replacement_are_independent():
    counts = np.bincount(star_draws(5, 3, replace=True) @ [25, 5, 1], minlength=125)
    assert chisquare(counts).pvalue > SIGNIFICANCE


def test_draws_are_independent_from_seed_to_seed():
    sampler = NeighborSampler(InEdges.from_edge_index([range(1, 7), [0] * 6], 7))
    ids = [sampler.sample([0], NeighborOptions([1]), seed).e_id[0] for seed in range(2000)]
    assert chisquare(np.bincount(np.reshape(ids, (-1, 2)) @ [6, 1])).pvalue > SIGNIFICANCE


@pytest.mark.parametrize(
    "weights", [[1, 2, 3, 4, 5], [1e30, 1, 2, 3], [1e308, 1e308, 5e307, 3e307]]
)
def test_weighted_draws_follow_successive_sampling(weights):
    shares, chances = np.divide(weights, max(weights)), Counter()
    for order in permutations(range(len(weights)), 3):
        rests = [np.delete(shares, order[:turn]).sum() for turn in range(3)]
        chances[tuple(sorted(order))] += np.prod(shares[list(order)] / rests)
    seen = Counter(map(tuple, np.sort(star_draws(len(weights), 3, weights=weights)).tolist()))
    likely = [subset for subset in chances if chances[subset] > 1e-9]
    expected = [30_000 * chances[subset] for subset in likely]
    assert chisquare([seen[subset] for subset in likely], expected).pvalue > SIGNIFICANCE


def test_threads_and_a_refused_sample_leave_no_trace():
    ends = np.random.default_rng(0).integers(0, 2000, (2, 40_000))
    sampler, options = NeighborSampler(InEdges.from_edge_index(ends, 2000)), NeighborOptions([5, 5])

    def nodes(seed):
        return sampler.sample(np.arange(seed, seed + 50), options, seed).n_id.tolist()

    alone = [nodes(seed) for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(nodes, range(40))) == alone
    with pytest.raises(sme.LimitError, match="Lower num_neighbors"):
        sampler.sample(np.arange(100), options, 0, max_edges=600)
    assert nodes(0) == alone[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seeds": [5]}, "5 is out of range"),
        ({"seeds": [-1]}, "-1 is out of range"),
        ({"seeds": [0.5]}, "integers or a mask"),
        ({"seeds": [True]}, "one entry for each node"),
        ({"size": 4}, "names the nodes 0 to 4"),
        ({"ends": EXAMPLE.T}, "two rows"),
        ({"fan_outs": [-2]}, "num_neighbors"),
        ({"fan_outs": [2**31 - 1], "seeds": [0, 1], "replace": True}, "limit"),
        ({"weights": [1, 2]}, "one number for each edge"),
        ({"weights": [np.nan] * 7}, "NaN"),
        ({"disjoint": True, "subgraph_type": "induced"}, "disjoint"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(sme.InputError, match=message):
        draw(**{"ends": EXAMPLE, "size": 5, "seeds": [0], "fan_outs": [2]} | changes)


def test_the_core_needs_neither_torch_nor_opencl_and_the_loaders_name_their_extra():
    script = """
import importlib, pkgutil, sys
sys.modules["torch"] = sys.modules["pyopencl"] = None
import sme.sampling
for module in pkgutil.iter_modules(sme.sampling.__path__, "sme.sampling."):
    importlib.import_module(module.name)
import sme.gnn
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'extra "gnn"' in run.stderr.splitlines()[-1]
