import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import tarfile
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.io import savemat

from sme.errors import InputError, LimitError
from sme.graphs import GraphOptions, limits, read_graph
from tests.truth import SHARED

PUBLISHED = SHARED / "files"
EXPECTED = json.loads((PUBLISHED / "expected.json").read_text()) if PUBLISHED.exists() else {}


@pytest.mark.parametrize("name", EXPECTED)
def test_published_files_with_and_without_their_names(read, name):
    expected = EXPECTED[name]
    graph = read_graph(PUBLISHED / name, undirected=expected["directed"])
    found = graph.summary(GraphOptions())
    assert [found.nodes, found.edges, found.loops] == [
        expected[key] for key in ("nodes", "edges", "self_loops")
    ]
    assert read((PUBLISHED / name).read_bytes(), undirected=expected["directed"]).id == graph.id


def zstandard(content):
    return pa.compress(content, "zstd", asbytes=True)


def zipped(content, names=("readme.html", "__MACOSX/._a.mtx", "a.mtx")):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content if name == names[-1] else "other")
    return stream.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:bz2") as archive:
        for name, data in {"a/README.a": b"x", "a/meta.a": b"x", "a/out.a": content}.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return stream.getvalue()


PACKERS = gzip.compress, bz2.compress, lzma.compress, zstandard, zipped, tarred


@pytest.mark.parametrize("compress", PACKERS)
def test_compression_is_recognised_by_content(read, compress):
    content = compress(b"%%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n2 1\n")
    assert read(content).num_nodes == 3
    with pytest.raises(InputError, match="cut short"):
        read(content[:-12])


@pytest.mark.parametrize(
    ("content", "name", "title"),
    [
        ('<?xml version="1.0"?>\n<svg>', "input", "XML"),
        ("graph {\n a -- b\n}", "input", "DOT"),
        (b"\x89PNG\r\n\x1a\n" + bytes(9), "input", "not a graph"),
        (b"%PDF-1.4\n%\xe2\xe3\n1 0 obj", "input", "not a graph"),
        (b"\x7fELF\x02\x01\x01" + bytes(9), "input", "not a graph"),
        (b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml", "input", "workbook"),
        pytest.param(zipped("", ["a.csv", "b.csv"]), "input", "Extract", id="two files"),
    ],
)
def test_other_formats_are_named(read, content, name, title):
    with pytest.raises(InputError, match=title):
        read(content, name)


@pytest.mark.parametrize(
    "names", [["nodes.csv", "edges.csv"], ["a.txt", "a.clu", "a.mtx"], ["map.png", "a.txt"]]
)
def test_the_one_graph_in_an_archive_is_found(read, names):
    assert read(zipped("%%MatrixMarket\n3 3 1\n2 1\n", names)).num_nodes == 3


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
    np.savez_compressed(arrays := io.BytesIO(), data=np.zeros(2**18))
    savemat(matlab := io.BytesIO(), {"A": np.zeros((512, 512))}, do_compression=True)
    pq.write_table(pa.table({"u": np.zeros(2**18), "v": np.ones(2**18)}), table := io.BytesIO())
    packed = (pack(b"1 2\n" * 2**17) for pack in PACKERS)
    for content in *packed, *(stream.getvalue() for stream in (arrays, matlab, table)):
        with pytest.raises(LimitError, match="unpacks"):
            read(content)


def test_an_endless_line_is_refused(read):
    with pytest.raises(LimitError, match="line is longer"):
        read("a" * 2 * limits.MAX_LINE)


def test_heavy_libraries_load_only_when_needed():
    script = """
import io, sys
from sme.graphs import GraphOptions
from sme.graphs import read_stream
read_stream(io.BytesIO(b"graph [ node [ id 1 ] ]"), "input", GraphOptions())
assert "pyarrow" not in sys.modules
read_stream(io.BytesIO(b"source,target,weight\\na,b,1"), "input", GraphOptions())
assert not {"pandas", "networkx", "pyarrow.parquet", "scipy.io"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
