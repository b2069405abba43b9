import io
import json

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import sme
from sme import export
from sme.graphs import GraphOptions


def ranked(source, **options):
    return sme.subgraph_centrality(source, device="scipy", **options)


@pytest.fixture(scope="module")
def novel():
    graph = nx.les_miserables_graph()
    return graph, ranked(graph)


def test_graphml_opens_in_other_programs_with_the_values(novel, tmp_path):
    graph, result = novel
    export.save(result, path := tmp_path / "out.graphml", graph)
    found = nx.read_graphml(path)
    assert nx.utils.edges_equal(found.edges(data="weight"), graph.edges(data="weight"))
    assert dict(found.nodes(data="value")) == pytest.approx(nx.subgraph_centrality(graph))
    assert [found.nodes[row.node]["rank"] for row in result.top(None)] == list(range(1, 78))
    assert igraph.Graph.Read_GraphML(str(path)).vs["log_value"] == result.log_values.tolist()


def test_graphml_of_the_top_nodes_is_their_subgraph(novel, tmp_path):
    graph, result = novel
    export.save(result, path := tmp_path / "out.graphml", graph, top=9)
    expected = graph.subgraph(row.node for row in result.top(9))
    assert nx.utils.edges_equal(nx.read_graphml(path).edges, expected.edges)


def test_graphml_keeps_any_labels_apart_and_has_the_weights_that_were_used():
    labels = [1, "1", '<a href="x">&amp;', "two\nlines", "bell\a"]
    graph = sme.Graph.from_edges([("hub", label, 400) for label in labels] * 2)
    options = {"weighted": True, "duplicates": "sum"}
    stream = io.BytesIO()
    export.write_graphml(ranked(graph, **options), graph, stream, None, GraphOptions(**options))
    found = nx.parse_graphml(stream.getvalue())
    assert [x for _, x in found.nodes(data="label")] == ["hub", "1", *labels[1:4], "bell\ufffd"]
    assert [weight for *_, weight in found.edges(data="weight")] == [800] * 5
    assert "value" not in found.nodes["0"]


def test_the_frame_and_the_files_hold_the_ranking(novel, tmp_path):
    _, result = novel
    for suffix in "csv", "json", "npz":
        export.save(result, tmp_path / f"out.{suffix}")
    frame = result.to_frame()
    assert frame.to_dict("records") == [row._asdict() for row in result.top(None)]
    assert len(result.to_frame(3)) == 3
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), frame)
    assert json.loads((tmp_path / "out.json").read_text())["ranking"] == frame.to_dict("records")
    with np.load(tmp_path / "out.npz") as arrays:
        assert dict(zip(arrays["nodes"], arrays["values"], strict=True)) == result.to_dict()


@pytest.mark.parametrize(
    ("name", "graph", "message"),
    [
        ("out.xlsx", None, "must end in"),
        ("out.graphml", None, "graph="),
        ("out.graphml", nx.path_graph(77), "other nodes"),
        ("absent/out.csv", None, "cannot be written"),
    ],
)
def test_a_refusal_writes_nothing(novel, tmp_path, name, graph, message):
    with pytest.raises(sme.InputError, match=message):
        export.save(novel[1], tmp_path / name, graph)
    assert not list(tmp_path.iterdir())


def test_a_drawing_has_the_top_nodes_with_their_edges_and_keeps_neighbours_close():
    graph = sme.Graph.from_edges([*list(nx.grid_2d_graph(6, 6).edges), ("far", "away")])
    result = ranked(graph)
    drawing = export.to_drawing(result, graph, 38)
    assert [node["node"] for node in drawing["nodes"]] == [row.node for row in result.top(38)]
    points = np.array([(node["x"], node["y"]) for node in drawing["nodes"]])
    lengths = np.linalg.norm(np.subtract(*points[np.transpose(drawing["edges"])]), axis=1)
    assert len(lengths) == 61
    assert lengths.max() < 1.5 * lengths.min() < np.abs(points).max() == 1
