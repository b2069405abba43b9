"""Turn a request into a job, wait for it, and answer with its result or with its address."""

import asyncio
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from sme.errors import InputError, from_problem
from sme.server import problems
from sme.server.api import answers
from sme.server.api.schemas import View
from sme.server.api.service import service_of
from sme.server.api.uploads import NODE_TABLE, Upload, Uploads
from sme.server.work import keys
from sme.server.work.jobs import Job
from sme.server.work.records import UPLOAD, Source, Work

BYTES_PER_EDGE = 12  # in a usual edge list
CALLER = "Sme-Caller"  # a header: the name under which a caller may later withdraw from a job


def uploaded(upload: Upload) -> Source:
    return Source(
        name=upload.name,
        edges=upload.size // BYTES_PER_EDGE,
        upload=upload.path.name,
        sha256=upload.digest.hexdigest(),
    )


def stored(request: Request, ids: list[str], options: dict[str, Any]) -> list[Source]:
    spent = {name for name in keys.FOR_FILES if options.get(name) is not None}
    if ids and spent:
        raise InputError(
            f"{min(spent)}= says how to read a file, and a stored graph has been read. "
            "Give it with the upload."
        )
    graphs = map(service_of(request).graphs.get, ids)
    return [Source(name=graph.name, edges=graph.size, graph=graph.id) for graph in graphs]


def view(request: Request, query: BaseModel) -> dict[str, Any]:
    """What the query string itself says about how to show a ranking."""
    return query.model_dump(include=View.model_fields.keys() & request.query_params.keys())


async def run(
    request: Request, work: Work, wait: float | None, uploads: Uploads | None = None
) -> Response:
    """Until a caller has the job's id, the job lasts only as long as the request."""
    jobs = service_of(request).jobs
    if uploads is not None:
        _attach(uploads, work)
    async with jobs.asking(work) as job:
        if uploads is not None:
            uploads.removal.pop_all()  # the job removes them
        if await wait_for(request, job, wait) and not job.ended.is_set():
            await jobs.acknowledge(job, request.headers.get(CALLER, ""))
            return _accepted(request, job)
    return await answer(request, job, {})


async def result_of(request: Request, kind: str, graph: str, options: dict[str, Any]) -> Any:
    """For routes that build on a result: the stored one, or else a job's, however long it takes."""
    service = service_of(request)
    work = Work(kind=kind, sources=stored(request, [graph], options), options=options)
    async with service.jobs.asking(work) as job:
        await wait_for(request, job, None)
    if error := job.state.error:
        raise from_problem(error.model_dump())
    return (await run_in_threadpool(answers.load, service, job.record))[0][0]


async def wait_for(request: Request, job: Job, seconds: float | None) -> bool:
    """Wait for a job to end, and say whether the caller is still there."""
    gone = asyncio.Event()

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        gone.set()

    if seconds != 0 and not job.ended.is_set():
        watcher = asyncio.create_task(watch())
        try:
            await service_of(request).first_of(job.ended, gone, seconds=seconds)
        finally:
            watcher.cancel()
    return not gone.is_set()


async def answer(request: Request, job: Job, asked: dict[str, Any]) -> Response:
    service, state = service_of(request), job.state
    if state.error:
        return problems.respond(state.error)
    if not state.finished:
        return _accepted(request, job)
    if state.kind == UPLOAD:
        graph = service.graphs.get(state.graphs[0])
        status = HTTPStatus.CREATED if request.method == "POST" else HTTPStatus.OK
        return _located(request, graph, f"graphs/{graph.id}", status)
    shown, accept = View(**(asked or job.work.view)), request.headers.get("Accept", "")
    return await run_in_threadpool(answers.render, service, job.record, shown, accept)


def _attach(uploads: Uploads, work: Work) -> None:
    """Give the work the form's files that are not graphs."""
    work.operands = {field: uploaded(upload) for field, upload in uploads.other.items()}
    work.node_table = work.operands.pop(NODE_TABLE, None)
    if work.node_table and not uploads:
        raise InputError("A node table is read with the edges. Send both files in one form.")
    if strays := work.operands.keys() - keys.option_names(work):
        raise InputError(f"The form has a file as {min(strays)}, which this route does not take.")


def _accepted(request: Request, job: Job) -> Response:
    response = _located(request, job.state, f"jobs/{job.state.id}", HTTPStatus.ACCEPTED)
    if service_of(request).stopping.is_set():
        # uvicorn misses a connection that opens just as it stops, and the caller would ask on.
        response.headers["Connection"] = "close"
    return response


def _located(request: Request, body: BaseModel, route: str, status: HTTPStatus) -> Response:
    location = f"{request.scope.get('root_path', '')}/v1/{route}"
    return Response(body.model_dump_json(), status, {"Location": location}, answers.JSON)
