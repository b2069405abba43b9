"""Answer every error with an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from sme.errors import PROBLEM_MEDIA_TYPE, InputError, SmeError


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str


SCHEMA: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "description": "The request is wrong, or past a limit.",
        "content": {PROBLEM_MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
}


def answer_with_problems(app: FastAPI) -> None:
    @app.exception_handler(SmeError)
    async def own(request: Request, error: SmeError) -> JSONResponse:
        return _answer(error.status, str(error), error.problem_type())

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        faults = (
            f"{fault['loc'][-1]} is not an option. /docs lists them."
            if fault["type"] == "extra_forbidden"
            else f"{fault['loc'][-1]}={fault['input']}: {fault['msg']}."
            for fault in error.errors()
        )
        return await own(request, InputError(" ".join(faults)))

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        return _answer(HTTPStatus(error.status_code), error.detail, headers=error.headers)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(request: Request, error: ClientDisconnect) -> JSONResponse:
        return _answer(HTTPStatus.BAD_REQUEST, "The client went away.")

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> JSONResponse:
        return _answer(
            HTTPStatus.INTERNAL_SERVER_ERROR, "The server failed. Its log has the cause."
        )


def _answer(
    status: HTTPStatus,
    detail: str,
    kind: str = "about:blank",
    headers: Mapping[str, str] | None = None,
) -> JSONResponse:
    problem = Problem(type=kind, title=status.phrase, status=status, detail=detail)
    return JSONResponse(problem.model_dump(), status, headers, PROBLEM_MEDIA_TYPE)
