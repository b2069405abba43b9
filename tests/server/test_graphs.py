"""Stored graphs, and results that are answered from the store."""

import csv
import gzip
import io
import math

import networkx as nx
import numpy as np
import pytest

import sme
from sme import errors
from sme.core.options import declared
from sme.measures import registry
from sme.server.work import keys
from sme.server.work.records import Source, Work
from tests.server.trials import edge_list, truth

COMPUTED = 'sme_results_total{source="computed"}'
UPLOADS = 'sme_requests_total{method="POST",route="/v1/graphs",status="201"}'


def test_a_graph_is_stored_once_listed_and_deleted(server):
    text = b"x y\ny z\nz z\nx y\n"
    graph = server.store(text, name="mine.txt")
    assert server.store(text) == server.rank(content=gzip.compress(text)).json()["graph"]["id"]
    assert server.store(text, name="mine.txt") == graph
    facts = server.http.get(f"/v1/graphs/{graph}").json()
    assert {"name": "mine.txt", "nodes": 3, "edges": 2, "loops": 1}.items() <= facts.items()
    assert [each for each in sme.Client(server.url).stored_graphs() if each["id"] == graph] == [
        facts
    ]
    assert server.rank({"graph": graph}).json() == server.rank(content=text).json()

    files = set(server.data.glob("files/*"))
    sme.Client(server.url).delete_graph(graph)
    assert len(files - set(server.data.glob("files/*"))) == 2  # the graph and its result
    assert server.rank({"graph": graph}).status_code == 404
    with pytest.raises(errors.NotFoundError):
        sme.Client(server.url).delete_graph(graph)


def test_each_copy_keeps_its_name_and_the_graph_goes_with_the_last(server):
    def copies():
        return server.http.get(f"/v1/graphs/{graph}").json()["copies"]

    text = "from,to\ncopy,cat\n"
    graph = server.store(text, name="first.csv")
    assert graph == server.store(text, name="second.csv", header=True)
    server.store(text, name="in passing.csv", keep=False)
    server.store(text, name="first.csv")
    assert [(copy["name"], copy["options"]) for copy in copies()] == [
        ("first.csv", {}),
        ("second.csv", {"header": True}),
    ]
    first, second = (f"/v1/graphs/{graph}/copies/{copy['id']}" for copy in copies())
    assert [server.http.delete(first).status_code for _ in "12"] == [204, 404]
    assert server.http.get(f"/v1/graphs/{graph}").json()["name"] == "second.csv"
    server.http.delete(second)
    assert server.http.get(f"/v1/graphs/{graph}").status_code == 404


@pytest.mark.parametrize("name", [None, ""], ids=["as Swagger sends it", "as a browser does"])
def test_a_field_that_was_left_empty_is_no_file(server, name):
    graph = server.store("a b\n")
    parts = (
        f'--x\r\nContent-Disposition: form-data; name="{field}"'
        + ("" if name is None else '; filename=""')
        + "\r\n\r\n\r\n"
        for field in ("file", "node_table")
    )
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    response = server.rank({"graph": graph}, content="".join(parts) + "--x--\r\n", headers=headers)
    assert response.json() == server.rank({"graph": graph}).json()


def test_a_node_table_is_part_of_the_graph_and_is_named_in_its_errors(server):
    def rank(table, **params):
        files = {"file": ("edges.txt", "1 2\n2 3\n"), "node_table": ("people.csv", table)}
        return server.rank(params, files=files)

    for hub in "Bob", "Bea":
        assert rank(f"Id,Label\n1,Ann\n2,{hub}\n3,Cy\n").json()["ranking"][0]["node"] == hub
    assert rank("Id,Label\n1,Ann\n1,Bob\n").json()["detail"].startswith("people.csv")
    alone = {"node_table": ("people.csv", "Id\n1\n")}
    assert "one form" in server.rank({"graph": server.store("1 2\n")}, files=alone).text
    assert server.rank({"node_table": "people.csv"}, content="1 2\n").status_code == 400
    assert not list(server.data.glob("files/scratch-*"))


def test_a_repeated_request_is_not_computed_again(server):
    first = server.rank({"beta": 0.4}, content=edge_list(300)).json()
    count = server.metric(COMPUTED)
    assert server.rank({"beta": 0.4, "wait": 0}, content=edge_list(300)).json() == first
    same = {"graph": first["graph"]["id"], "beta": "4e-1", "seed": 0, "wait": 0}
    assert server.rank(same).json() == first
    assert server.metric(COMPUTED) == count


@pytest.mark.parametrize("kind", [each.route for each in registry.every()])
def test_every_option_is_in_a_results_key(kind):
    def key(options=None, graph="a", place=None):
        sources = [Source(name="", edges=0, graph=graph)]
        return keys.result(Work(kind=kind, sources=sources, options=options or {}), place)

    found = [key(), key(graph="b"), key(place="gpu")]
    for option in declared(registry.find(kind).options):
        if option.name not in keys.FOR_FILES:
            tries = [*option.choices, True, 0.125, 3, "other", ["heat"], (1, 2)]
            other = next(
                v for v in tries if _allows(option, v) and option.check(v) != option.default
            )
            found.append(key({option.name: other}))
    assert len(set(found)) == len(found)


def _allows(option, value):
    try:
        option.check(value)
    except sme.InputError:
        return False
    return True


def test_files_that_differ_only_in_what_was_merged_keep_their_own_answers(server):
    query = {"weighted": True, "duplicates": "sum"}
    files = {"p q 3\n": 3, "p q 3\np q 2\n": 5, "p q 3\np q 1\n": 4}
    stored = {server.store(text): weight for text, weight in files.items()}
    assert len(stored) == 3
    for graph, weight in stored.items():
        value = server.rank({**query, "graph": graph}).json()["ranking"][0]["value"]
        assert value == pytest.approx(math.cosh(weight))
    assert server.rank({"weighted": True}, content="r s 1\n").is_success
    assert server.rank({"weighted": True}, content="r s heavy\n").status_code == 400


def test_the_same_file_read_another_way_is_another_graph(server):
    text = "u,v,w\n1,2,5\n1,3,5\n"
    assert server.rank({"source": "u", "target": "v"}, content=text).json()["graph"]["nodes"] == 3
    assert server.rank({"source": "u", "target": "w"}, content=text).json()["graph"]["nodes"] == 2
    refused = server.rank({"graph": server.store("a b\n"), "weight": "w"})
    assert refused.status_code == 400
    assert "weight=" in refused.json()["detail"]


def test_a_ranking_is_paged_searched_and_drawn(server):
    graph, result = truth(20_000)
    rows = [row._asdict() for row in result.top(None)]
    query = {"graph": server.store(edge_list(20_000))}
    assert server.rank({**query, "all": True}).json()["ranking"] == rows
    assert server.rank({**query, "offset": 7000, "top": 9}).json()["ranking"] == rows[7000:7009]
    assert server.rank({**query, "offset": 10**9}).json()["ranking"] == []
    matching = [row for row in rows if "77" in row["node"]]
    found = server.rank({**query, "search": "77", "offset": 3, "top": 5}).json()
    assert (found["matches"], found["ranking"]) == (len(matching), matching[3:8])
    drawing = server.rank({**query, "subgraph": 12}).json()["subgraph"]
    top = result.order(12)
    assert len(drawing["edges"]) == np.triu(graph.adjacency[top][:, top].toarray(), 1).sum()


def test_results_download_as_files(server):
    text = "=cmd() <script>\n<script> c\n"
    table = server.rank(content=text, headers={"Accept": "text/csv"}).text
    assert {row["node"] for row in csv.DictReader(io.StringIO(table))} == {
        "<script>",
        "'=cmd()",
        "c",
    }
    arrays = server.rank(content=text, headers={"Accept": "application/x-npz"}).content
    assert np.exp(np.load(io.BytesIO(arrays))["log_values"][1]) == pytest.approx(2.1781835566)


def test_stored_graphs_are_compared(server):
    graphs = [server.store(text) for text in ("a b\n", "a a\n")]
    for request in {"params": {"graph": graphs}}, {"json": {"graphs": graphs}}:
        report = server.http.post("/v1/compare", **request).json()
        assert [graph["id"] for graph in report["graphs"]] == graphs
        assert np.array(report["distances"]) == pytest.approx(1 - np.eye(2))
    assert server.http.post("/v1/compare", params={"graph": graphs[0]}).status_code == 400


def test_features_are_the_librarys(server):
    graph, client = truth(3000)[0], sme.Client(server.url)
    expected = sme.node_features(graph)
    report = server.http.post("/v1/features", content=edge_list(3000)).json()
    assert report["nodes"] == graph.nodes.tolist()
    assert len(report["names"]) == expected.shape[1]
    assert np.array_equal(report["values"], expected)
    found = client.node_features(graph)
    assert (found.dtype, found.flags.writeable) == (np.float32, True)
    assert np.array_equal(found, expected)
    assert np.array_equal(client.random_walk_returns(graph, 3), sme.random_walk_returns(graph, 3))


def test_clients_upload_a_graph_only_once(server):
    before = server.metric(UPLOADS)
    for beta in 0.5, 0.6:
        sme.Client(server.url).subgraph_centrality(nx.wheel_graph(23), beta)
    sme.Client(server.url).spectrogram(nx.wheel_graph(23))
    assert server.metric(UPLOADS) == before + 1


def test_many_graphs_travel_as_one(server):
    graphs = [nx.gnm_random_graph(size, 2 * size, seed=size) for size in range(60)]
    nx.set_edge_attributes(graphs[9], 2.5, "weight")
    client, before = sme.Client(server.url), server.metric(UPLOADS)
    remote, local = (each.heat_trace(graphs, [0.5], weighted=True) for each in (client, sme))
    assert list(map(repr, remote)) == list(map(repr, local))
    assert server.metric(UPLOADS) == before + 1
    assert np.array_equal(client.spectral_distances(graphs[1:]), sme.spectral_distances(graphs[1:]))
    for found, expected in zip(
        client.node_features(graphs), sme.node_features(graphs), strict=True
    ):
        assert np.array_equal(found, expected)


@pytest.mark.parametrize(
    ("order", "word"),
    [
        ({"sizes": [1, 1]}, "edge"),
        ({"sizes": [3]}, "add up"),
        ({"options": {"progress": True}}, "progress"),
        ({"options": {"cluster": "somewhere"}}, "cluster"),
        ({"kind": "eval"}, "centrality"),
    ],
)
def test_a_bad_order_is_refused(server, order, word):
    order = {"kind": "centrality", "graphs": [server.store("a b\n")], **order}
    response = server.http.post("/v1/jobs", json=order)
    assert response.status_code == 400
    assert word in response.json()["detail"]


def test_a_form_that_is_cut_short_stores_nothing(server):
    head = b'--x\r\nContent-Disposition: form-data; name="file"; filename="cut.txt"\r\n\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    response = server.http.post("/v1/graphs", content=head + b"a b\nb c\n", headers=headers)
    assert "cut short" in response.json()["detail"]
    assert not list(server.data.glob("files/scratch-*"))
