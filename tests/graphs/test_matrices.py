"""Matrices in text, in workbooks and in NumPy's files."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sme.errors import InputError
from sme.graphs import GraphOptions, as_graphs, read_graph
from sme.graphs.symmetric import as_symmetric

WEIGHTED = GraphOptions(weighted=True)
DENSE = nx.to_numpy_array(nx.karate_club_graph())[:7, :7] / 4
NAMES = ["Ann Lee", "b", "c", "d", "é", "f", "7"]
FRAME = pd.DataFrame(DENSE, NAMES, NAMES)


def saved(save, *args, **options):
    save(stream := io.BytesIO(), *args, **options)
    return stream.getvalue()


def dense(graph):
    return graph.matrix(WEIGHTED, arcs=True, signed=True).toarray()


BARE = {
    "savetxt": saved(np.savetxt, DENSE),
    "commas": saved(np.savetxt, DENSE, delimiter=",", header="a note"),
    "tabs that trail": saved(np.savetxt, DENSE, fmt="%g", delimiter="\t", newline="\t\n"),
    "title": b"Subject 1\n\n" + saved(np.savetxt, DENSE, fmt="%g", delimiter=";"),
    "npy": saved(np.save, np.asfortranarray(DENSE, ">f4")),
    "npz": saved(np.savez_compressed, w=DENSE),
    "numbered columns": pd.DataFrame(DENSE).to_csv(index=False),
    "numbered": pd.DataFrame(DENSE).to_csv(),
    "numbered, with a corner": pd.DataFrame(DENSE).to_csv(index_label="node"),
    "numbered rows": pd.DataFrame(DENSE).to_csv(header=False),
    "ids on the columns": pd.DataFrame(DENSE, columns=range(101, 108)).to_csv(index=False),
    "R's names": pd.DataFrame(DENSE, range(1, 8), [f"V{k}" for k in range(1, 8)]).to_csv(),
    "workbook": saved(pd.DataFrame(DENSE).to_excel, header=False, index=False),
}
NAMED = {
    "pandas": FRAME.to_csv(),
    "corner": FRAME.to_csv(index_label="who"),
    "no corner": FRAME.to_csv(index_label=False, sep=" "),
    "columns only": FRAME.to_csv(index=False),
    "rows only": FRAME.to_csv(header=False),
    "other order": FRAME[NAMES[::-1]].to_csv(),
    "blanks": FRAME.replace(0, np.nan).to_csv(),
    "NA": FRAME.replace(0, np.nan).to_csv(na_rep="NA", sep="\t"),
    "decimal commas": FRAME.to_csv(sep=";", decimal=","),
    "respelled by R": FRAME.rename(columns={"Ann Lee": "Ann.Lee", "7": "X7"}).to_csv(),
    "xlsx": saved(FRAME.to_excel, startrow=2, startcol=1),
    "ods": saved(FRAME.to_excel, engine="odf"),
    "parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("form", BARE | NAMED)
def test_saved_matrices_read_alike_and_ask_about_their_entries(read, form):
    graph = read((BARE | NAMED)[form])
    np.testing.assert_array_equal(dense(graph), DENSE)
    assert form in BARE or graph.nodes.tolist() == NAMES
    with pytest.raises(InputError, match="other than 0 and 1"):
        graph.matrix(GraphOptions())


@pytest.mark.parametrize("names", [["Start", "x", "End"], ["node1", "node2", "node3"]])
def test_nodes_may_be_named_like_the_columns_of_an_edge_list(read, names):
    graph = read(pd.DataFrame(DENSE[:3, :3], names, names).to_csv())
    np.testing.assert_array_equal(dense(graph), DENSE[:3, :3])


def test_columns_in_another_order_are_told_apart_by_their_whole_names(read):
    graph = read(",a (R),a (L)\na (L),2,0\na (R),0,3\n")
    assert dense(graph).tolist() == [[0, 2], [3, 0]]


def test_a_matrix_of_many_blocks(read):
    matrix = np.random.default_rng(0).normal(size=(219, 219))
    np.testing.assert_array_equal(dense(read(saved(np.savetxt, matrix))), matrix)


@pytest.mark.parametrize("height", [4, 9])
def test_a_wide_table_that_is_not_square_is_asked_about(read, height):
    text = saved(np.savetxt, np.arange(6 * height).reshape(height, 6)[::-1] + 2, fmt="%d")
    with pytest.raises(InputError, match='format="matrix"'):
        read(text)
    assert read(text, format="matrix").num_nodes == height + 6
    assert read(text, format="edgelist").num_edges == height
    assert read(text, source="1", target="2").num_edges == height


def test_a_small_table_is_a_matrix_on_request(read):
    assert dense(read("2 1\n1 3\n", format="matrix")).tolist() == [[2, 1], [1, 3]]


@pytest.mark.parametrize("corner", ["", "who"])
def test_a_two_mode_matrix(read, edges, corner):
    graph = read(f"{corner},x,y,z\nann,1,0,1\nbob,0,1,0\n")
    assert set(edges(graph)) == {("ann", "x"), ("ann", "z"), ("bob", "y")}
    assert graph.among("side=right").tolist() == [2, 3, 4]


def test_true_and_false_are_entries(read):
    np.testing.assert_array_equal(dense(read((FRAME > 0).to_csv())), DENSE > 0)
    assert read("1,2,True,5,6\n2,3,False,5,6\n").num_edges == 2


@pytest.mark.parametrize("events", [3, 4, 6])
@pytest.mark.parametrize("saving", [{"index_label": "id"}, {"index_label": "number", "sep": "\t"}])
def test_ids_beside_a_two_mode_matrix_are_no_entries(read, events, saving):
    table = pd.DataFrame(np.tri(5, events, dtype=int), range(11, 16), [*"abcdef"][:events])
    np.testing.assert_array_equal(dense(read(table.to_csv(**saving)))[:5, 5:], table)


@pytest.mark.parametrize("events", ["abc", "abcde"])
def test_a_two_mode_matrix_without_a_corner_as_r_writes_it(read, events):
    table = pd.DataFrame(np.tri(4, len(events), dtype=int), [17, 11, 15, 12], [*events])
    graph = read(table.to_csv(index_label=False, sep=" "))
    assert graph.nodes.tolist() == ["17", "11", "15", "12", *events]
    np.testing.assert_array_equal(dense(graph)[:4, 4:], table)


def test_a_header_that_is_too_short_is_refused(read):
    with pytest.raises(InputError, match="a name is missing"):
        read("3,a,b,2,c\n4,1,3,1,3,1\n", format="matrix", header=True)


def test_a_narrow_table_of_counts_is_asked_about(read, edges):
    with pytest.raises(InputError) as question:
        read(text := "plant,bee,fly\nrose,3,0\nlily,0,5\nfern,0,0\n")
    graph = read(text, **question.value.fixes[0].options)
    assert edges(graph, weighted=True) == {("rose", "bee"): 3, ("lily", "fly"): 5}


def test_a_comment_that_names_columns_of_edges_makes_a_square_no_matrix(read):
    rows = "".join(f"{k} {k + 1} 9 8 7\n" for k in range(5))
    assert read(f"# from to a b c\n{rows}").num_nodes == 6
    with pytest.raises(InputError, match="which of the columns"):
        read(f"# a b weight c d\n{rows}")


def test_a_bad_entry_is_called_so_and_the_advice_holds():
    matrix = np.array([[0, np.nan], [np.nan, 0]])
    with pytest.raises(InputError, match=r"at \(0, 1\): the entry nan") as refusal:
        as_symmetric(matrix, GraphOptions())
    assert as_symmetric(matrix, GraphOptions(**refusal.value.fixes[0].options)).sum() == 2


def test_a_square_matrix_with_other_names_on_its_columns_is_asked_about(read):
    with pytest.raises(InputError) as question:
        read(text := ",x,y\nann,0,1\nbob,1,0\n")
    assert [read(text, **fix.options).num_nodes for fix in question.value.fixes] == [2, 4]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",a,a\nb,0,1\nc,1,0\nd,1,1", "'a' stands twice"),
        (",a,b,c\na,0,1,1\nb,1,0\nc,1,0,0", "line 3: expected 4 columns"),
        (FRAME.to_csv().replace("1.25", "#REF!", 1), "line 2: the entry '#REF!'"),
        (FRAME.assign(note="x").to_csv(), "line 2: the entry 'x'"),
        (FRAME.assign(Summe=FRAME.sum()).to_csv(), "column 'Summe' holds each row's sum"),
        (FRAME.assign(All=FRAME.sum()).T.to_csv(), "row 'All' holds the sums"),
        (pd.DataFrame(DENSE).assign(note="x").to_csv(index=False, header=False), "which of the"),
        (saved(np.save, np.ones((4, 2))), 'format="edgelist"'),
        (saved(np.save, np.array([[{}]])), "holds object"),
        (saved(np.save, DENSE)[:-9], "not a whole array"),
        (saved(np.savez, a=DENSE, b=DENSE), "variable="),
        (saved(np.save, np.stack([DENSE, DENSE])), "stack of 2 matrices"),
    ],
    ids=lambda value: ascii(value[-12:]),
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_an_array_of_edges_on_request(read, edges):
    graph = read(saved(np.save, [[5, 3, 0.5]]), format="edgelist")
    assert edges(graph, weighted=True) == {(3, 5): 0.5}


@pytest.mark.parametrize("axis", [0, 2])
def test_a_stack_is_a_list_of_graphs(tmp_path, axis):
    np.save(path := tmp_path / "cohort.npy", stack := np.stack([DENSE, 2 * DENSE], axis))
    for graphs in read_graph(path), as_graphs(stack, WEIGHTED), as_graphs([path], WEIGHTED):
        np.testing.assert_array_equal([*map(dense, graphs)], [DENSE, 2 * DENSE])


def test_a_function_takes_a_matrix_as_it_is_from_any_file(tmp_path):
    from scipy.io import mmwrite, savemat

    laplacian = np.diag(DENSE.sum(0)) - DENSE
    sparse.save_npz(tmp_path / "a.npz", sparse.csr_array(laplacian))
    mmwrite(tmp_path / "a.mtx", sparse.coo_array(laplacian))
    mmwrite(tmp_path / "dense.mtx", laplacian)
    savemat(tmp_path / "a.mat", {"L": laplacian})
    np.savetxt(tmp_path / "a.txt", laplacian)
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(as_symmetric(path, GraphOptions()).toarray(), laplacian)


def workbook(**sheets):
    with pd.ExcelWriter(stream := io.BytesIO()) as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, header=False, index=False)
    return stream.getvalue()


def test_the_sheet_of_edges_is_found_or_asked_for(read, edges):
    rows, nodes = [["from", "to", "weight"], [1, "#a, b ", 2.5]], [["Id", "Label"], [1, "one"]]
    for content in workbook(Notes=[["x"]], Data=rows), workbook(Nodes=nodes, Edges=rows):
        assert edges(read(content), weighted=True) == {("1", "#a, b"): 2.5}
    assert read(content, node_table=io.BytesIO(content)).nodes[0] == "one"
    with pytest.raises(InputError, match=r"\['A', 'B'\] with sheet="):
        read(workbook(A=rows, B=nodes))
    assert read(workbook(A=nodes, B=rows), sheet="B").num_edges == 1
