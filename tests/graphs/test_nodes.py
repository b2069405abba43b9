"""Tables of nodes, and graphs of two sides."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from sme.errors import InputError
from sme.graphs import Graph, GraphOptions, as_graph

TABLE = "Id,Label,type,year\n3,TP53,Gene,\n0,alone,Drug,1990\n1,aspirin,Drug,1899\n"
FRAME = pd.read_csv(io.StringIO(TABLE))


def file(text):
    return io.BytesIO(text.encode())


@pytest.mark.parametrize(
    "table",
    [
        file(TABLE),
        file("Our nodes\n\n" + TABLE.replace(",", ";").replace("1990", "1990,0")),
        io.BytesIO(FRAME.to_parquet()),
        FRAME,
        FRAME.set_index("Id"),
        pl.from_pandas(FRAME),
    ],
)
def test_a_table_names_nodes_adds_isolated_ones_and_keeps_its_columns(read, edges, table):
    graph = read("1 3\n3 2\n", node_table=table)
    assert graph.nodes.tolist() == ["alone", "aspirin", "2", "TP53"]
    assert set(edges(graph)) == {("aspirin", "TP53"), ("2", "TP53")}
    assert graph.node_table["Id"].tolist() == ["0", "1", "2", "3"]
    assert graph.node_table["type"].tolist() == ["Drug", "Drug", None, "Gene"]
    np.testing.assert_array_equal(graph.node_table["year"], [1990, 1899, np.nan, np.nan])
    assert graph.among("type=drug").tolist() == graph.among(["aspirin", 0]).tolist() == [0, 1]
    assert graph.among(["year=1899"]).tolist() == [1]
    assert as_graph(graph, GraphOptions(node_table=table)) is graph


def test_a_matrix_keeps_its_rows_and_arcs_under_a_table():
    table = pd.DataFrame({"Id": [1, 0, 5], "Label": ["x", "x", "z"]})
    graph = as_graph(np.array([[0, 1], [0, 0]]), GraphOptions(node_table=table))
    assert graph.nodes.tolist() == ["x (0)", "x (1)", "z"]
    assert np.argwhere(graph.matrix(GraphOptions(), arcs=True).toarray()).tolist() == [[0, 1]]
    assert graph.adjacency.shape == (3, 3)


def test_edges_may_go_by_label(read):
    graph = read("aspirin TP53\n", node_table=file(TABLE))
    assert graph.nodes[graph.among("type=Drug")].tolist() == ["aspirin", "alone"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("Id,type\n1,a\n1,b\n", "two rows have the Id '1'"),
        ("Id,type\n1,a\n9,b\n9,c\n", "two rows have the Id '9'"),
        ("Id,type\n1,a\n,b\n", "a row has no Id"),
        ("Id,type\n8,a\n", "no row is of one of the graph's nodes"),
        ("", "empty"),
    ],
)
def test_refusals_name_the_cause(read, table, message):
    with pytest.raises(InputError, match=message):
        read("1 2\n", node_table=file(table))


def test_a_choice_that_finds_nothing_lists_what_there_is(read):
    graph = read("1 3\n", node_table=file(TABLE))
    for among, message in ("kind=Drug", "'type', 'year'"), ("type=Pill", "'Drug', 'Gene'"):
        with pytest.raises(InputError, match=message):
            graph.among(among)
    with pytest.raises(InputError, match="node_table="):
        Graph.from_edges([(1, 2)]).among("type=Drug")


def test_two_sides_stay_apart_in_any_list(read, edges):
    frame, options = pd.DataFrame({"user": [1, 2], "film": [2, 2]}), GraphOptions(bipartite=True)
    texts = frame.to_csv(index=False), frame.to_parquet(), "[[1, 2], [2, 2]]"
    for graph in as_graph(frame, options), *(read(text, bipartite=True) for text in texts):
        assert set(edges(graph)) == {("left:1", "right:2"), ("left:2", "right:2")}
        assert graph.among("side=left").tolist() == [0, 1]


def test_a_table_for_two_sides(read):
    graph = read("1 2\n2 3\n", bipartite=True, node_table=file("Id,Label\n1,a\nright:2,b\n"))
    assert graph.nodes.tolist() == ["a", "left:2", "b", "right:3"]
    with pytest.raises(InputError, match="both sides"):
        read("1 2\n2 3\n", bipartite=True, node_table=file("Id,Label\n2,a\n"))


def test_a_cell_that_says_id_is_no_header(read):
    table = io.BytesIO(b"town,state\na,CA\nb,ID\nc,CA\n")
    graph = read("a b\nb c\n", node_table=table)
    assert graph.node_table["state"].tolist() == ["CA", "ID", "CA"]


def test_saved_row_numbers_are_not_the_ids(read):
    graph = read("1 2\n2 3\n", node_table=io.BytesIO(b",person_id,kind\n0,1,x\n1,2,y\n2,3,z\n"))
    assert graph.nodes.tolist() == ["1", "2", "3"]
    assert graph.node_table["kind"].tolist() == ["x", "y", "z"]


def test_na_is_missing_among_numbers_and_else_a_word(read):
    graph = read("a b\n", node_table=io.BytesIO(b"id,age,continent\na,NA,NA\nb,7,NA\n"))
    np.testing.assert_array_equal(graph.node_table["age"], [np.nan, 7])
    assert graph.node_table["continent"].tolist() == ["NA", "NA"]


def test_a_node_table_asks_for_no_sheet_as_that_option_is_the_edges(read):
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        for name in "Knowledge", "People":
            pd.DataFrame({"from": ["a"], "to": ["b"]}).to_excel(writer, sheet_name=name)
    with pytest.raises(InputError, match="choose one of the sheets"):
        read(book.getvalue())
    with pytest.raises(InputError, match="Name theirs Nodes"):
        read("a b\n", node_table=io.BytesIO(book.getvalue()))
