"""Every output of a ranking tells which ranks are settled, and any part of it can be had."""

import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import sme
from sme import export, plots
from sme.graphs.labels import label_array
from sme.results.result import View

GRAPH = nx.lollipop_graph(3, 2)


@pytest.fixture(scope="module")
def result():
    return replace(sme.subgraph_centrality(GRAPH, device="scipy"), certain_top=2)


def test_every_output_marks_the_ranks_that_are_not_settled(result, tmp_path):
    expected = [True, True, False, False, False]
    for suffix in "csv", "json", "graphml":
        export.save(result, tmp_path / f"out.{suffix}", GRAPH)
    assert [row.settled for row in result.top()] == expected
    assert ["~" not in line for line in repr(result).splitlines()[-5:]] == expected
    assert result.to_frame()["settled"].tolist() == expected
    assert pd.read_csv(tmp_path / "out.csv")["settled"].tolist() == expected
    rows = json.loads((tmp_path / "out.json").read_text())["ranking"]
    assert [row["settled"] for row in rows] == expected
    nodes = nx.read_graphml(tmp_path / "out.graphml").nodes
    assert [nodes[str(row["node"])]["settled"] for row in rows] == expected
    names = result.plot(Figure().subplots()).get_yticklabels()
    assert ["~" not in name.get_text() for name in names] == expected
    names = result.plot_subgraph(GRAPH, Figure().subplots()).texts
    assert ["~" not in name.get_text() for name in names] == expected


def test_a_row_unpacks_into_four_values(result):
    rank, node, log_value, value = result.top()[-1]
    assert (rank, node, np.exp(log_value)) == (5, 4, value)


@given(st.lists(st.sampled_from([-np.inf, 0, 1, 2.5]), max_size=400), st.integers(0, 5))
def test_ties_keep_the_order_of_the_input(result, logs, count):
    ranking = replace(result, log_values=np.array(logs, float), labels=np.arange(len(logs)))
    expected = sorted(range(len(logs)), key=lambda place: -logs[place])
    assert ranking.order(count).tolist() == expected[:count]
    assert ranking.order().tolist() == expected


@pytest.mark.parametrize(
    ("labels", "search", "found"),
    [
        ([142, 421, 7, 42, 4], "42", [42, 142, 421]),
        (["Straße", "ÉCOLE", "x", "e\u0301cole 2", "東京"], "ecole", ["ÉCOLE", "e\u0301cole 2"]),
        (["Straße", "ÉCOLE", "x", "y", "東京"], "STRASSE", ["Straße"]),
        ([(1, 2), "\ud800 2", 2, "a", 3.5], "2", [2, (1, 2), "\ud800 2"]),
    ],
)
def test_a_search_puts_whole_labels_first(result, labels, search, found):
    ranking = replace(result, labels=label_array(labels), log_values=-np.arange(5.0))
    assert ranking.columns(View(search=search))["node"].tolist() == found


def test_a_null_model_is_a_band_around_its_mean():
    spectra = sme.spectrogram([nx.path_graph(4), nx.cycle_graph(4), nx.star_graph(3)], bins=3)
    ax = plots.overlay({"observed": spectra[0], "null": spectra[1:]}, Figure().subplots())
    densities = np.array([each.counts / 4 / np.diff(each.edges) for each in spectra[1:]])
    mean, band = (patch.get_data().values for patch in ax.patches[2:])
    np.testing.assert_allclose(mean, densities.mean(axis=0))
    np.testing.assert_allclose(band - mean, 2 * densities.std(axis=0, ddof=1), atol=1e-12)


def test_a_node_table_names_the_nodes_of_a_file_that_is_given_without_it(tmp_path):
    (edges := tmp_path / "edges.txt").write_text("2 3\n3 4\n")
    table = pd.DataFrame({"Id": [1, 3, 4], "Label": ["alone", "hub", "end"], "rank": [1, None, 2]})
    result = sme.subgraph_centrality(edges, node_table=table, device="scipy")
    export.save(result, tmp_path / "out.graphml", edges)
    assert set(nx.read_graphml(tmp_path / "out.graphml")["hub"]) == {"2", "end"}
    export.save(result, tmp_path / "out.csv")
    header, hub, *_ = (tmp_path / "out.csv").read_text().splitlines()
    assert (header.split(",")[-2:], hub.split(",")[-2:]) == (["Id", "rank (node table)"], ["3", ""])


def test_graphml_keeps_the_arcs(tmp_path):
    graph = sme.Graph.from_edges([("a", "b"), ("c", "b")])
    export.save(sme.hub_centrality(graph), tmp_path / "out.graphml", graph)
    assert list(nx.read_graphml(tmp_path / "out.graphml").in_edges("b")) == [("a", "b"), ("c", "b")]
