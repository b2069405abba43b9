"""The routes."""

import io
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from sme import backends, export
from sme.centrality import CentralityOptions, compute_centrality
from sme.errors import InputError
from sme.graphs import Graph
from sme.server import uploads
from sme.server.uploads import Upload, only
from sme.server.work import query_model, run
from sme.spectra import DistanceOptions, SpectrogramOptions, compute_spectrograms, distances_between
from sme.traces import EstradaOptions, HeatOptions, compute_estrada_index, compute_heat_traces

api = APIRouter(prefix="/v1")
health = APIRouter()

if TYPE_CHECKING:
    CentralityQuery = Any
    SpectrogramQuery = Any
    DistanceQuery = Any
    HeatQuery = Any
    EstradaQuery = Any
else:
    CentralityQuery = query_model(
        CentralityOptions,
        top=(
            int,
            Field(export.DEFAULT_TOP, ge=0, description="The rows of the ranking to return."),
        ),
        all=(bool, Field(False, description="Return the whole ranking.")),
    )
    SpectrogramQuery, DistanceQuery, HeatQuery, EstradaQuery = map(
        query_model, (SpectrogramOptions, DistanceOptions, HeatOptions, EstradaOptions)
    )


@api.post("/centrality", openapi_extra=uploads.SCHEMA)
async def centrality(request: Request, query: Annotated[CentralityQuery, Query()]) -> Response:
    """Rank the nodes by subgraph centrality. `Accept: application/x-npz` gives every value."""

    def job(files: list[Upload], options: CentralityOptions) -> Response:
        graph = only(files).read(options)
        return _answer(
            request, compute_centrality(graph, options), graph, None if query.all else query.top
        )

    return await run(request, CentralityOptions, query, job)


@api.post("/spectrogram", openapi_extra=uploads.SCHEMA)
async def spectrogram(request: Request, query: Annotated[SpectrogramQuery, Query()]) -> Response:
    """Count the eigenvalues in bins."""

    def job(files: list[Upload], options: SpectrogramOptions) -> Response:
        graph = only(files).read(options)
        return _answer(request, compute_spectrograms([graph], options)[0], graph)

    return await run(request, SpectrogramOptions, query, job)


@api.post("/compare", openapi_extra=uploads.SEVERAL_SCHEMA)
async def compare(request: Request, query: Annotated[DistanceQuery, Query()]) -> Response:
    """Give the Wasserstein-1 distances between the spectra of the files of a multipart form."""

    def job(files: list[Upload], options: DistanceOptions) -> Response:
        if len(files) < 2:
            raise InputError(
                "Send at least two graphs, as a form: curl -F file=@a.txt -F file=@b.txt"
            )
        graphs, names = [file.read(options) for file in files], [file.name for file in files]
        spectra = compute_spectrograms(graphs, SpectrogramOptions(**vars(options)))
        return JSONResponse(
            export.to_comparison(names, graphs, spectra, distances_between(spectra))
        )

    return await run(request, DistanceOptions, query, job)


@api.post("/heat-trace", openapi_extra=uploads.SCHEMA)
async def heat_trace(request: Request, query: Annotated[HeatQuery, Query()]) -> Response:
    """Give the trace of exp(−tL) at each time: the NetLSD signature."""

    def job(files: list[Upload], options: HeatOptions) -> Response:
        graph = only(files).read(options)
        return _answer(request, compute_heat_traces([graph], options)[0], graph)

    return await run(request, HeatOptions, query, job)


@api.post("/estrada-index", openapi_extra=uploads.SCHEMA)
async def estrada_index(request: Request, query: Annotated[EstradaQuery, Query()]) -> Response:
    """Give the trace of exp(βA)."""

    def job(files: list[Upload], options: EstradaOptions) -> Response:
        graph = only(files).read(options)
        return _answer(request, compute_estrada_index(graph, options), graph)

    return await run(request, EstradaOptions, query, job)


@api.get("/devices")
def devices() -> list[backends.DeviceInfo]:
    """List the devices. The first one without a `problem` is the default."""
    return backends.devices()


@health.get("/healthz")
async def healthz() -> dict[str, str]:
    return {"status": "ok"}


def _answer(
    request: Request, result: export.Result, graph: Graph, top: int | None = None
) -> Response:
    if export.NPZ_MEDIA_TYPE in request.headers.get("Accept", ""):
        export.write_npz(result, body := io.BytesIO(), labels=False)
        return Response(body.getvalue(), media_type=export.NPZ_MEDIA_TYPE)
    return JSONResponse(export.to_report(result, graph, top))
