"""Cut a graph into parts with METIS (Karypis and Kumar 1998), and keep the result on disk."""

import hashlib
import uuid
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from sme.core.arrays import IntArray
from sme.core.options import Options
from sme.errors import InputError, SmeError
from sme.sampling.edges import MAX_COUNT, InEdges

FORMAT = 1  # part of a saved partition's name; the file is an .npy of each node's part


@dataclass(frozen=True)
class ClusterOptions(Options):
    num_parts: Annotated[int, Field(ge=1)]
    recursive: Annotated[bool, Field(description="Bisect again and again, not all at once.")] = (
        False
    )
    seed: Annotated[int, Field(ge=0, le=MAX_COUNT)] = 0


def partition(edges: InEdges, options: ClusterOptions) -> IntArray:
    """Each node's part. Directions, loops and repeats, on which METIS crashes, do not count."""
    try:
        import pymetis
    except ImportError as error:
        raise SmeError('Clusters need pymetis. Install it, or sme\'s extra "gnn".') from error
    size = edges.num_nodes
    if options.num_parts > size:
        raise InputError(
            f"num_parts={options.num_parts} is more than the {size:,} nodes. Lower it."
        )
    matrix = edges.undirected()
    _, parts = pymetis.part_graph(
        options.num_parts,
        pymetis.CSRAdjacency(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)),
        recursive=options.recursive,
        options=pymetis.Options(seed=options.seed),
    )
    return np.asarray(parts, np.int32)


class SavedPartition:
    """A file named for the graph's content and the options, so no other graph can find it."""

    def __init__(self, folder: Path, stem: str, edges: InEdges, options: ClusterOptions) -> None:
        settings = FORMAT, options.num_parts, options.recursive, options.seed, edges.num_nodes
        digest = hashlib.sha256(repr(settings).encode())
        for array in edges.starts, edges.sources:
            digest.update(np.ascontiguousarray(array).data)
        self.path = folder / f"{stem}-{digest.hexdigest()[:32]}.npy"
        self._shape, self._num_parts = (edges.num_nodes,), options.num_parts

    def load(self) -> IntArray | None:
        """The parts, unless the file is missing or damaged."""
        with suppress(OSError, ValueError, EOFError):
            parts: IntArray = np.load(self.path)
            if parts.shape == self._shape and 0 <= parts.min() <= parts.max() < self._num_parts:
                return parts
        return None

    def save(self, parts: IntArray) -> None:
        """Write under another name first: several training processes may share the folder."""
        draft = self.path.with_name(f"{uuid.uuid4().hex}.npy")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            np.save(draft, parts)
            draft.replace(self.path)
        except OSError as error:
            warnings.warn(f"The partition was not saved: {error}", stacklevel=3)
