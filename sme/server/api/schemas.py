"""The parameters and the answers, as OpenAPI describes them."""

import functools
import operator
from typing import Annotated, Any

from pydantic import BaseModel, Field

from sme import export
from sme.core import packing
from sme.server.storage.graphs import ID_PATTERN, StoredGraph
from sme.server.work.records import JobState

DEFAULT_WAIT = 60  # seconds; proxies commonly give up after a minute or two
MAX_WAIT = 1e6
MAX_ROWS = 2**40  # more than any ranking or list has, and still a machine integer

Id = Annotated[str, Field(pattern=ID_PATTERN)]
Count = Annotated[int, Field(ge=0, le=MAX_ROWS)]
Wait = Annotated[
    float,
    Field(ge=0, le=MAX_WAIT, description="After so many seconds, answer 202 with a job."),
]
Number = float | None  # null is past float64


class View(BaseModel, extra="forbid"):
    """Which part of a ranking to show."""

    top: Count = Field(export.DEFAULT_TOP, description="The rows of the ranking to return.")
    all: bool = Field(False, description="Return the whole ranking.")
    offset: Count = Field(0, description="The rows to skip.")
    search: str | None = Field(
        None, description="Only nodes with this in their label, in any case."
    )
    subgraph: Count = Field(0, description="Add a drawing of so many top nodes, up to 500.")


class _Report(BaseModel, extra="allow"):
    pass


class WhatWasRead(_Report):
    id: str
    nodes: int
    edges: int
    loops: int
    merged_repeats: int
    unused_weights: bool
    directed: bool = Field(description="Whether arcs were taken, which `edges` then counts.")
    source: str | None = Field(description="This and the next two are the columns taken.")
    target: str | None
    weight: str | None
    header: bool | None


class _OfOneGraph(_Report):
    graph: WhatWasRead
    probes: int = Field(description="0 if there is no sampling error.")
    device: str


class Row(_Report):
    rank: int
    node: Any
    log_value: float
    value: Number


class PlacedRow(Row):
    x: float
    y: float


class Drawing(_Report):
    nodes: list[PlacedRow]
    edges: list[list[int]] = Field(description="Pairs of places in `nodes`.")


class Centrality(_OfOneGraph):
    error: float = Field(description="95% of nodes are within this error, relative to value − 1.")
    certain_top: int
    beta: float
    notes: list[str]
    ranking: list[Row]
    matches: int | None = Field(None, description="With `search`: how many nodes match.")
    subgraph: Drawing | None = None


class Spectrogram(_OfOneGraph):
    edges: list[Number]
    counts: list[Number]
    stderr: list[Number]
    nodes: list[Any]
    local: list[list[Number]]
    matrix: str
    moments: int


class HeatTrace(_OfOneGraph):
    times: list[float]
    values: list[Number]
    stderr: list[Number]


class EstradaIndex(_OfOneGraph):
    beta: float | list[float]
    value: Number | list[Number]
    stderr: Number | list[Number]
    log_value: Number | list[Number]
    log_stderr: Number | list[Number]


class Features(_OfOneGraph):
    error: float
    names: list[str] = Field(description="Of the columns.")
    nodes: list[Any]
    values: list[list[Number]] = Field(description="A row for each of the `nodes`.")


class NamedGraph(WhatWasRead):
    name: str


class Comparison(_Report):
    graphs: list[NamedGraph]
    matrix: str
    distances: list[list[float]]


REPORTS: dict[str, Any] = {
    "centrality": Centrality,
    "spectrogram": Spectrogram,
    "heat-trace": HeatTrace,
    "estrada-index": EstradaIndex,
    "features": Features,
    "compare": Comparison,
}
_ANY_REPORT: Any = functools.reduce(operator.or_, REPORTS.values())
ANY_RESULT: Any = _ANY_REPORT | list[_ANY_REPORT] | StoredGraph

_FILE = {"schema": {"type": "string", "format": "binary"}}
ACCEPTED: dict[int | str, dict[str, Any]] = {
    202: {"model": JobState, "description": "Not done yet. `Location` names the job."}
}
_EVENT = {"type": "object", "properties": {"data": {"type": "string"}}, "required": ["data"]}
EVENTS: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/event-stream": {"schema": _EVENT}}}
}


def answers(model: Any) -> dict[int | str, dict[str, Any]]:
    files = dict.fromkeys(["text/csv", export.NPZ_MEDIA_TYPE, packing.MEDIA_TYPE], _FILE)
    description = "The result, in the form that `Accept` asks for."
    return {200: {"model": model, "description": description, "content": files}, **ACCEPTED}
