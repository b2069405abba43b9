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
TYPES = {"f": "double", "i": "long", "u": "long", "b": "boolean"}
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A parser would turn tabs and line ends in an attribute into spaces.
ESCAPES = {ord(character): f"&#{ord(character)};" for character in '&<>"\t\n\r'}


def write_graphml(
    stream: BinaryIO,
    nodes: Labels,
    matrix: Matrix,
    columns: Mapping[str, NDArray[Any]],
    directed: bool = False,
) -> None:
    """A node's id is its label, unless two labels have the same text.

    Missing values and infinities are left out. If `directed`, each entry is an arc.
    """
    lines = _lines(nodes, matrix, columns, directed)
    while chunk := "".join(islice(lines, CHUNK)):
        stream.write(chunk.encode())


def _lines(
    nodes: Labels, matrix: Matrix, columns: Mapping[str, NDArray[Any]], directed: bool
) -> Iterator[str]:
    labels = list(map(_escaped, nodes.tolist()))
    ids = labels if len(set(labels)) == len(labels) else list(map(str, range(len(labels))))
    weighted = bool((matrix.data != 1).any())
    keys = [f"d{number}" for number in range(len(columns))]

    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    yield _key("label", "label", "node", "string")
    for key, (name, column) in zip(keys, columns.items(), strict=True):
        yield _key(key, _escaped(name), "node", TYPES.get(column.dtype.kind, "string"))
    if weighted:
        yield _key("weight", "weight", "edge", "double")
    yield f'<graph edgedefault="{"directed" if directed else "undirected"}">\n'
    for id, label, *texts in zip(ids, labels, *map(_texts, columns.values()), strict=True):
        data = "".join(_data(key, text) for key, text in zip(keys, texts, strict=True) if text)
        yield f'<node id="{id}">{_data("label", label)}{data}</node>\n'
    entries: Any = matrix.tocoo() if directed else triu(matrix, format="coo")
    for first in range(0, entries.nnz, CHUNK):
        parts = (part[first : first + CHUNK].tolist() for part in (*entries.coords, entries.data))
        for source, target, weight in zip(*parts, strict=True):
            end = f">{_data('weight', weight)}</edge>" if weighted else "/>"
            yield f'<edge source="{ids[source]}" target="{ids[target]}"{end}\n'
    yield "</graph>\n</graphml>\n"


def _texts(column: NDArray[Any]) -> Iterator[str]:
    if column.dtype.kind in TYPES:
        return (str(value).lower() if math.isfinite(value) else "" for value in column.tolist())
    return ("" if value is None else _escaped(value) for value in column.tolist())


def _escaped(value: object) -> str:
    return NOT_IN_XML.sub("\ufffd", str(value)).translate(ESCAPES)


def _key(id: str, name: str, owner: str, kind: str) -> str:
    return f'<key id="{id}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'


def _data(key: str, value: object) -> str:
    return f'<data key="{key}">{value}</data>'
