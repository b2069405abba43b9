"""The routes."""

import io
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from sme import backends, export
from sme.centrality import CentralityOptions, compute_centrality
from sme.server import uploads
from sme.server.uploads import Upload, only
from sme.server.work import query_model, run

api = APIRouter(prefix="/v1")
health = APIRouter()

if TYPE_CHECKING:
    CentralityQuery = Any
else:
    CentralityQuery = query_model(
        CentralityOptions,
        top=(
            int,
            Field(export.DEFAULT_TOP, ge=0, description="The rows of the ranking to return."),
        ),
        all=(bool, Field(False, description="Return the whole ranking.")),
    )


@api.post("/centrality", openapi_extra=uploads.SCHEMA)
async def centrality(request: Request, query: Annotated[CentralityQuery, Query()]) -> Response:
    """Rank the nodes by subgraph centrality. `Accept: application/x-npz` gives every value."""

    def job(files: list[Upload], options: CentralityOptions) -> Response:
        graph = only(files).read(options)
        result = compute_centrality(graph, options)
        if export.NPZ_MEDIA_TYPE in request.headers.get("Accept", ""):
            export.write_npz(result, body := io.BytesIO(), labels=False)
            return Response(body.getvalue(), media_type=export.NPZ_MEDIA_TYPE)
        return JSONResponse(export.to_report(result, graph.id, None if query.all else query.top))

    return await run(request, CentralityOptions, query, job)


@api.get("/devices")
def devices() -> list[backends.DeviceInfo]:
    """List the devices. The first one without a `problem` is the default."""
    return backends.devices()


@health.get("/healthz")
async def healthz() -> dict[str, str]:
    return {"status": "ok"}
