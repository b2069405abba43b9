import networkx as nx
import pytest

from sme.errors import InputError, LimitError

PATH = {("1", "2"): 1, ("2", "4"): 1}


@pytest.mark.parametrize(
    "text",
    [
        "4 2\n2\n1 4\n\n2\n",
        "% note\n4 2 0\n2\n% note\n 1  4 \n\n2\n\n\n",
        "5 2\n2\n1 4\n\n2",
        "4 2 10\n7 2\n7 1 4\n7\n7 2\n",
        "4 2 111 2\n1 7 7 2 5\n1 7 7 1 5 4 6\n1 7 7\n1 7 7 2 6\n",
    ],
)
def test_saved_forms_are_recognised_without_a_name(read, edges, text):
    assert edges(read(text)) == PATH


@pytest.mark.parametrize("size", [5, 20_000])
def test_a_cycle_is_no_edge_list_though_its_rows_are_pairs(read, size):
    rows = (f"{u + 1} {v + 1}\n" for u, v in nx.cycle_graph(size).adj.values())
    graph = read(f"{size} {size}\n" + "".join(rows))
    assert (graph.adjacency != nx.to_scipy_sparse_array(nx.cycle_graph(size))).nnz == 0


@pytest.mark.parametrize(
    "text", ["3 3\n1 2\n2 3\n3 1\n", "2 1\n\n1 2\n", "9 9\n" + "1 2\n" * 20_000], ids=len
)
def test_an_edge_list_that_starts_like_metis_stays_one(read, text):
    assert read(text, undirected=True).id == read(text, format="edgelist").id


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("3 2\n2\n1 3\n", InputError, "declares 3 nodes and 2 edges"),
        ("2 1\n2\n3\n", InputError, "line 3: the index '3'"),
        ("2 1 1\n2 1\n1\n", InputError, "line 3: a weight"),
        ("a b\n", InputError, 'format="edgelist"'),
        ("90000000 1\n2\n1\n", LimitError, "isolated"),
    ],
)
def test_refusals_name_the_cause(read, text, error, message):
    with pytest.raises(error, match=message):
        read(text, "mesh.graph")


@pytest.mark.parametrize("count", [4, 7])
def test_format_100_of_dimacs10_is_a_multigraph_with_loops(read, edges, count):
    graph = read(f"3 {count} 100\n2 2\n1 1 3\n2 3\n")
    assert set(edges(graph)) == {("1", "2"), ("2", "3"), ("3", "3")}


def test_format_100_of_metis_has_sizes(read, edges):
    assert set(edges(read("3 2 100\n3 2\n1 1 3\n2 2\n"))) == {("1", "2"), ("2", "3")}
