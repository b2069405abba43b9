import gzip
import tracemalloc

import pytest

from sme.errors import InputError, LimitError
from sme.graphs import GraphOptions

SYMMETRIC = "%%MatrixMarket matrix coordinate real symmetric\n"
GENERAL = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    "text",
    [
        SYMMETRIC + "4 4 2\n2 1 .5\n3 3 2\n",
        SYMMETRIC[1:] + "\n% note\n4 4 2\n\n2 1 .5\n 3\t3 2\n\n",
        SYMMETRIC + "4 4 3\n2 1 .5\n1 2 .5\n3 3 2\n",
        SYMMETRIC + "4 4 3\n2 1 .5\n4 1 0\n3 3 2\n",
        GENERAL + "4 4 3\n2 1 .5\n1 2 .5\n3 3 2\n",
    ],
    ids=["clean", "loose", "both triangles", "stored zero", "general"],
)
def test_saved_forms_read_alike(read, edges, text):
    graph = read(text)
    assert graph.nodes.tolist() == ["1", "2", "3", "4"]
    assert edges(graph, weighted=True) == {("1", "2"): 0.5, ("3", "3"): 2}
    assert graph.num_edges == 1


@pytest.mark.parametrize("name", ["graph.mtx", "input"])
@pytest.mark.parametrize(
    "header", ["3 3 1\n", "%MatrixMarket matrix coordinate pattern\n% 3 3 1\n"]
)
def test_network_repository_headers(read, edges, header, name):
    assert edges(read(header + "3 1\n", name)) == {("1", "3"): 1}


def test_a_declared_size_costs_nothing_until_the_entries_are_there(read):
    tracemalloc.start()
    with pytest.raises(LimitError, match="isolated"):
        read(f"{SYMMETRIC}100000000 100000000 900000000\n2 1 1\n")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**25


def test_compressed_repeats_do_not_account_for_declared_nodes(read):
    with pytest.raises(LimitError, match="isolated"):
        read(gzip.compress(f"{SYMMETRIC}2000000 2000000 100000\n".encode() + b"1 1\n" * 100_000))


def test_a_rectangular_matrix_is_bipartite(read, edges):
    assert edges(read(GENERAL + "1 2 1\n1 1 5\n")) == {("row:1", "column:1"): 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SYMMETRIC + "3 3 3\n2 1 1\n3 1 1\n", "declares 3 entries, but there are 2"),
        (SYMMETRIC + "3 3 1\n2 1 1\n3 1 1\n", "line 4: there are more entries"),
        (SYMMETRIC + "3 3 1\n0 1 1\n", "line 3: the index '0'"),
        (SYMMETRIC + "3 3 1\n1 x 1\n", "line 3: the index 'x'"),
        (SYMMETRIC + "2 1\n", "line 2: expected the size line"),
        (SYMMETRIC, "size line"),
        (GENERAL + "3 3 1\n2 1 1\n", "undirected=True"),
        ("%%MatrixMarket matrix array real general\n2 2\n1\n", "each entry"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text).matrix(GraphOptions())


@pytest.mark.parametrize(
    "size", ["9000000000 9000000000 1", "3 3 9000000000", "100000000 100000000 1"]
)
def test_a_huge_size_is_refused_at_once(read, size):
    with pytest.raises(LimitError):
        read(f"{SYMMETRIC}{size}\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SYMMETRIC + "2 2 1\n2 1 nan\n", "line 3"),
        (SYMMETRIC.replace("real", "complex") + "2 2 1\n2 1 0 1\n", "complex"),
    ],
)
def test_unusable_values_still_mark_edges(read, edges, text, message):
    assert edges(read(text)) == {("1", "2"): 1}
    with pytest.raises(InputError, match=message):
        edges(read(text), weighted=True)
