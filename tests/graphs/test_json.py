import json

import networkx as nx
import pytest

from sme.errors import InputError
from sme.graphs import GraphOptions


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
