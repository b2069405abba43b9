"""Answer every error with an RFC 9457 problem document."""

import reprlib
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import compile_path

from sme.core.options import complaint
from sme.errors import PROBLEM_MEDIA_TYPE, InputError, SmeError

RETRY_SECONDS = 1  # a queue of small jobs has room again by then


class Fix(BaseModel):
    """A way out: the same request with other options."""

    options: dict[str, Any] = Field(description="The values to send. Leave out those of null.")
    ask: list[str] = Field(description="The options whose values the user must choose.")


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str
    fixes: list[Fix] = []


# A job's state holds a problem, which puts its schema among the components.
_CONTENT = {PROBLEM_MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
SCHEMA: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Bad input, a limit, or (429) a full queue.", "content": _CONTENT},
    "5XX": {"description": "A failed device (503) or a full store (507).", "content": _CONTENT},
}


def problem_of(error: Exception) -> Problem:
    kind, status, fixes = "about:blank", HTTPStatus.INTERNAL_SERVER_ERROR, []
    match error:
        case SmeError():
            kind, status, detail = error.problem_type(), error.status, str(error)
            fixes = [Fix(**_readable(fix.to_dict())) for fix in error.fixes]
        case RequestValidationError():
            return problem_of(InputError(" ".join(map(_fault, error.errors()))))
        case HTTPException():
            status, detail = HTTPStatus(error.status_code), error.detail
        case ClientDisconnect():
            status, detail = HTTPStatus.BAD_REQUEST, "The client went away."
        case _:
            detail = "The server failed. Its log has the cause."
    return Problem(
        type=kind, title=status.phrase, status=status, detail=_readable(detail), fixes=fixes
    )


def _readable(value: Any) -> Any:
    """The user's text may hold half a surrogate, which UTF-8 cannot."""
    if isinstance(value, dict):
        return {name: _readable(each) for name, each in value.items()}
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def respond(problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    if problem.status == HTTPStatus.TOO_MANY_REQUESTS:
        headers = {"Retry-After": str(RETRY_SECONDS)}
    return Response(problem.model_dump_json(), problem.status, headers, PROBLEM_MEDIA_TYPE)


def answer_with_problems(app: FastAPI) -> None:
    async def answer(request: Request, error: Exception) -> Response:
        problem, headers = problem_of(error), getattr(error, "headers", None)
        if problem.status == HTTPStatus.METHOD_NOT_ALLOWED:
            # Starlette names only the methods of the first route that has the path.
            for path, methods in app.openapi()["paths"].items():
                if compile_path(path)[0].match(request.url.path):
                    headers = {"Allow": ", ".join(methods).upper()}
        return respond(problem, headers)

    for kind in SmeError, RequestValidationError, HTTPException, ClientDisconnect, Exception:
        app.add_exception_handler(kind, answer)


def _fault(fault: Mapping[str, Any]) -> str:
    name = next((part for part in fault["loc"][::-1] if isinstance(part, str)), "body")
    if fault["type"] == "extra_forbidden":
        return f"{name} is not an option. /docs lists them."
    given = "" if fault["type"] == "missing" else f"={reprlib.repr(fault.get('input'))}"
    return f"{name}{given}: {complaint(fault)}."
