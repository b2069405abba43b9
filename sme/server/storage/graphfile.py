"""A graph as a file that maps into memory."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sme.core import packing
from sme.errors import InputError
from sme.graphs import Graph
from sme.graphs.edges import Notes
from sme.server.storage import disk


def save(graph: Graph, path: Path) -> None:
    matrix, is_numbered = graph.adjacency, graph.nodes.dtype.kind in "iuf"
    labels = None if is_numbered else json.dumps(graph.nodes.tolist()).encode()
    content = {
        "id": graph.id,
        "indptr": matrix.indptr,
        "indices": matrix.indices,
        "weights": None if (matrix.data == 1).all() else matrix.data,
        "numbers": graph.nodes if is_numbered else None,
        "labels": labels and np.frombuffer(labels, np.uint8),
        "notes": graph.notes,
    }
    disk.save(content, path)


def load(path: Path, *, to_compute: bool = False) -> Graph:
    """Only text labels are read at once. Weights of one take no memory, unless `to_compute`."""
    content = packing.read_file(path)
    nodes, weights, indices = content["numbers"], content["weights"], content["indices"]
    if nodes is None:
        labels = json.loads(content["labels"].tobytes())
        plain = map(_hashable, labels) if list in set(map(type, labels)) else labels
        nodes = np.fromiter(plain, object, len(labels))
    if weights is None:
        weights = np.ones(len(indices)) if to_compute else np.broadcast_to(1.0, len(indices))
    matrix = csr_array((weights, indices, content["indptr"]), shape=(len(nodes),) * 2)
    matrix.has_canonical_format = True
    graph = Graph(nodes, matrix, packing.revive(Notes, content["notes"]))
    graph.id = content["id"]
    return graph


def split(graph: Graph, sizes: list[int]) -> list[Graph]:
    """Cut graphs that were sent side by side apart again. Their nodes are numbered from 0."""
    if sum(sizes) != graph.num_nodes:
        raise InputError(f"The sizes add up to {sum(sizes)}, not to {graph.num_nodes} nodes.")
    whole, parts, start = graph.adjacency, [], 0
    for size in sizes:
        indptr = whole.indptr[start : start + size + 1]
        entries = slice(indptr[0], indptr[-1])
        indices = whole.indices[entries] - start
        if ((indices < 0) | (indices >= size)).any():
            raise InputError("An edge joins two of the parts that the sizes give. Check them.")
        matrix = csr_array((whole.data[entries], indices, indptr - indptr[0]), shape=(size, size))
        parts.append(Graph(np.arange(size), matrix, Notes(has_weights=True)))
        start += size
    return parts


def _hashable(label: Any) -> Any:
    return tuple(map(_hashable, label)) if isinstance(label, list) else label
