"""What a job is asked to do and how far it has got, as the store keeps it and as users see it."""

import json
import secrets
import time
from collections.abc import Iterable
from datetime import datetime, timezone
from typing import Any, Literal

from pydantic import BaseModel, Field

from sme.server.problems import Problem
from sme.server.storage.store import Store

UPLOAD = "upload"  # the kind of job that only reads and stores a graph
SECONDS_PER_DAY = 86_400


class Source(BaseModel):
    """One of a job's graphs: a stored one, or an uploaded file until it has been read."""

    name: str
    edges: int  # a guess, for an upload
    graph: str | None = None
    upload: str | None = None
    sha256: str = ""


class Work(BaseModel):
    kind: str
    sources: list[Source]
    options: dict[str, Any]
    node_table: Source | None = None  # an upload that is read with each uploaded source
    operands: dict[str, Source] = {}  # uploads that stand for options, by the options' names
    sizes: list[int] | None = None  # of the graphs that stand side by side in the one source
    keep: bool = False
    view: dict[str, Any] = {}  # how the request wanted the result shown

    @property
    def edges(self) -> int:
        return sum(source.edges for source in self.sources)

    @property
    def uploads(self) -> list[str]:
        """The files that are still to be read."""
        files = *self.sources, self.node_table, *self.operands.values()
        return [file.upload for file in files if file and file.upload]


def now() -> datetime:
    return datetime.now(timezone.utc)


class JobState(BaseModel):
    id: str = Field(default_factory=lambda: secrets.token_hex(16))
    kind: str
    status: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    phase: str = Field(default="queued", description="What the job is doing.")
    progress: float = Field(
        default=0, ge=0, le=1, description="The share of that phase that is done."
    )
    graphs: list[str] = Field(
        default=[], description="The ids of its graphs, once they have been read."
    )
    names: list[str] = Field(default=[], description="The names of its graphs.")
    options: dict[str, Any] = Field(default={}, description="Those that are not the default.")
    created: datetime = Field(default_factory=now)
    started: datetime | None = None
    finished: datetime | None = None
    error: Problem | None = None


class Record(BaseModel):
    state: JobState
    work: Work
    result: str | None = None  # the file's name
    callers: list[str] = [""]  # who has the job's id and has not withdrawn; "" for all the nameless


class Records:
    """The jobs whose ids were given out."""

    def __init__(self, store: Store, keep_days: float) -> None:
        self._store, self._keep_seconds = store, keep_days * SECONDS_PER_DAY

    def save(self, record: Record, holds: Iterable[str]) -> None:
        """Write a job down, with the files that must stay in the cache for it."""
        job, finished = record.state.id, record.state.finished
        with self._store.transaction() as database:
            database.execute("DELETE FROM jobs WHERE id = ?", (job,))
            row = job, finished and finished.timestamp(), _text(record)
            database.execute("INSERT INTO jobs VALUES (?, ?, ?)", row)
            database.executemany("INSERT INTO holds VALUES (?, ?)", ((job, name) for name in holds))

    def amend(self, record: Record) -> None:
        """Write a job down again, and leave its files held as they are."""
        with self._store.transaction() as database:
            row = _text(record), record.state.id
            database.execute("UPDATE jobs SET record = ? WHERE id = ?", row)

    def select(self, condition: str, *values: object) -> list[Record]:
        rows = self._store.query(f"SELECT record FROM jobs WHERE {condition}", *values)
        return [Record(**json.loads(text)) for (text,) in rows]

    def expire(self) -> None:
        with self._store.transaction() as database:
            oldest = time.time() - self._keep_seconds
            database.execute("DELETE FROM jobs WHERE finished < ?", (oldest,))


def _text(record: Record) -> str:
    return json.dumps(record.model_dump(), default=str)
