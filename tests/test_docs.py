"""The manual's examples run, and its links lead somewhere. The GNN tests run their own pages."""

import re
import shlex
import shutil
from pathlib import Path

import networkx as nx
import pytest

import sme
from tests.processes import COMMAND, execute, serving

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run(page, *replacement):
    """Return the names that the page's Python leaves behind."""
    graph = nx.karate_club_graph()
    names = {"sme": sme, "graph": graph, "graphs": [graph]}
    exec("\n".join(blocks(page, "python")).replace(*replacement or ("", "")), names)
    return names


@pytest.fixture(autouse=True)
def in_a_checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", ["README.md", "docs/library.md"])
def test_the_library(page, capsys):
    run(page)
    assert "95% of nodes within" in capsys.readouterr().out


def test_results_out(tmp_path):
    run("docs/library.md")
    assert len(nx.read_graphml(tmp_path / "for-gephi.graphml")) == 5000


def test_a_table_of_nodes(tmp_path):
    (tmp_path / "edges.csv").write_text("Source,Target\n1,2\n2,3\n")
    (tmp_path / "nodes.csv").write_text(
        "Id,Label,type\n1,aspirin,Drug\n2,COX1,Gene\n3,naproxen,Drug\n"
    )
    top = run("docs/formats.md", "sme.subgraph_centrality(", "top = sme.subgraph_centrality(")[
        "top"
    ]
    assert {row.node for row in top} == {"aspirin", "naproxen"}


def test_the_networkx_backend():
    index = run("docs/networkx.md", "nx.estrada_index", "index = nx.estrada_index")["index"]
    assert index == pytest.approx(1041.2470334195)


def test_the_client(tmp_path):
    with serving(tmp_path) as server:
        assert run("docs/http.md", "http://localhost:8000", server.url)["result"].beta == 0.5


def test_the_readmes_commands(tmp_path):
    lines = "".join(blocks("README.md", "sh")).splitlines()
    for line in (line for line in lines if re.match("sme (?!serve)", line)):
        done = execute(COMMAND, *shlex.split(line)[1:])
        assert done.returncode == 0, done.stderr
    assert {"spectrum.png", "features.npy"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_recipes(tmp_path):
    found = run("docs/measures.md")
    assert [row.node for row in found["drugs"].top()] == ["Aspirin", "Celecoxib", "Metformin"]
    assert [row.value > 0 for row in found["candidates"].top()] == [True, True, False]
    assert (found["centralities"].shape, found["flows"].shape) == ((12, 90), (12, 2))
    assert len((tmp_path / "cohort.csv").read_text().splitlines()) == 13
    assert found["observed"] > max(found["expected"])
    slope = 2 * found["ranking"].beta * found["ranking"].values.max()
    assert slope / 2 < found["loss"] < slope  # the index is convex in the weight


def test_the_command_lines_examples():
    for line in "".join(blocks("docs/interfaces.md", "sh")).splitlines():
        if line.startswith("sme "):
            done = execute(COMMAND, *shlex.split(line)[1:])
            assert done.returncode == 0, done.stderr
