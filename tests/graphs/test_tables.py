"""Tables that split into columns, but not plainly into edges."""

import io
import itertools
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


def test_a_frame_of_a_bare_matrix_is_a_matrix():
    graph = as_graph(pl.from_numpy(nx.to_numpy_array(KARATE)), GraphOptions())
    np.testing.assert_array_equal(graph.adjacency.toarray(), nx.to_numpy_array(KARATE))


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


def test_a_shuffled_index_above_numbers_makes_no_matrix(read):
    frame = pd.DataFrame(list(KARATE.edges), columns=["one", "other"]).sample(
        frac=1, random_state=0
    )
    assert_same(read(frame.to_csv()), nx.relabel_nodes(KARATE, str))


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
        (nx.to_pandas_edgelist(KARATE).to_csv(header=False), "which of the columns"),
        ("edge_id,person,friend\n101,a,b\n102,b,c\n105,c,d", 'source="person"'),
        ("date,caller,callee\n2020-01-01,a,b\n2020-01-02,b,c", 'source="2"'),
        ((pd.DataFrame(list(KARATE.edges)) + 100).to_csv(index=False), "header=True"),
        ("source,target\n1,2.0\n2,3.0\n3,1.0", "1.0 and 1 would be two nodes"),
        ("# a\nb 1\nc 2\n# b\nc 3", "LGL"),
        ("Ann Lee 3\nBob Ray 4\n", "name with a space"),
        ("a e1 b\nb e2 c\nc e3 a\n", 'source="1" and target="3"'),
        ("12\tlikes\t34\n13\tlikes\t35\n", "which of the columns"),
        ("name,age,city\nAnn,31,Oslo\nBob,45,Lima\n", "'name', 'age', 'city'"),
        ("length,width,kind\n5.1,3.5,a\n4.9,3.1,a\n4.7,3.2,a\n", "'length', 'width', 'kind'"),
        ("a: b, c\nb: a, c\nc: a, b", "neighbours"),
        ("// friends\na b\nb c", "comments with #"),
        ("a,,1.5\nb,,2\n", "which of the columns"),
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
        [(f"user{k % 9}", f"item{k}", f"tag{k % 4}") for k in range(40)],
        list(KARATE.edges(data="weight")),
    ],
    ids=["path", "tree", "star", "matching", "ratings", "tags", "karate"],
)
@pytest.mark.parametrize("separator", ", ")
def test_plain_edges_raise_no_doubt(read, rows, separator):
    text = "\n".join(separator.join(map(str, row)) for row in rows)
    assert_same(read(text), nx.Graph((str(u), str(v)) for u, v, *_ in rows))


def test_with_spaces_no_order_of_edges_makes_a_header(read):
    for lines in itertools.permutations(["alice bob", "carol dave", "dave erin", "erin frank"]):
        assert read("\n".join(lines)).num_edges == 4


def test_lines_that_start_with_a_mark_are_read_or_skipped_as_told(read):
    text = "#cats\tann\n#cats\tbob\nann\tbob\n"
    with pytest.raises(InputError) as question:
        read(text)
    assert [read(text, **fix.options).num_edges for fix in question.value.fixes] == [1, 3]


def test_once_the_columns_are_named_the_others_do_not_matter(read, edges):
    text = "id,from_id,to_id,note\n1,,,a node\n,a,b\n,b,c,x,y,z\n"
    assert edges(read(text, source="from_id", target="to_id")) == {("a", "b"): 1, ("b", "c"): 1}


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        (
            "x,km,y\n1,5,2\n",
            {"weight": "km"},
            'undirected, columns "x" and "y", weights from "km", with a header',
        ),
        ("1 2 5\n", {}, "undirected, columns 1 and 2, no header; weights not used"),
        ("% asym\n1 2\n", {}, "directed, from column 1 to 2, no header"),
    ],
)
def test_the_summary_names_the_columns_the_header_and_the_direction(read, text, options, said):
    assert str(read(text, **options).summary(GraphOptions(**options))).partition("; ")[2] == said


@pytest.mark.parametrize("separator", [",", "\t", " "])
@pytest.mark.parametrize(
    "odd", ["", "# a note", "source|target|weight", "p | q|2", '"p"|"q"|"2"', '"p q"| "r"|2', "||"]
)
def test_one_odd_line_among_regular_blocks_changes_nothing_else(read, monkeypatch, separator, odd):
    lines = ["source|target|weight", *(f"n{k}|n{k + 1}|{k}.5" for k in range(60))]
    text = "\n".join([*lines[:40], odd, *lines[40:]]).replace("|", separator)
    whole = read(text)
    monkeypatch.setattr("sme.graphs.read.decoding.PIECE", 100)
    assert read(text).id == whole.id


@pytest.mark.parametrize("third", ["depth", "weight,year"])
def test_the_nodes_of_a_tree_are_not_skipped_as_row_numbers(read, third):
    rows = [[k, k // 2, k.bit_length(), 2000 + k][: 3 + third.count(",")] for k in range(1, 32)]
    text = f"id,parent,{third}\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    with pytest.raises(InputError, match="which of the columns"):
        read(text)
    assert read(text, source="id", target="parent").num_edges == 31


def test_five_edges_under_two_nouns_are_no_matrix(read):
    with pytest.raises(InputError, match="which of the columns"):
        read("user,item,a,b,c\n" + "".join(f"{k + 5},{k + 9},7,8,9\n" for k in range(5)))
