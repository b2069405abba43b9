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
        ("a: [b, c]\nb: []\nd: []\n", "x.adjlist"),
        ("a -> b c\nd ->\n", "x.adjlist"),
        ("a : b c\nd\n", "x.adjlist"),
        ("a\tb,c\nb\ta\nd\n", "x.adjlist"),
        ("a\tb c\nd\t\n", "x.adjlist"),
        ("a b c\t\nb a;\nd # alone, so far\n", "x.adjlist"),
        ("a,b,c\nb,a,NA\nd,NA,NA\n", "x.adjlist"),
        ("sep=,\nClass 5\nid,friend1,friend2\na,b,c\nd,,\n", "x.adjlist"),
        ("a pp b c\t\nd\n", "x.sif"),
        ("a;pp;b;c\nd;;;\n", "x.sif"),
        ("PARTICIPANT_A\tINTERACTION_TYPE\tPARTICIPANT_B\na\tx\tb\na\ty\tc\nd\n", "x.sif"),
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


@pytest.mark.parametrize(
    ("text", "name", "nodes"),
    [
        ("Ann Lee: Bob Ray\nBob Ray: Cy\n", "x.adjlist", ["Ann Lee", "Bob Ray", "Cy"]),
        ("Lee, Ann\tRay, Bob\n", "x.adjlist", ["Lee, Ann", "Ray, Bob"]),
        ("GO:1 GO:2\nGO:2 NA\n", "x.adjlist", ["GO:1", "GO:2", "NA"]),
        ("node1 node2\nnode3 node4\n", "x.adjlist", ["node1", "node2", "node3", "node4"]),
        ("1.1 1.2\n", "x.adjlist", ["1.1", "1.2"]),
        ("1,2-diol pp x\n", "x.sif", ["1,2-diol", "x"]),
    ],
)
def test_names_stay_whole(read, text, name, nodes):
    assert read(text, name).nodes.tolist() == nodes


@pytest.mark.parametrize(
    "text", ["1\t2,30\t3,5\n", "a b 0.5\n", "1,2.0,3.0\n2,3.0,\n", "(0, 0) (1, 0)\n"]
)
def test_weights_and_pairs_are_not_taken_for_neighbours(read, text):
    with pytest.raises(InputError, match="line 1: expected a node and its neighbours"):
        read(text, format="adjlist")


@pytest.mark.parametrize(
    ("text", "name", "pairs"),
    [
        ("a\tpp\tb\t0.5\nb\tpp\tc\t0.7\n", "x.sif", {"ab", "bc"}),
        ("1 2 3 4\n2 3 4\n3 4\n", "x.txt", {"12", "13", "14", "23", "24", "34"}),
        ("1 2 3 4 5\n2 3 4\n3 4\n", "x.txt", {"12", "13", "14", "15", "23", "24", "34"}),
    ],
)
def test_the_advice_gives_the_graph(read, edges, text, name, pairs):
    with pytest.raises(InputError) as question:
        read(text, name)
    graph = read(text, name, **question.value.fixes[0].options)
    assert {u + v for u, v in edges(graph)} == pairs
