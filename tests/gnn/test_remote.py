import io
import re
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from torch_geometric.data import Data

import sme
from sme.gnn import (
    AddRandomWalkPE,
    AddSubgraphCentrality,
    FixedSizeOptions,
    NeighborLoader,
    RemoteNeighborLoader,
)
from tests.processes import serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("samples")) as server:
        yield server


def npz(save=np.savez, **arrays):
    save(file := io.BytesIO(), **arrays)
    return file.getvalue()


def attach(server, graph, content):
    return server.http.post(f"/v1/graphs/{graph}/tables", content=content)


def ask(server, graph, **wanted):
    body = {"seeds": [0], "num_neighbors": [-1]} | wanted
    return server.http.post(f"/v1/graphs/{graph}/samples", json=body)


def arrays_of(response):
    assert response.status_code == 200, response.text
    return np.load(io.BytesIO(response.content))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {
            "disjoint": True,
            "replace": True,
            "fixed_size": FixedSizeOptions(99, 99, oversize="trim"),
        },
        {"subgraph_type": "induced", "weight_attr": "edge_weight"},
        {"weight_attr": "centrality"},
    ],
)
def test_the_remote_loader_gives_the_local_loaders_batches(server, data, plain, options):
    data.edge_index[:, :3] = torch.tensor([[5, 7, 7], [5, 9, 9]])  # a loop and one-way repeats
    data.edge_weight, data.names, data.title = data.edge_attr[:, 0], list(range(200)), "toy"
    data.brief = data.x.bfloat16()
    options = options | {"batch_size": 16, "shuffle": True, "seed": 4}
    local = NeighborLoader(data, [3, 2], data.train_mask, **options)
    remote = RemoteNeighborLoader(server.url, data, [3, 2], data.train_mask, features=(), **options)
    for _ in range(2):
        assert plain(remote) == plain(local)
    assert (len(remote), remote.padding) == (len(local), local.padding)


def test_batches_carry_centrality_and_tables_are_kept_apart(server, data):
    del data.edge_attr
    data.edge_index = data.edge_index[:, (data.edge_index < 190).all(dim=0)]  # ten are isolated
    first = RemoteNeighborLoader(sme.Client(server.url), data, [2], batch_size=200)
    by_id = RemoteNeighborLoader(server.url, first.graph, [2], batch_size=200)
    truth = torch.from_numpy(sme.node_features(data, ["centrality"]))
    assert RemoteNeighborLoader(server.url, data, [2]).tables == first.tables

    data.y = -data.y
    second = RemoteNeighborLoader(server.url, data, [2], batch_size=200)
    for loader, sign in (first, 1), (by_id, 1), (second, -1):
        [batch] = loader
        assert batch.y.equal(sign * batch.n_id)
        torch.testing.assert_close(batch.centrality, truth[batch.n_id])
    with pytest.raises(sme.InputError, match="several tables"):
        RemoteNeighborLoader(server.url, first.graph, [2])

    server.http.delete(f"/v1/graphs/{first.graph}/tables/{first.tables}").raise_for_status()
    with pytest.raises(sme.SmeError, match="no tables"):
        list(first)
    server.http.delete(f"/v1/graphs/{first.graph}").raise_for_status()
    with pytest.raises(sme.SmeError, match="no graph"):
        list(second)


@pytest.mark.parametrize(
    ("ends", "weights"),
    [
        ([[0, 1, 2], [1, 2, 0]], None),
        ([[0, 1, 2, 2, 0, 1], [1, 2, 0, 2, 1, 0]], None),
        ([[0, 1, 2, 1], [1, 2, 0, 0]], torch.tensor([1.0, 2, 3, 4])),
        ([[0, 1, 2, 1], [1, 2, 0, 0]], torch.tensor([4.0, 1, 3, 0]).bfloat16()),
    ],
)
def test_the_servers_features_are_the_transforms(server, ends, weights):
    data = Data(edge_index=torch.tensor(ends), edge_weight=weights, num_nodes=3)
    kinds = ["random_walk", "centrality"]
    [batch] = RemoteNeighborLoader(server.url, data, [0], features=kinds, batch_size=3)
    walks = AddRandomWalkPE(16)(data).random_walk_pe
    torch.testing.assert_close(batch.random_walk, walks)
    torch.testing.assert_close(sme.Client(server.url).random_walk_returns(data), walks.numpy())
    wanted = AddSubgraphCentrality(undirected=True)(data).subgraph_centrality
    torch.testing.assert_close(batch.centrality, wanted)
    assert len(ends[0]) > 3 or batch.random_walk[0, :3].tolist() == [0, 0, 1]


def test_deleted_tables_stay_mapped_nowhere(server, data):
    loader = RemoteNeighborLoader(server.url, data, [1], tables="brief")
    server.http.delete(f"/v1/graphs/{loader.graph}/tables/brief").raise_for_status()
    maps = psutil.Process(server.process.pid).memory_maps()
    assert not [each.path for each in maps if "attachment" in each.path]


@pytest.mark.parametrize("route", ["", "/tables/mine"])
def test_what_features_were_computed_from_is_deleted_too(server, route):
    def listed():
        return {each["id"] for each in server.http.get("/v1/graphs").json()}

    size, before = 11 + len(route), listed()
    ring = torch.stack([torch.arange(size), torch.arange(size).roll(1)])
    data, kinds = Data(edge_index=ring, num_nodes=size), ["random_walk", "centrality"]
    graph = RemoteNeighborLoader(server.url, data, [1], tables="mine", features=kinds).graph
    assert listed() - before > {graph}
    assert server.http.delete(f"/v1/graphs/{graph}{route}").status_code == 204
    assert listed() - before == ({graph} if route else set())


def test_teammates_train_without_the_data_by_names(server, data, plain):
    data.edge_index, data.edge_attr = data.edge_index[:, :700], None
    theirs = data.clone().update({"y": -data.y, "train_mask": ~data.train_mask})
    options = {"batch_size": 32, "seed": 0}
    graph = RemoteNeighborLoader(server.url, data, [2], tables="ada-v1", features=()).graph
    RemoteNeighborLoader(server.url, theirs, [2], tables="ben", features=())

    def by_id(mask="train_mask", **more):
        return RemoteNeighborLoader(server.url, graph, [2], mask, features=(), **options | more)

    for name, own in ("ada-v1", data), ("ben", theirs):
        local = NeighborLoader(own, [2], own.train_mask, **options)
        assert plain(by_id(tables=name)) == plain(local)
    for message, call in {
        '"ada-v1" with x, y, train_mask': by_id,
        'no tables "cy". It has': lambda: by_id(tables="cy"),
        r"one of \['train_mask'\]": lambda: by_id("y", tables="ben"),
        "not a name": lambda: by_id(tables="../ben"),
        'other tables named "ben"': lambda: RemoteNeighborLoader(
            server.url, data, [2], tables="ben"
        ),
    }.items():
        with pytest.raises(sme.InputError, match=message):
            call()
    server.http.delete(f"/v1/graphs/{graph}/tables/ben").raise_for_status()
    assert next(iter(by_id())).y[0] == 1


def test_rows_follow_integer_labels_and_not_the_files_order(server):
    graph = server.store("2 0\n2 3\n3 1\n2 1\n")
    assert arrays_of(ask(server, graph, seeds=[3]))["n_id"].tolist() == [3, 1, 2]
    x = np.asfortranarray(np.arange(8).reshape(4, 2), ">f4")
    answer = attach(server, graph, npz(np.savez_compressed, x=x))
    assert (answer.status_code, answer.json()["kinds"]) == (201, {"x": "node"})
    batch = arrays_of(ask(server, graph, features=["centrality", "heat"]))
    assert (batch["n_id"].tolist(), batch["x"].tolist()) == ([0, 2], [[0, 1], [4, 5]])
    assert (batch["centrality"][0] < batch["centrality"][1]).all()
    assert (batch["heat"].shape, batch["batch_size"]) == ((2, 3), 1)


def test_rows_of_named_nodes_need_their_labels(server):
    graph = server.store("b a\nb c\n")
    assert '\\"nodes\\"' in attach(server, graph, npz(y=[1, 2, 3])).text
    assert attach(server, graph, npz(y=[1, 2, 3], nodes=["c", "a", "b"])).status_code == 201
    assert arrays_of(ask(server, graph))["y"].tolist() == [1, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "one .npz file"),
        (b"1,2,3\n", "numpy.savez"),
        (npz(x=np.ones((3, 2)))[:-30], "numpy.savez"),
        (npz(x=np.array([{}, {}, {}])), "numpy.savez"),
        (npz(x=np.ones((4, 2))), "x has 4 rows, but there are 3 nodes"),
        (npz(y=[]), "y has 0 rows"),
        (npz(y=["a", "b", "c"]), "not a table"),
        (npz(y=1), "not a table"),
        (npz(**{"$array": [1, 2, 3]}), "not a table"),
        (npz(edge_index=[[0], [2]]), "other edges"),
        (npz(edge_index=[[0], [3]]), "names the node 3"),
        (npz(nodes=[0, 0, 1]), "each of the graph's 3 nodes once"),
        (npz(**{f"a{i}": [1, 2, 3] for i in range(257)}), "256 arrays"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_tables_are_named_and_leave_nothing(server, content, message):
    graph = server.store("0 1\n1 2\n")
    answer = attach(server, graph, content)
    assert answer.status_code in (400, 422)
    assert message in answer.json()["detail"]
    assert server.http.get(f"/v1/graphs/{graph}/tables").json() == []
    assert not list(server.data.glob("files/scratch-*"))


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"seeds": [2]}, "2 is out of range"),
        ({"seeds": [True]}, "integer"),
        ({"seeds": [0] * 200_000}, "at most 131072"),
        ({"num_neighbors": [1] * 17}, "16 hops"),
        ({"num_neighbors": [2**30], "replace": True}, "leaves room for 8,388,608"),
        ({"seeds": [0] * 50_000}, "rows would take"),
        ({"weight_attr": "absent"}, "not a table"),
        ({"weight_attr": "x"}, "one number for each node"),
        ({"tables": "0" * 32}, "no tables"),
        ({"fanout": 3}, "fanout is not an option"),
    ],
)
def test_bad_requests_are_named(server, wanted, message):
    graph = server.store("0 1\n")
    attach(server, graph, npz(x=np.ones((2, 5000))))
    answer = ask(server, graph, features=[], **wanted)
    assert 400 <= answer.status_code < 500
    assert message in answer.json()["detail"]


def test_the_manuals_examples_run(server, data, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "gnn.md").read_text("utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    monkeypatch.chdir(tmp_path)
    exec(code.replace("localhost:8000", server.url), names := {"data": data})
    assert "10 batches; padding is" in capsys.readouterr().out
    assert names["batch"].centrality.shape == (names["batch"].num_nodes, 3)


@pytest.mark.parametrize("num_edges", [200, 900])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_local_loaders_other_arguments_and_weights(server, data, plain, num_edges, dtype):
    data.edge_index, data.edge_attr = data.edge_index[:, :num_edges], None
    data.w = (torch.arange(num_edges) % 7).to(dtype)
    options = {"directed": False, "is_sorted": False, "time_attr": None, "feature_store": None}
    options |= {"weight_attr": "w", "batch_size": 99, "seed": 0}
    remote = RemoteNeighborLoader(server.url, data, [1], features=None, **options)
    assert plain(remote) == plain(NeighborLoader(data, [1], **options))
    with pytest.raises(sme.InputError, match="feature_store"):
        RemoteNeighborLoader(server.url, data, [1], feature_store=data.x)
