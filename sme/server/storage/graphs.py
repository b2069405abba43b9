"""The stored graphs, and the files attached to them."""

import hashlib
import threading
from datetime import datetime, timezone
from pathlib import Path

from pydantic import BaseModel, Field

from sme.errors import NotFoundError
from sme.graphs import Graph
from sme.server.storage import disk, graphfile
from sme.server.storage.store import Entry, Store

ID_PATTERN = "^[0-9a-f]{32}$"


class StoredGraph(BaseModel, extra="allow"):
    id: str
    name: str = Field(description="The name that it was stored under.")
    nodes: int
    edges: int
    loops: int
    merged_repeats: int
    has_weights: bool
    bytes: int
    kept: bool = Field(description="If false, it was sent in passing and may leave the cache.")
    created: datetime

    @property
    def size(self) -> int:
        """What the work grows with, counted in edges."""
        return max(self.nodes, self.edges)


class Graphs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._attaching = threading.Lock()

    def get(self, graph: str) -> StoredGraph:
        if not (entry := self._store.find(file_name(graph))):
            raise NotFoundError(f'There is no graph "{graph}". Store it with POST /v1/graphs.')
        return _described(entry)

    def listing(
        self, sha256: str | None, kept: bool | None, offset: int, limit: int
    ) -> list[StoredGraph]:
        """The newest first: all of them, or those read from a file with this digest."""
        condition = "sha256 = ?" if sha256 else "name GLOB ?"
        found = self._store.select(
            f"{condition} AND kept = ifnull(?, kept) ORDER BY created DESC LIMIT ? OFFSET ?",
            sha256 or file_name("*"),
            kept,
            limit,
            offset,
        )
        return [_described(entry) for entry in found if self._store.path(entry.name).exists()]

    def already_read(self, sha256: str, reading: str) -> str | None:
        """The graph that the same file gave when it was read in the same way."""
        for entry in self._store.select("sha256 = ?", sha256):
            if entry.facts["reading"] == reading and self._store.find(entry.name):
                return _described(entry).id
        return None

    def load(self, graph: str) -> Graph:
        """Map a graph into memory. Only text labels cost time, about 0.1 s for a million."""
        return graphfile.load(self.path(graph))

    def path(self, graph: str) -> Path:
        return self._store.path(file_name(self.get(graph).id))

    def keep(self, graph: str) -> None:
        self._store.keep(file_name(self.get(graph).id))

    def delete(self, graph: str) -> None:
        """Delete a graph with its results and attachments."""
        self._store.remove(file_name(self.get(graph).id))

    def attach(self, graph: str, name: str, scratch: Path) -> None:
        """Keep a scratch file with a graph, in place of any of that name. Call it in a thread."""
        digest = hashlib.sha256()
        with disk.writing(), scratch.open("rb") as stream:
            while chunk := stream.read(1 << 20):
                digest.update(chunk)
            disk.flush(scratch)
        new = _attachment_prefix(graph, name) + digest.hexdigest()[:32]
        with self._attaching:
            self.keep(graph)
            facts = {"name": name}
            self._store.add(new, scratch, kept=True, part_of=[file_name(graph)], facts=facts)
            for old in self._versions(graph, name):
                if old.name != new:
                    self._store.remove(old.name)

    def attachment(self, graph: str, name: str) -> Path | None:
        """The file. Its name changes with its content, so the path serves as a version."""
        found = self._versions(self.get(graph).id, name)
        return self._store.path(found[0].name) if found else None

    def attachments(self, graph: str) -> list[str]:
        found = self._store.select("name GLOB ?", f"attachment-{self.get(graph).id}-*")
        return sorted({entry.facts["name"] for entry in found})

    def detach(self, graph: str, name: str) -> None:
        for entry in self._versions(self.get(graph).id, name)[::-1]:
            self._store.remove(entry.name)

    def _versions(self, graph: str, name: str) -> list[Entry]:
        """The newest first. There are two only if a crash came between adding and removing."""
        pattern = _attachment_prefix(graph, name) + "*"
        return self._store.select("name GLOB ? ORDER BY used DESC", pattern)


def file_name(graph: str) -> str:
    return f"graph-{graph}"


def _attachment_prefix(graph: str, name: str) -> str:
    return f"attachment-{graph}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:16]}-"


def _described(entry: Entry) -> StoredGraph:
    created = datetime.fromtimestamp(entry.created, timezone.utc)
    return StoredGraph(**entry.facts["graph"], bytes=entry.bytes, kept=entry.kept, created=created)
