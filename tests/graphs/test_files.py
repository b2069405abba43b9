import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sme.errors import InputError, LimitError
from sme.graphs import GraphOptions, limits, read_graph

PUBLISHED = Path(__file__).parents[3] / "shared" / "data" / "files"
EXPECTED = json.loads((PUBLISHED / "expected.json").read_text()) if PUBLISHED.exists() else {}
REFUSED = {"metis", "graphml", "gml", "gexf", "pajek", "node-link-json", "mat"}


@pytest.mark.parametrize("name", EXPECTED)
def test_published_files(name):
    expected = EXPECTED[name]
    if expected["format"] in REFUSED:
        with pytest.raises(InputError, match="sme does not read"):
            read_graph(PUBLISHED / name)
        return
    found = read_graph(PUBLISHED / name, undirected=expected["directed"]).summary(GraphOptions())
    assert [found.nodes, found.edges, found.loops] == [
        expected[key] for key in ("nodes", "edges", "self_loops")
    ]


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_recognised_by_content(read, compress):
    content = compress(b"%%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n2 1\n")
    assert read(content).num_nodes == 3
    with pytest.raises(InputError, match="cut short"):
        read(content[:-12])


@pytest.mark.parametrize(
    ("content", "name", "title"),
    [
        ('<?xml version="1.0"?>\n<graphml>', "input", "GraphML"),
        ("graph [\n node [\n", "input", "GML"),
        ("*Vertices 2\n", "input", "Pajek"),
        ("graph {\n a -- b\n}", "input", "DOT"),
        ("2 1\n2\n1\n", "mesh.GRAPH.gz", "METIS"),
        (b"PAR1\x15\x04", "input", "Parquet"),
        (b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml", "input", "spreadsheet"),
        (b"PK\x03\x04" + bytes(26) + b"edges.txt", "input", "zip"),
    ],
)
def test_other_formats_are_named(read, content, name, title):
    with pytest.raises(InputError, match=title):
        read(content, name)


def test_the_format_option_overrules_the_suffix(read):
    assert read("1 2\n", "edges.graph", format="edgelist").num_edges == 1


def test_other_encodings_must_be_named(read):
    for encoding, line in ("cp1252", 2), ("utf-16", 1), ("utf-16-le", 2):
        content = "a b\nb é\n".encode(encoding)
        assert read(content, encoding=encoding).nodes[-1] == "é"
        with pytest.raises(InputError, match=f"line {line}: .*encoding="):
            read(content)
    with pytest.raises(InputError, match="unknown encoding"):
        read("a b\n", encoding="klingon")


def test_paths_that_are_not_files(tmp_path):
    for path in tmp_path, tmp_path / "missing.txt":
        with pytest.raises(InputError, match="cannot open"):
            read_graph(path)


def test_decompression_is_bounded(read, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_BYTES", 2**16)
    np.savez_compressed(archive := io.BytesIO(), data=np.zeros(2**18))
    for content in gzip.compress(b"1 2\n" * 2**19), archive.getvalue():
        with pytest.raises(LimitError, match="unpacks"):
            read(content)


def test_an_endless_line_is_refused(read):
    with pytest.raises(LimitError, match="line is longer"):
        read("a" * 3 * limits.MAX_LINE)


def test_heavy_libraries_load_only_when_needed():
    script = """
import io, sys
from sme.graphs import GraphOptions, read_stream
assert "pyarrow" not in sys.modules
read_stream(io.BytesIO(b"source,target,weight\\na,b,1"), "input", GraphOptions())
assert not {"pandas", "networkx"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
