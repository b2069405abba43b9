import math
import socket

import httpx
import networkx as nx
import numpy as np
import pytest

import sme


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def client(server):
    with sme.Client(server.url) as client:
        yield client


def assert_same(remote, local):
    assert type(remote) is type(local)
    assert remote.nodes.tolist() == local.nodes.tolist()
    np.testing.assert_array_equal(remote.log_values, local.log_values)
    for name in "error", "certain_top", "beta", "probes", "device", "graph", "notes":
        assert getattr(remote, name) == getattr(local, name)


@pytest.mark.parametrize(
    "options", [{}, {"beta": 0.3, "rtol": 0.1, "exact_top": 5, "seed": 9, "device": "scipy"}]
)
def test_a_sampled_result_is_the_librarys(client, sampled, options):
    remote = client.subgraph_centrality(sampled, **options)
    assert remote.probes > 0
    assert_same(remote, sme.subgraph_centrality(sampled, **options))


@pytest.mark.parametrize(
    "graph",
    [
        pytest.param(nx.path_graph([30, 10, 20]), id="integers"),
        pytest.param(nx.grid_2d_graph(2, 3), id="tuples"),
        pytest.param(nx.path_graph([7, "7", "007", (7,)]), id="mixed"),
        pytest.param(nx.Graph({"loop": ["loop"], "alone": []}), id="loop and isolated node"),
        pytest.param(nx.empty_graph(3), id="no edges"),
        pytest.param(nx.Graph(), id="no nodes"),
    ],
)
def test_labels_are_the_callers_own(client, graph):
    result = client.subgraph_centrality(graph)
    assert [(type(node), node) for node in result.to_dict()] == [(type(n), n) for n in graph]
    assert_same(result, sme.subgraph_centrality(graph))


@pytest.mark.parametrize(
    ("options", "weight"),
    [
        ({}, 1),
        ({"weighted": True, "duplicates": "max"}, 3),
        ({"weighted": True, "duplicates": "sum"}, 5.5),
    ],
)
def test_weights_count_on_request(client, options, weight):
    graph = sme.Graph.from_edges([("a", "b"), ("a", "b")], weights=[2.5, 3])
    result = client.subgraph_centrality(graph, **options)
    assert result.values == pytest.approx([math.cosh(weight)] * 2, rel=1e-9)
    assert_same(result, sme.subgraph_centrality(graph, **options))


def test_arcs_become_edges_on_request(client):
    result = client.subgraph_centrality(nx.DiGraph([(0, 1)]), undirected=True)
    assert result.values == pytest.approx([math.cosh(1)] * 2)


@pytest.mark.parametrize(
    ("graph", "options", "kind"),
    [
        (nx.DiGraph([(0, 1)]), {}, sme.InputError),
        (nx.path_graph(3), {"beta": -1}, sme.InputError),
        (nx.path_graph(3), {"device": "abacus"}, sme.InputError),
        (nx.path_graph(3), {"beta": 1e9}, sme.LimitError),
    ],
)
def test_errors_are_the_librarys(client, graph, options, kind):
    with pytest.raises(kind) as local:
        sme.subgraph_centrality(graph, **options)
    with pytest.raises(kind) as remote:
        client.subgraph_centrality(graph, **options)
    assert (remote.type, str(remote.value)) == (local.type, str(local.value))


def test_devices_are_the_servers(client):
    assert [device.name for device in client.devices()] == [device.name for device in sme.devices()]


def test_the_token_is_sent(guarded_server, karate):
    with sme.Client(guarded_server.url, token="sesame") as client:
        assert client.subgraph_centrality(karate).values.sum() == pytest.approx(1041.2470334195)


def test_a_missing_token_is_named_even_after_a_long_upload(guarded_server, slow):
    with sme.Client(guarded_server.url) as client, pytest.raises(sme.ServerError, match="token"):
        client.subgraph_centrality(slow)


def test_an_unreachable_server_is_named(karate):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # held, but not listening
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with sme.Client(address) as client, pytest.raises(sme.ServerError, match=address):
            client.subgraph_centrality(karate)


def test_a_restarting_proxy_is_waited_for_and_a_strange_answer_is_named():
    statuses = iter([502, 504, 200, 418])
    proxy = httpx.MockTransport(lambda _: httpx.Response(next(statuses), json=[]))
    client = sme.Client("127.0.0.1", http=httpx.Client(transport=proxy))
    assert client.devices() == []
    with pytest.raises(sme.ServerError, match="418"):
        client.devices()
