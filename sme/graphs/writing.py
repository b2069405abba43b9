"""Write a graph with numbers on its nodes as GraphML.

networkx's writer needs the graph as Python objects, which millions of nodes do not fit.
"""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, BinaryIO

from numpy.typing import NDArray
from scipy.sparse import triu

from sme.core.arrays import Matrix
from sme.graphs.labels import Labels

CHUNK = 2**16  # elements at a time, so that their text stays small
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A parser would turn tabs and line ends in an attribute into spaces.
ESCAPES = {ord(character): f"&#{ord(character)};" for character in '&<>"\t\n\r'}


def write_graphml(
    stream: BinaryIO, nodes: Labels, matrix: Matrix, columns: Mapping[str, NDArray[Any]]
) -> None:
    """A node's id is its label, unless two labels have the same text. Infinities are left out."""
    lines = _lines(nodes, matrix, columns)
    while chunk := "".join(islice(lines, CHUNK)):
        stream.write(chunk.encode())


def _lines(nodes: Labels, matrix: Matrix, columns: Mapping[str, NDArray[Any]]) -> Iterator[str]:
    labels = [NOT_IN_XML.sub("\ufffd", str(node)).translate(ESCAPES) for node in nodes.tolist()]
    ids = labels if len(set(labels)) == len(labels) else list(map(str, range(len(labels))))
    weighted = bool((matrix.data != 1).any())

    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    yield _key("label", "node", "string")
    for name, column in columns.items():
        yield _key(name, "node", "double" if column.dtype.kind == "f" else "int")
    if weighted:
        yield _key("weight", "edge", "double")
    yield '<graph edgedefault="undirected">\n'
    for id, label, *values in zip(
        ids, labels, *(c.tolist() for c in columns.values()), strict=True
    ):
        pairs = zip(columns, values, strict=True)
        data = "".join(_data(name, value) for name, value in pairs if math.isfinite(value))
        yield f'<node id="{id}">{_data("label", label)}{data}</node>\n'
    upper: Any = triu(matrix, format="coo")
    for first in range(0, upper.nnz, CHUNK):
        parts = (part[first : first + CHUNK].tolist() for part in (*upper.coords, upper.data))
        for source, target, weight in zip(*parts, strict=True):
            end = f">{_data('weight', weight)}</edge>" if weighted else "/>"
            yield f'<edge source="{ids[source]}" target="{ids[target]}"{end}\n'
    yield "</graph>\n</graphml>\n"


def _key(name: str, owner: str, kind: str) -> str:
    return f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'


def _data(key: str, value: object) -> str:
    return f'<data key="{key}">{value}</data>'
