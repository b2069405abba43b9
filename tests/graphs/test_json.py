import gzip
import json
import tracemalloc
from unittest import mock

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sme.errors import InputError, LimitError
from sme.graphs import GraphOptions, limits
from sme.graphs.read import long_json


def test_labels_keep_their_type_and_missing_weights_are_one(read, edges):
    graph = read('{"edges": [[1, "1"], [1, 2, 0.5]], "nodes": ["alone"]}')
    assert graph.nodes.tolist() == ["alone", 1, "1", 2]
    assert edges(graph, weighted=True) == {(1, "1"): 1, (1, 2): 0.5}


FORMS = {
    "pairs alone": [["a", "b", 2]],
    "records alone": [{"Source": "a", "Target": "b", "Weight": 2}],
    "D3 by position": {
        "nodes": [{"name": "a"}, {"name": "b"}],
        "links": [{"source": 0, "target": 1, "value": 2}],
    },
    "networkx 1": {
        "nodes": [{"id": "a"}, {"id": "b"}],
        "links": [{"source": 0, "target": 1, "weight": 2}],
    },
    "vis.js": {
        "nodes": [{"id": 1, "label": "a"}, {"id": 2, "label": "b"}],
        "edges": [{"from": 1, "to": 2, "value": 2}],
    },
    "Cytoscape": {
        "elements": {
            "nodes": [{"data": {"id": "81", "name": "a"}}, {"data": {"id": "82", "name": "b"}}],
            "edges": [{"data": {"source": "81", "target": "82", "weight": 2}}],
        }
    },
    "Sigma": {
        "nodes": [{"key": "a"}, {"key": "b"}],
        "edges": [{"source": "a", "target": "b", "attributes": {"weight": 2}}],
    },
    "JGF": {
        "graph": {
            "nodes": {"a": {}, "b": {}},
            "edges": [{"source": "a", "target": "b", "metadata": {"weight": 2}}],
        }
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_read_alike(read, edges, form):
    assert edges(read(json.dumps(FORMS[form])), weighted=True) == {("a", "b"): 2}


def test_tuples_come_back_from_networkx(read):
    grid = nx.grid_2d_graph(2, 2)
    assert read(json.dumps(nx.node_link_data(grid, edges="edges"))).nodes.tolist() == list(grid)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"edges": [[1, 2],]}', "line 1"),
        ('{"edges": [[1, 2], [3]]}', "edge 2"),
        ('{"edges": ["ab"]}', "edge 1"),
        ('{"edges": [[1, true]]}', "cannot name a node"),
        ('{"edges": [], "nodes": 3}', "shape of a graph"),
        ('{"edges": [[1, 2]], "directed": true}', "undirected=True"),
        ('{"edges": [[1, 2]], "beta": 2}', "query string"),
        ('{"nodes": [{"id": 1}], "links": [{"source": 1, "target": "1"}]}', "edge 1: no node"),
        ('{"links": [{"source": 1, "target": 2}, {"source": 1}]}', "edge 2: .* target"),
        ('{"links": [{"x": 1, "y": 2}]}', "source= and target="),
        ('{"directed": true, "links": [{"source": 1, "target": 2}]}', "undirected=True"),
        pytest.param("[" * 10_000, "JSON", id="deep"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text).matrix(GraphOptions())


@pytest.mark.parametrize("wrap", [list, lambda elements: {"elements": elements}])
def test_the_flat_list_of_cytoscape(read, edges, wrap):
    elements = [{"id": "e", "source": "a", "target": "b", "weight": 2}, *({"id": x} for x in "abc")]
    graph = read(json.dumps(wrap([{"data": data} for data in elements])))
    assert (graph.num_nodes, edges(graph, weighted=True)) == (3, {("a", "b"): 2})


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a],}"[', max_size=4),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("k},", max_size=2), inner),
    max_leaves=40,
)


def whole(value):
    if isinstance(value, dict):
        return {key: whole(member) for key, member in value.items()}
    return [*map(whole, value)] if isinstance(value, list | long_json.LongList) else value


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(value=VALUES, indent=st.sampled_from([None, 1]))
def test_long_json_is_parsed_in_batches_to_the_same(value, indent):
    text = json.dumps({"a": [value] * 40, "b": [[value] * 30, 1]}, indent=indent)
    with mock.patch.multiple(long_json, SHORT=0, BATCH=300):
        assert whole(long_json.parse("", text)) == json.loads(text)
        for damaged in text[:-1], text[: len(text) // 2], text + "]":
            with pytest.raises(ValueError, match=r"line \d"):
                long_json.parse("", damaged)


def test_long_json_takes_a_small_multiple_of_its_size(read):
    links = [{"source": k % 50, "target": k % 47, "weight": k / 8} for k in range(20_000)]
    content = json.dumps({"links": links}).encode()
    with mock.patch.multiple(long_json, SHORT=0, BATCH=2**14):
        tracemalloc.start()
        graph, (_, peak) = read(content), tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert graph.num_nodes == 50
    assert peak < 5 * len(content)


def test_json_that_is_no_list_is_held_only_up_to_a_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNLISTED", 1000)
    with mock.patch.multiple(long_json, SHORT=0, BATCH=300):
        assert read(json.dumps({"edges": [[k, k + 1] for k in range(2000)]})).num_edges == 2000
        with pytest.raises(LimitError, match="outside its long lists"):
            read(json.dumps({k: [k + 1] for k in range(2000)}))


def test_json_that_unpacks_to_far_more_is_refused_early(read):
    with pytest.raises(LimitError, match="unpacks"):
        read(gzip.compress(b"[" + b"[1,2]," * 6_000_000 + b"[1,2]]", 6))
