"""Features and labels that are attached to a stored graph, named by their content.

Graphs with the same edges share an id, so under a fixed name one user's would replace another's.
"""

from contextlib import ExitStack
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from pydantic import BaseModel

from sme.core import packing
from sme.core.arrays import IntArray
from sme.errors import InputError, LimitError, NotFoundError, SmeError
from sme.graphs import Graph
from sme.graphs.limits import check_bytes
from sme.sampling.edges import InEdges
from sme.sampling.tables import Kind, choose_kind, fitting_kinds
from sme.server.api.service import Service
from sme.server.api.uploads import Upload
from sme.server.settings import GIBIBYTE
from sme.server.storage import disk

VERSION = 1  # of the stored form
PREFIX = "tables-"
CHUNK_BYTES = 2**24  # large enough that opening the file for each costs nothing
MAX_ARRAYS = 256  # each is a file while it is checked, and real data sets have a dozen


class Tables(BaseModel):
    id: str
    kinds: dict[str, Kind]


def attach(service: Service, graph: str, upload: Upload) -> Tables:
    """Check an .npz file, and store its arrays with the edges as the sampler reads them."""
    with ExitStack() as scratches:
        arrays = _unpack(service, upload, scratches)
        content = prepare(service.graphs.load(graph), arrays)
        disk.save(content, path := scratches.enter_context(service.store.scratch()))
        name = upload.digest.hexdigest()[:32]
        service.graphs.attach(graph, PREFIX + name, path)
    return Tables(id=name, kinds=content["kinds"])


def listing(service: Service, graph: str) -> list[Tables]:
    return [
        Tables(id=name, kinds=packing.read_file(path_of(service, graph, name))["kinds"])
        for name in names(service, graph)
    ]


def names(service: Service, graph: str) -> list[str]:
    every = service.graphs.attachments(graph)
    return [name.removeprefix(PREFIX) for name in every if name.startswith(PREFIX)]


def path_of(service: Service, graph: str, name: str) -> Path:
    if not (path := service.graphs.attachment(graph, PREFIX + name)):
        raise NotFoundError(f'The graph has no tables "{name}". Attach them with POST …/tables.')
    return path


def prepare(graph: Graph, arrays: dict[str, Any]) -> dict[str, Any]:
    """The stored form. Its `positions` holds the graph's own place for each node id."""
    positions = _positions(graph, arrays.pop("nodes", None), has_rows=bool(arrays))
    for name, array in arrays.items():
        if not (name.isidentifier() and array.ndim and array.dtype.kind in "biuf"):
            raise InputError(f"{name!r} is not a table. Send rows of numbers, named as a variable.")
    matrix = graph.adjacency[positions][:, positions].sorted_indices()
    edges = InEdges.from_edge_index(matrix.tocoo().coords[::-1], graph.num_nodes)
    counts: dict[Kind, int] = {"node": graph.num_nodes}
    if "edge_index" in arrays:
        given = InEdges.from_edge_index(arrays.pop("edge_index"), graph.num_nodes)
        if (given.undirected() - edges.undirected()).count_nonzero():
            raise InputError(
                "edge_index has other edges than the stored graph, directions and loops aside. "
                "Leave it out, or attach it to its own graph."
            )
        edges, counts["edge"] = given, len(given.pairs)
    kinds = {}
    for name, array in arrays.items():
        length = len(array)
        fits = fitting_kinds(name, length, counts) or fitting_kinds(name, length, counts, "node")
        kinds[name] = choose_kind(name, fits)
    native = {key: np.asarray(a, a.dtype.newbyteorder("=")) for key, a in arrays.items()}
    return {
        "version": VERSION,
        "positions": positions,
        "edges": edges,
        "kinds": kinds,
        "arrays": native,
    }


def _positions(graph: Graph, nodes: Any, has_rows: bool) -> IntArray:
    """Ids follow `nodes`, or else the labels if they are numbers: not a file's order of mention."""
    if nodes is not None:
        labels = nodes.tolist() if nodes.shape == (graph.num_nodes,) else []
        positions = graph.positions(list(map(str, labels)))
        if len(np.unique(positions)) != graph.num_nodes:
            raise InputError(f"nodes must name each of the graph's {graph.num_nodes:,} nodes once.")
        return positions
    try:
        return np.argsort(graph.nodes.astype(np.int64), kind="stable")
    except (ValueError, TypeError, OverflowError):
        if has_rows:
            raise InputError(
                "The graph's labels are not integers, so the rows have no known order. "
                'Add an array "nodes" with the label of each row.'
            ) from None
        return np.arange(graph.num_nodes)


def _unpack(service: Service, upload: Upload, scratches: ExitStack) -> dict[str, Any]:
    """Map each array from a file of its own. That takes no memory, and can never unpickle."""
    arrays = {}
    try:
        with ZipFile(upload.path) as archive:
            members = archive.infolist()
            size, limit = sum(member.file_size for member in members), service.settings.max_upload
            check_bytes(upload.name, stored=upload.size, unpacked=size)
            if len(members) > MAX_ARRAYS or size > limit * GIBIBYTE:
                raise LimitError(f"Tables are {MAX_ARRAYS} arrays and {limit:g} GiB at most.")
            for member in members:
                path = scratches.enter_context(service.store.scratch())
                with archive.open(member) as source:
                    while chunk := source.read(CHUNK_BYTES):
                        with disk.writing(), path.open("ab") as target:
                            target.write(chunk)
                arrays[member.filename.removesuffix(".npy")] = np.lib.format.open_memmap(path, "r")
    except SmeError:
        raise
    except Exception as error:  # zipfile and NumPy raise a dozen kinds for a bad file
        raise InputError(
            f"{upload.name} cannot be read as arrays of numbers ({error}). "
            "Write it with numpy.savez."
        ) from None
    return arrays
