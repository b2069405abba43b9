"""Hooks for schemathesis. Its bytes are never a graph, so some requests get a real one."""

import os
import random

import schemathesis

from sme.server.work.keys import FOR_FILES

GRAPHS = b"a b 2\nb c 0\nc a 1\nc d 3\n", b"a a\n", b'{"edges": [], "nodes": [1, "1"]}'
rng = random.Random(0)


@schemathesis.hook
def before_call(context, case, kwargs):
    if not case.meta or not case.meta.generation.mode.is_positive or rng.random() < 0.3:
        return
    if case.meta.phase.name == "stateful":  # there, the ids come from earlier answers
        return
    if case.path.startswith("/v1/jobs/") and case.method == "GET":
        case.path_parameters["id"] = os.environ["JOB"]
    elif case.path.startswith("/v1/graphs/{id}/"):
        case.path_parameters["id"] = os.environ["GRAPH"]
    elif case.path == "/v1/jobs" and case.method == "POST":
        case.body["graphs"] = [os.environ["GRAPH"]] * rng.choice([1, 1, 2])
        case.body["options"] = {}
    elif case.method == "POST":
        left_out = {*FOR_FILES, "graph", "device"}
        case.query = {
            k: v for k, v in case.query.items() if k not in left_out and rng.random() < 0.5
        }
        case.media_type, case.body = "application/octet-stream", rng.choice(GRAPHS)
        if case.path == "/v1/compare":
            case.media_type, case.body = "application/json", {"graphs": [os.environ["GRAPH"]] * 2}
