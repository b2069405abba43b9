import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, permutations
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import sme
from sme.sampling.edges import InEdges
from sme.sampling.neighbours import NeighborOptions, Sampler
from sme.sampling.relations import Relation
from sme.sampling.types import NODE

EXAMPLE = np.array([(3, 1), (1, 0), (2, 0), (0, 4), (2, 1), (4, 3), (3, 2)]).T
SIGNIFICANCE = 1e-3


def draw(ends, size, seeds, fan_outs, weights=None, seed=0, **options):
    sampler = Sampler.of(InEdges.from_edge_index(ends, size), weights)
    sample = sampler.sample({NODE: seeds}, NeighborOptions(fan_outs, **options), seed)
    return SimpleNamespace(**sample.fields())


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


@st.composite
def typed_cases(draw):
    """Up to three types of node, with edges of any types between them, and seeds of each."""
    sizes = draw(st.dictionaries(st.sampled_from("abc"), st.integers(1, 6), min_size=1))
    nodes = {name: st.integers(0, size - 1) for name, size in sizes.items()}
    types = st.tuples(*map(st.sampled_from, (sorted(sizes), "xy", sorted(sizes))))
    ends = {
        name: np.array(draw(st.lists(st.tuples(nodes[name[0]], nodes[name[2]]), max_size=15)), int)
        for name in draw(st.lists(types, max_size=5, unique=True))
    }
    seeds = {name: draw(st.lists(own, max_size=3)) for name, own in nodes.items()}
    return sizes, {name: own.reshape(-1, 2).T for name, own in ends.items()}, seeds


def typed_sampler(sizes, ends):
    relations = {
        name: Relation(InEdges.from_edge_index(own, sizes[name[2]], sizes[name[0]]))
        for name, own in ends.items()
    }
    return Sampler(sizes, relations)


@given(typed_cases(), st.booleans(), st.data())
def test_each_type_of_edge_has_its_own_fan_out(case, disjoint, more):
    sizes, ends, seeds = case
    by_type = {
        name: more.draw(st.lists(st.integers(-1, 3), min_size=2, max_size=2)) for name in ends
    }
    options = NeighborOptions([0, 0], disjoint=disjoint, by_type=by_type)
    nodes, edges = typed_sampler(sizes, ends).sample(seeds, options, 0)
    for name, (edge_index, e_id, per_hop) in edges.items():
        sources, targets = nodes[name[0]], nodes[name[2]]
        named = [sources.n_id[edge_index[0]], targets.n_id[edge_index[1]]]
        assert np.array_equal(named, ends[name][:, e_id])
        if disjoint:
            assert np.array_equal(sources.batch[edge_index[0]], targets.batch[edge_index[1]])
        hops = np.repeat(range(3), targets.num_sampled_nodes)
        degrees = np.bincount(ends[name][1], minlength=sizes[name[2]])[targets.n_id]
        wanted = np.minimum(degrees, np.array([*by_type[name], 0])[hops] % 1000)
        assert np.array_equal(np.bincount(edge_index[1], minlength=len(hops)), wanted)
        assert len(set(zip(edge_index[1], e_id, strict=True))) == len(e_id)
        assert per_hop == [wanted[hops == hop].sum() for hop in range(2)]
    for name, own in nodes.items():
        assert own.n_id[: len(seeds[name])].tolist() == seeds[name]
        assert disjoint or len(set(own.n_id) - set(seeds[name])) == sum(own.num_sampled_nodes[1:])


@given(typed_cases())
def test_an_induced_subgraph_with_types(case):
    sizes, ends, seeds = case
    options = NeighborOptions([1], subgraph_type="induced")
    nodes, edges = typed_sampler(sizes, ends).sample(seeds, options, 0)
    for (source, _, target), own in zip(ends, edges.values(), strict=True):
        sources, targets = ends[source, _, target]
        inside = np.isin(sources, nodes[source].n_id) & np.isin(targets, nodes[target].n_id)
        assert set(own.e_id) == set(np.flatnonzero(inside))


def test_the_draws_of_two_types_are_uniform_and_independent():
    star = np.array([range(5), [0] * 5])
    sampler = typed_sampler({"a": 5, "b": 1}, {("a", "x", "b"): star, ("a", "y", "b"): star})
    one, other = sampler.sample({"b": [0] * 20_000}, NeighborOptions([1]), 0).edges.values()
    assert chisquare(np.bincount(5 * one.e_id + other.e_id)).pvalue > SIGNIFICANCE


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
    sampler = Sampler.of(InEdges.from_edge_index([range(1, 7), [0] * 6], 7))
    samples = (sampler.sample({NODE: [0]}, NeighborOptions([1]), seed) for seed in range(2000))
    ids = [sample.fields()["e_id"][0] for sample in samples]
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
    sampler, options = Sampler.of(InEdges.from_edge_index(ends, 2000)), NeighborOptions([5, 5])

    def nodes(seed):
        sample = sampler.sample({NODE: np.arange(seed, seed + 50)}, options, seed)
        return sample.nodes[NODE].n_id.tolist()

    alone = [nodes(seed) for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(nodes, range(40))) == alone
    with pytest.raises(sme.LimitError, match="Lower num_neighbors"):
        sampler.sample({NODE: np.arange(100)}, options, 0, max_edges=600)
    assert nodes(0) == alone[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seeds": [5]}, "5 is out of range"),
        ({"seeds": [-1]}, "-1 is out of range"),
        ({"seeds": [0.5]}, "integers or a mask"),
        ({"seeds": [True]}, "one entry for each node"),
        ({"size": 4}, "names the node 4"),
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
