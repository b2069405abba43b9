"""The file formats that sme recognises.

To add one, write a module with `read(source: Source, options: GraphOptions) -> Graph`, and name
it in the format's row and in `options.Format`.
"""

import re
from codecs import BOM_UTF8
from typing import NamedTuple

from sme.errors import InputError
from sme.graphs.options import Format
from sme.graphs.streams import COMPRESSED_SUFFIX, Source

CONVERT = "Save the graph as an edge list, a Matrix Market file or a SciPy .npz"
EXTRACT = "Extract the graph file first"
COMMENTS = rb"\s*([#%][^\r\n]*[\r\n]\s*)*"


class FileFormat(NamedTuple):
    title: str
    signature: bytes | None  # a pattern for the start of the content
    suffixes: tuple[str, ...] = ()  # for files that show no signature
    reader: Format | None = None
    advice: str = CONVERT  # for formats without a reader


FORMATS = (
    FileFormat("Matrix Market", rb"(?i)\s*%+ *MatrixMarket", (".mtx", ".mm"), "mtx"),
    FileFormat("a SciPy matrix", rb"PK\x03\x04.{26}\w+\.npy", (".npz",), "npz"),
    FileFormat("JSON", rb'\s*(\{\s*["}]|\[\s*[\[\]{])', (".json",), "json"),
    FileFormat("GraphML", rb"\s*<.*<graphml|\s*<graphml"),
    FileFormat("GEXF", rb"\s*<.*<gexf|\s*<gexf"),
    FileFormat("HTML or XML", rb"(?i)\s*<(\?xml|!doctype|!--|html)"),
    FileFormat("GML", COMMENTS + rb"((Creator|Version)\b[^\n]*\n\s*)*graph\s*\[", (".gml",)),
    FileFormat("Pajek", COMMENTS + rb"(?i:\*(vertices|network))\s", (".paj",)),
    FileFormat(
        "Graphviz DOT", rb"\s*(strict\s+)?(di)?graph\b[^\n{]*\s\{\s*[^\s'}]", (".dot", ".gv")
    ),
    FileFormat("DIMACS", rb"(c\b[^\n]*\n)*p +[a-z]+ +\d+ +\d+\s+[ace]\s"),
    FileFormat("GDF", rb"nodedef>"),
    FileFormat(
        "METIS", None, (".graph", ".metis"), advice='If it lists edges, pass format="edgelist"'
    ),
    FileFormat("an adjacency list", None, (".adjlist",)),
    FileFormat("Cytoscape SIF", None, (".sif",), advice='Pass format="edgelist", target="3"'),
    FileFormat("a MATLAB file", rb"MATLAB \d\.\d MAT-file", (".mat",)),
    FileFormat("Parquet", rb"PAR1[\x00-\x08\x15]", (".parquet",)),
    FileFormat("a NumPy .npy file", rb"\x93NUMPY"),
    FileFormat("a Python pickle", rb"\x80[\x02-\x05]"),
    FileFormat(
        "a spreadsheet (xlsx, xls or ods)",
        rb"PK\x03\x04.{26}(\[Content_Types|_rels/|docProps/|xl/|mimetype)|\xd0\xcf\x11\xe0",
        advice="Save the sheet of edges as CSV",
    ),
    FileFormat("a zip archive", rb"PK(\x03\x04|\x05\x06)", advice=EXTRACT),
    FileFormat("a tar archive", rb".{257}ustar( {2})?\x00", advice=EXTRACT),
    FileFormat("compressed with Zstandard", rb"\x28\xb5\x2f\xfd", advice=EXTRACT),
    FileFormat("a Git LFS pointer", rb"version https://git-lfs", advice="Run git lfs pull"),
)


def recognise(source: Source) -> Format:
    """Choose a reader by content, or else by suffix. What remains is an edge list."""
    head = source.head.removeprefix(BOM_UTF8)
    if not head.strip():
        return "edgelist"
    name = COMPRESSED_SUFFIX.sub("", source.name.lower())
    by_content = [f for f in FORMATS if f.signature and re.match(f.signature, head, re.DOTALL)]
    by_suffix = [f for f in FORMATS if name.endswith(f.suffixes)]
    for found in by_content or by_suffix:
        if found.reader:
            return found.reader
        raise InputError(
            f"{source.name}: the file is {found.title}, which sme does not read. {found.advice}."
        )
    return "edgelist"
