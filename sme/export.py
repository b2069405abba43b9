"""Results as JSON, CSV and NumPy files."""

import csv
import dataclasses
import io
import json
import math
import re
from typing import Any, BinaryIO

import numpy as np

from sme.graphs import GraphSummary
from sme.ranking import Centrality, Row

DEFAULT_TOP = 20  # a screenful
NPZ_MEDIA_TYPE = "application/x-npz"

# Text that a spreadsheet would run as a formula. A plain number is harmless.
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)\s*[=+\-@]|[\t\r]")


def to_report(result: Centrality, graph_id: str, top: int | None) -> dict[str, Any]:
    """What the command line prints as JSON, and the server answers."""
    facts = _facts(result)
    facts["graph"] = {"id": graph_id, **facts["graph"]}
    ranking = [
        {"rank": rank, "node": node, "log_value": log, "value": value if value < math.inf else None}
        for rank, node, log, value in result.top(top)
    ]
    return {**facts, "ranking": ranking}


def write_csv(result: Centrality, stream: BinaryIO, top: int | None) -> None:
    """The ranking. A label that a spreadsheet would run gets an apostrophe in front."""
    text = io.TextIOWrapper(stream, "utf-8", newline="")
    writer = csv.writer(text)
    writer.writerow(Row._fields)
    writer.writerows(
        (rank, f"'{node}" if _FORMULA.match(str(node)) else node, log, value)
        for rank, node, log, value in result.top(top)
    )
    text.detach()


def write_npz(result: Centrality, stream: BinaryIO, *, labels: bool = True) -> None:
    """Arrays in the order of the input's nodes, and the other facts as JSON in `facts`."""
    arrays: dict[str, Any] = {"log_values": result.log_values, "facts": json.dumps(_facts(result))}
    if labels:
        nodes = result.nodes.astype(str) if result.nodes.dtype == object else result.nodes
        arrays |= {"nodes": nodes, "values": result.values}
    np.savez(stream, **arrays)


def read_npz(stream: BinaryIO, nodes: Any, graph: GraphSummary) -> Centrality:
    """The result that `write_npz` wrote, for the caller's own labels."""
    with np.load(stream) as arrays:
        facts = json.loads(arrays["facts"].item())
        facts |= {"graph": graph, "notes": tuple(facts["notes"])}
        return Centrality(nodes=nodes, log_values=arrays["log_values"], **facts)


def _facts(result: Centrality) -> dict[str, Any]:
    names = "error", "certain_top", "beta", "probes", "device", "notes"
    return {
        "graph": dataclasses.asdict(result.graph),
        **{name: getattr(result, name) for name in names},
    }
