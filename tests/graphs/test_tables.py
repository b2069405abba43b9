"""Tables that split into columns, but not plainly into edges."""

import io
import json

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

from sme.errors import InputError
from sme.graphs import Graph, GraphOptions, as_graph

KARATE, NOVEL = nx.karate_club_graph(), nx.les_miserables_graph()
LINKS = nx.to_pandas_edgelist(NOVEL)
UNNAMED = LINKS.set_axis(["hero", "other", "n"], axis=1)


def assert_same(graph, expected):
    assert set(graph.nodes.tolist()) == set(expected)
    matrix = nx.to_numpy_array(expected, graph.nodes.tolist(), weight=None)
    np.testing.assert_array_equal(graph.matrix(GraphOptions(weighted=False)).toarray(), matrix)


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (pd.read_csv(io.StringIO(nx.to_pandas_adjacency(KARATE).to_csv()), index_col=0), KARATE),
        (nx.to_pandas_adjacency(NOVEL).sort_index(), NOVEL),
        (nx.to_pandas_adjacency(NOVEL).replace(0, np.nan), NOVEL),
        (pd.crosstab(LINKS.source, LINKS.target), NOVEL),
        (LINKS.pivot(index="source", columns="target", values="weight").convert_dtypes(), NOVEL),
        (UNNAMED.set_index(["hero", "other"]), NOVEL),
        (UNNAMED.reset_index(), NOVEL),
        (pd.DataFrame(list(KARATE.edges(data="weight"))), KARATE),
        (pl.from_numpy(np.array(list(KARATE.edges(data="weight")))), KARATE),
        (pl.from_pandas(UNNAMED).lazy(), NOVEL),
    ],
)
def test_frames(frame, expected):
    assert_same(as_graph(frame, GraphOptions(undirected=True)), expected)


def test_lazy_pairs():
    assert_same(Graph.from_edges(pl.from_pandas(LINKS).lazy()), NOVEL)


def test_a_frame_of_a_bare_matrix_is_refused():
    with pytest.raises(InputError, match="adjacency matrix"):
        as_graph(pl.from_numpy(nx.to_numpy_array(KARATE)), GraphOptions())


@pytest.mark.parametrize(
    "content",
    [
        LINKS.to_csv(header=False),
        UNNAMED.sample(frac=1, random_state=0).to_csv(index_label="Unnamed: 0"),
        UNNAMED.set_index(["hero", "other"]).to_parquet(),
    ],
    ids=["row numbers", "saved index", "Parquet's index"],
)
def test_an_index_is_understood(read, content):
    assert_same(read(content), NOVEL)


def test_parquet_floats_meet_integers(read):
    assert read(pd.DataFrame({"u": [1, 2], "v": [2.0, 1.0]}).to_parquet()).num_nodes == 2


@pytest.mark.parametrize("graph", [nx.grid_2d_graph(3, 3), nx.Graph([(1, 0), (0, 2)])])
def test_cytoscape_data_of_nodes_that_are_not_text(read, graph):
    found = read(json.dumps(nx.cytoscape_data(graph)))
    names = {str(node): node for node in found.nodes.tolist()}
    assert_same(found, nx.relabel_nodes(graph, lambda node: names[str(node)]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n".join(nx.generate_edgelist(nx.davis_southern_women_graph())), "name with a space"),
        ("Ann Lee - Bob Ray\nBob Ray - Cy Doe", "name with a space"),
        ("ann lee | bob ray\ncy doe | di fox", "name with a space"),
        ("Ann Lee|Bob Ray", "name with a space"),
        ("New York  Boston\nSan Jose  Boston", "name with a space"),
        (nx.to_pandas_edgelist(KARATE).to_csv(header=False), 'source="2"'),
        ("edge_id,person,friend\n101,a,b\n102,b,c\n105,c,d", 'source="2"'),
        ("date,caller,callee\n2020-01-01,a,b\n2020-01-02,b,c", 'source="2"'),
        ((pd.DataFrame(list(KARATE.edges)) + 100).to_csv(index=False), "header=True"),
        ("source,target\n1,2.0\n2,3.0\n3,1.0", "1.0 and 1 would be two nodes"),
        ("# a\nb 1\nc 2\n# b\nc 3", "LGL"),
        (",e1,e2,e3\nann,1,0,1\nbob,0,1,1\ncy,1,1,0\ndi,0,0,1", "incidence"),
        (",a,b,c\na,,1,1\nb,1,,\nc,1,,", "adjacency matrix"),
        ("a: b, c\nb: a, c\nc: a, b", "neighbours"),
        ("// friends\na b\nb c", "comments with #"),
        ("a,,1.5\nb,,2\n", "column 2 is empty"),
        (pl.from_pandas(LINKS).write_ipc(None).getvalue(), "Feather"),
        (LINKS.to_json(orient="records", lines=True), "JSON Lines"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "rows",
    [
        [(k, k + 1, k % 7 + 1) for k in range(8)],
        [(k, k // 2, k % 3 + 1) for k in range(1, 40)],
        [(0, k, k % 5 + 1) for k in range(1, 40)],
        [(2 * k, 2 * k + 1) for k in range(9)],
        [(f"user{k}", k % 7, k % 5) for k in range(40)],
        [(f"user{k % 9}", f"item{k}", f"tag{k}") for k in range(40)],
        list(KARATE.edges(data="weight")),
    ],
    ids=["path", "tree", "star", "matching", "ratings", "tags", "karate"],
)
@pytest.mark.parametrize("separator", ", ")
def test_plain_edges_raise_no_doubt(read, rows, separator):
    text = "\n".join(separator.join(map(str, row)) for row in rows)
    assert_same(read(text), nx.Graph((str(u), str(v)) for u, v, *_ in rows))
