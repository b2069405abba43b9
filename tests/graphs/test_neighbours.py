"""Adjacency lists and SIF."""

import io

import networkx as nx
import pytest

from sme.errors import InputError


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("a b c\nb\nd\n", "x.adjlist"),
        ("a,b,c\nb,,\nd,,\n", "x.adjlist"),
        ("a: b, c\nb: a\nd:\n", "x.adjlist"),
        ("a pp b c\nd\n", "x.sif"),
        ("a\tbinds to\tb\na\tpd\tc\nd\n", "x.SIF"),
    ],
)
def test_lists_of_neighbours(read, edges, text, name):
    graph = read(text, name)
    assert (graph.nodes.tolist(), set(edges(graph))) == ([*"abcd"], {("a", "b"), ("a", "c")})


def test_networkx_is_known_by_its_comments(read):
    nx.write_adjlist(karate := nx.karate_club_graph(), stream := io.BytesIO())
    assert (read(stream.getvalue()).adjacency != nx.adjacency_matrix(karate, weight=None)).nnz == 0
    nx.write_multiline_adjlist(karate, stream := io.BytesIO())
    with pytest.raises(InputError, match="line 5: expected a node and its neighbours"):
        read(stream.getvalue())


def test_a_line_of_sif_needs_its_kind(read):
    with pytest.raises(InputError, match="line 2: expected a node, a kind"):
        read("a pp b\nb c\n", format="sif")
