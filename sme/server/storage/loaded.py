"""The graphs that a process used last, kept as objects with all that they have remembered."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

from sme.graphs import Graph

MAX_GRAPHS = 64  # each holds a file open
LABEL_BYTES = 64  # a short Python string, and the pointer to it


class Loaded:
    """Safe for threads. A file is named by its content, so its path stands for its graph."""

    def __init__(self, load: Callable[[Path], Graph], limit: float) -> None:
        self._load = load
        self._limit = 0 if os.name == "nt" else limit  # Windows cannot delete a mapped file
        self._graphs: dict[Path, tuple[Graph, int]] = {}  # the last used comes last
        self._lock = threading.Lock()

    def get(self, path: Path) -> Graph:
        with self._lock:
            known = self._graphs.get(path)
        if not known:
            graph = self._load(path)
            known = graph, _footprint(graph, path)
        with self._lock:
            known = self._graphs.pop(path, known)
            if known[1] <= self._limit:
                self._graphs[path] = known
            while len(self._graphs) > MAX_GRAPHS or self._bytes() > self._limit:
                del self._graphs[next(iter(self._graphs))]
        return known[0]

    def prune(self) -> list[str]:
        """Drop the deleted graphs, whose room on the disk is free only then, and name the rest."""
        with self._lock:
            self._graphs = {path: each for path, each in self._graphs.items() if path.exists()}
            return [path.name for path in self._graphs]

    def _bytes(self) -> int:
        return sum(size for _, size in self._graphs.values())


def _footprint(graph: Graph, path: Path) -> int:
    """The mapped file, a float for each entry, and the labels as objects."""
    labels = LABEL_BYTES * graph.num_nodes * (graph.nodes.dtype == object)
    return path.stat().st_size + 16 * graph.num_edges + labels
