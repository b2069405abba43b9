import contextlib
import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sme.errors import InputError
from sme.graphs import GraphOptions
from tests.graphs.writers import LABELLED, NUMBERED, TABLES, WRITERS

LABELS = st.text("ab07 ,;\"'#%&<[*é語", min_size=1, max_size=4)
TEXT = [name for name in WRITERS if not any(word in name for word in ("mat", "npz", "parquet"))]
SCRAPS = [*b'[]{}<>"&#%*,-.019 \n\0\xff', b"9" * 30, b"1e999", b"null", b"[]", b"{}", b"<graph>"]


@st.composite
def graphs(draw):
    nodes = draw(st.lists(LABELS, min_size=2, max_size=6, unique=True))
    pairs = st.lists(st.sampled_from(nodes), min_size=2, max_size=2, unique=True)
    graph = nx.empty_graph(nodes)
    for pair in draw(st.lists(pairs, min_size=1, max_size=8)):
        graph.add_edge(*pair, weight=draw(st.integers(1, 999)) / 8)
    return graph


def sample():
    graph = nx.Graph()
    graph.add_weighted_edges_from([("Ann Lee", "Zoë", 1.5), ("Zoë", "007", 2.0), ("007", "x", 3.0)])
    return graph


@pytest.mark.parametrize("format", WRITERS)
@settings(max_examples=20)
@given(graph=graphs())
def test_every_format_comes_back_from_a_nameless_stream(read, format, graph):
    found = read(WRITERS[format](graph))
    nodes = list(graph) if format in NUMBERED else found.nodes.tolist()
    if format in LABELLED:
        assert nodes == list(graph)
    if format in TABLES:
        assert set(nodes) == set(graph) - set(nx.isolates(graph))
    matrix = found.matrix(GraphOptions(weighted=True)).toarray()
    np.testing.assert_array_equal(matrix, nx.to_numpy_array(graph, nodes))


@pytest.mark.parametrize("format", TEXT)
def test_line_ends_marks_and_encodings_change_nothing(read, format):
    text = WRITERS[format](sample()).decode().replace("\r\n", "\n")
    forms = "\ufeff" + text, text.replace("\n", "\r\n"), text.replace("\n", "\r"), text.rstrip()
    found = [*map(read, forms), read(text.replace("\n", "\n\n"))]
    found += [read(text.encode(encoding), encoding=encoding) for encoding in ("utf-16", "cp1252")]
    assert {graph.id for graph in found} == {read(text).id}


def damage(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4])):
        start, other = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        scrap = rng.choice(
            [rng.choice(SCRAPS), rng.randrange(256), content[other : other + 24], b""]
        )
        scrap = bytes([scrap]) if isinstance(scrap, int) else scrap
        content[start : start + rng.choice([0, 1, len(scrap), len(scrap), 9])] = scrap
    return bytes(content)


@pytest.mark.parametrize("format", WRITERS)
def test_a_damaged_file_gives_a_graph_or_an_input_error(read, format):
    content, rng = WRITERS[format](sample()), random.Random(0)
    for _ in range(120):
        with contextlib.suppress(InputError):
            matrix = read(damage(content, rng), undirected=True).matrix(GraphOptions(weighted=True))
            assert (matrix != matrix.T).nnz == 0
