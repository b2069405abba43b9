"""Every measure gives the same through the library, the command, HTTP and the client."""

import csv
import io
import json
import math
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import sme
from sme import export, functions
from sme.cli.commands import application
from sme.measures import registry
from tests.processes import COMMAND, execute, serving

EDGES = "source,target,weight\n" + "".join(
    f"{u},{v},{w}\n" for u, v, w in nx.les_miserables_graph().edges(data="weight")
)
NODES = "Id,Label,type\n1,Éponine,person\n2,Pont,place\n3,=1+1,person\n4,Pontmercy,person\n"
NEEDS = {
    "related-nodes": {"node": "Cosette", "among": "Marius,Javert,Fantine"},
    "communicability": {"pairs": "Valjean,Javert,Myriel,Cosette", "beta": "auto"},
    "katz-centrality": {"directed": True, "direction": "out"},
    "total-communicability": {"beta": 0.1, "weighted": True},
    "graph-energy": {"matrix": "normalized_adjacency"},
    "diagonal": {"function": "sinh:0.5,heat"},
    "trace": {"function": "log", "shift": 20},
    "entries": {"function": "resolvent", "alpha": 0.01, "pairs": "Valjean,Javert"},
    "apply": {"function": "step:1:2", "vectors": ",".join(map(str, range(77)))},
}
ROUTES = [each.route for each in registry.every() if each.route not in ("features", "compare")]
TOY = """
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from sme.backends.session import Session
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import NodeOptions
from sme.results.node_scores import Centrality

"""


@pytest.fixture
def client(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with sme.Client(server.url) as client:
        yield client


@pytest.fixture(scope="module")
def novel(tmp_path_factory):
    (path := tmp_path_factory.mktemp("novel") / "novel.csv").write_text(EDGES)
    return path


def command(*words):
    """In this process, since starting one for each measure would take most of a minute."""
    done = CliRunner().invoke(application(words[0]), list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output


def report(result):
    """As JSON, without what depends on how the graph got there."""
    if not isinstance(result, dict):
        result = json.loads(b"".join(export.json_pieces(result.report())))
    return result | {"graph": (result["graph"]["nodes"], result["graph"]["edges"])}


@pytest.mark.parametrize("route", ROUTES)
def test_the_four_ways_agree(route, server, client, novel, tmp_path):
    measure, options = registry.find(route), NEEDS.get(route, {})
    local = getattr(sme, measure.name)(novel, **options)
    expected = report(local)

    flags = [f"--{name}" + f"={value}" * (value is not True) for name, value in options.items()]
    command(route, novel, *flags, "-o", tmp_path / "out.json", "--plot", tmp_path / "plot.svg")
    assert report(json.loads((tmp_path / "out.json").read_text())) == expected

    whole = {"all": True} if "ranking" in expected else {}
    answer = server.http.post(f"/v1/{route}", params=options | whole, content=EDGES)
    assert report(answer.json()) == expected

    for graph in novel, client.store_graph(novel):
        remote = getattr(client, measure.name)(graph, **options)
        assert (type(remote), report(remote)) == (type(local), expected)

    for suffix in local.suffixes:
        export.save(local, tmp_path / f"saved{suffix}", novel)
    assert len(pd.read_csv(tmp_path / "saved.csv")) == len(local.to_frame())
    assert local.device in json.loads(str(np.load(tmp_path / "saved.npz")["facts"])).values()
    assert "77 nodes" in repr(local)


def test_a_measure_in_one_new_file_is_reached_in_all_four_ways(tmp_path):
    """The file is the manual's example."""
    package = Path(sme.__file__).parent
    example = (package.parent / "docs/measures.md").read_text("utf-8").split("```py\n")[1]
    shutil.copytree(package, tmp_path / "sme")
    (tmp_path / "sme/measures/strength.py").write_text(TOY + example.partition("```")[0])
    (edges := tmp_path / "edges.txt").write_text("a b 2\nb c 3\n")
    place = {"env": {"PYTHONPATH": tmp_path, "no_proxy": "127.0.0.1"}, "cwd": tmp_path}
    expected = pytest.approx({"a": 4, "b": 13, "c": 9})

    def values(answer):
        return {row["node"]: row["value"] for row in answer["ranking"]}

    done = execute(COMMAND, "strength", edges, "--weighted", "--power=2", "--json", **place)
    assert values(json.loads(done.stdout)) == expected
    with serving(tmp_path, **place) as server:
        query = {"weighted": True, "power": 2}
        answer = server.http.post("/v1/strength", params=query, content=edges.read_bytes())
        assert values(answer.json()) == expected
        assert "Raise each weight" in json.dumps(server.http.get("/openapi.json").json())
        assert "strength" in [each["name"] for each in server.http.get("/v1/measures").json()]
        script = (
            f"import json, sme; ways = sme, sme.Client({server.url!r})\n"
            "print(json.dumps([x.strength('edges.txt', 2, weighted=True).to_dict() for x in ways]))"
        )
        done = execute(COMMAND.with_name("python"), "-c", script, **place)
        assert json.loads(done.stdout) == [expected] * 2, done.stderr


@pytest.mark.parametrize("count", [2, 12])
def test_lists_travel_with_their_arcs_and_their_own_nodes(client, count):
    graphs = [nx.DiGraph(nx.gn_graph(5 + seed, seed=seed).edges) for seed in range(count)]
    for among in None, [3, 1]:
        local, remote = (
            way.katz_centrality(graphs, [0.1, 0.2], among=among) for way in (sme, client)
        )
        assert [list(map(report, row)) for row in remote] == [
            list(map(report, row)) for row in local
        ]


def test_a_list_of_spectra_shares_its_bins(client):
    graphs = [nx.path_graph("abc"), nx.star_graph("bcadefgh")]
    for way in sme, client:
        path, star = way.spectrogram(graphs, 6, nodes=["a"])
        assert path.edges.tolist() == star.edges.tolist()
        assert (path.counts.sum(), star.counts.sum(), star.nodes) == (3, 8, ["a"])


def test_long_operands_travel_as_files(client):
    matrix = nx.laplacian_matrix(nx.cycle_graph(400))
    random, listed = np.random.default_rng(0), [functions.heat(0.5)]
    for name, operand in (
        ("apply", random.random((400, 3))),
        ("entries", random.integers(400, size=(700, 2))),
    ):
        local, remote = (getattr(way, name)(matrix, listed, operand) for way in (sme, client))
        assert remote.shape == local.shape == (1, *operand.shape[: 1 + (name == "apply")])
        np.testing.assert_array_equal(remote, local)


def test_the_command_reads_operands_and_joins_several_results(novel, tmp_path):
    (pairs := tmp_path / "pairs.csv").write_bytes(
        b"\xef\xbb\xbfValjean,Javert\r\nMyriel, Cosette\r\n"
    )
    flags = "--pairs-file", pairs, "--beta=0.1,0.2", "-o", tmp_path / "out.csv"
    command("communicability", novel, shutil.copy(novel, tmp_path / "copy.csv"), *flags)
    table = pd.read_csv(tmp_path / "out.csv")
    assert list(table.columns[:5]) == ["graph", "beta", "rank", "source", "target"]
    assert table["beta"].tolist() == [0.1, 0.1, 0.2, 0.2] * 2
    assert table["value"][2] == pytest.approx(
        sme.communicability(novel, ["Valjean", "Javert"], 0.2).values[0]
    )


def test_a_server_takes_functions_by_name_only(server, client):
    matrix = np.diag([1.0, 2, 3])
    assert client.trace(matrix, np.log).value == pytest.approx(math.log(6))
    with pytest.raises(sme.InputError, match="no code"):
        client.trace(matrix, lambda x: x)
    for query, words in [
        ({"function": "__import__"}, "no function"),
        ({"function": "exp", "shift": 1}, "no such number"),
        ({"function": "resolvent"}, "needs alpha"),
        ({"function": "exp:1:2"}, "exp:beta"),
        ({}, "Give a function"),
    ]:
        answer = server.http.post("/v1/trace", params=query, content="a b\n")
        assert (answer.status_code, words in answer.json()["detail"]) == (400, True), answer.text


def test_entries_ask_where_rows_and_labels_differ(client):
    graph = nx.path_graph([1, 0, 2])
    for way in sme, client:
        with pytest.raises(sme.InputError) as refusal:
            way.entries(graph, np.exp, [(0, 0)])
        by_label, by_row = (
            way.entries(graph, np.exp, [(0, 0)], **fix.options)[0] for fix in refusal.value.fixes
        )
        assert (by_label, by_row) == pytest.approx((2.1781835566, 1.5890917783))


def test_fixes_are_data_in_every_way(server, client, cli):
    problem = server.rank(content="a -> b\nb -> c\n").json()
    assert problem["fixes"] == [{"options": {"undirected": True}, "ask": []}]
    with pytest.raises(sme.InputError) as refusal:
        client.related_nodes(server.store("a b\n"))
    assert refusal.value.fixes[0].ask == ["node"]
    message = cli("katz-centrality", "-", "--among", "undirected=True,", input="a b\n").stderr
    assert "--undirected" not in message


def test_a_ranking_is_searched_filtered_and_downloaded(server):
    files = {
        "file": ("web.csv", "source,target\n1,2\n2,3\n3,4\n4,1\n4,2\n4,4\n"),
        "node_table": ("n.csv", NODES),
    }
    graph = server.http.post("/v1/graphs", files=files).json()["id"]

    def ask(accept="", **view):
        query = {"graph": graph, "alpha": 0.1, **view}
        return server.http.post("/v1/katz-centrality", params=query, headers={"Accept": accept})

    def rows(**view):
        return [(row["rank"], row["node"]) for row in ask(**view).json()["ranking"]]

    assert rows(top=2) == [(1, "Pontmercy"), (2, "Pont")]
    assert rows(search="PONT") == [(2, "Pont"), (1, "Pontmercy")]
    assert rows(search="eponine") == rows(lookup="Éponine") == [(3, "Éponine")]
    assert rows(where="type=person", offset=1, top=1) == [(3, "Éponine")]
    assert rows(lookup="pont") == []
    assert ask().json()["columns"]["type"] == ["person", "place"]
    assert ask(where="colour=red").json()["fixes"][0]["options"] == {"where": None}

    answer = ask("text/csv", download=True, where="type=person")
    assert answer.content.startswith(b"\xef\xbb\xbfrank,")
    table = list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))
    assert [row["node"] for row in table] == ["Pontmercy", "Éponine", "'=1+1"]
    name = "web_katz-centrality_alpha%3D0.1_where%3Dtype%3Dperson.csv"
    assert answer.headers["Content-Disposition"].endswith(name)
    assert ask("text/csv").content.startswith(b"rank,")


def test_help_survives_an_encoding_without_greek(cli):
    done = cli("--help", env={"PYTHONIOENCODING": "cp1252"}, errors="replace")
    assert done.returncode == 0, done.stderr
    assert all(route in done.stdout for route in ROUTES)


def test_a_stack_is_compared_matrix_by_matrix_and_never_taken_for_one_graph(client, tmp_path):
    np.save(stack := tmp_path / "stack.npy", np.multiply.outer([1, 3], 1 - np.eye(2)))
    for way in sme, client:
        assert way.spectral_distances(stack, weighted=True)[0, 1] == pytest.approx(2)
        with pytest.raises(sme.InputError, match="3 graphs"):
            way.spectral_distance(stack, nx.path_graph(2), weighted=True)
