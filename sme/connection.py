"""The client's line to a server: the token, retries, errors, uploads and the wait for a job."""

import hashlib
import json
import random
import tempfile
import time
from contextlib import closing, suppress
from http import HTTPStatus
from typing import Any, BinaryIO, cast

import httpx
import numpy as np
from scipy.sparse import save_npz

from sme import errors
from sme.arrays import Matrix
from sme.progress import Progress

JSON = "application/json"
CONNECT_SECONDS = 10  # an answer may take any time, but a connection may not
SILENCE_SECONDS = 120  # a live server sends an event every 15 s
FIRST_CONTACT_SECONDS = 1  # a server that has never answered is more likely absent than restarting
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 5.0  # seconds between tries, doubling
WAIT_SECONDS = 0.5  # a job that takes longer is followed through its events
CHUNK_BYTES = 1 << 20
_FROM_A_PROXY = HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT


class Connection:
    """Every request is safe to send again: uploads and results are named by their content."""

    def __init__(
        self, url: str, token: str | None, http: httpx.Client | None, retry_seconds: float
    ) -> None:
        self._url = (url if "://" in url else f"http://{url}").rstrip("/").removesuffix("/v1")
        if token and not (token.isascii() and token.isprintable()):
            raise errors.InputError("The token must be printable ASCII, as an HTTP header is.")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        timeout = httpx.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS, pool=None)
        self._http = http or httpx.Client(timeout=timeout)
        self._owns_http, self._retry_seconds, self._has_answered = (
            http is None,
            retry_seconds,
            False,
        )

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def send(
        self,
        method: str,
        route: str,
        accept: str = JSON,
        *,
        body: BinaryIO | None = None,
        progress: Progress | None = None,
        **request: Any,
    ) -> httpx.Response:
        """Send a request to /v1/`route`, and see a job that it starts through to its result.

        `body` is a file to upload, and `request` goes to httpx. Problems become sme's errors.
        """
        progress = progress or Progress()
        response = self._retrying(method, route, accept, body, progress, request)
        if response.status_code != HTTPStatus.ACCEPTED:
            return response
        job = f"jobs/{response.json()['id']}"
        try:
            while response.status_code == HTTPStatus.ACCEPTED:
                self._follow(job, progress)
                wait = {"params": {"wait": WAIT_SECONDS}}
                response = self._retrying("GET", f"{job}/result", accept, None, progress, wait)
            return response
        finally:  # cancel it after Ctrl-C, or else let the server's cache have the result
            with suppress(httpx.HTTPError):
                self._http.send(self._request("DELETE", job, JSON, timeout=CONNECT_SECONDS))

    def store(self, matrix: Matrix, progress: Progress | None = None, *, keep: bool = False) -> str:
        """The id of a symmetric matrix on the server, uploaded only if it is not there yet.

        Its nodes are its rows. Unless it is to be kept, it may leave the cache when unused.
        """
        sent: Any = matrix.astype(np.int8) if (matrix.data == 1).all() else matrix
        with tempfile.SpooledTemporaryFile(CHUNK_BYTES) as file:
            body, digest = cast(BinaryIO, file), hashlib.sha256()
            save_npz(body, sent, compressed=False)
            body.seek(0)
            while chunk := body.read(CHUNK_BYTES):
                digest.update(chunk)
            known = self.send("GET", "graphs", params={"sha256": digest.hexdigest()}).json()
            for graph in known:
                if graph["kept"] or not keep:
                    with suppress(errors.NotFoundError):  # a look marks it as in use
                        return str(self.send("GET", f"graphs/{graph['id']}").json()["id"])
            query = {"keep": keep, "wait": WAIT_SECONDS, "name": "a client's matrix"}
            answer = self.send("POST", "graphs", body=body, progress=progress, params=query)
        return str(answer.json()["id"])

    def _follow(self, job: str, progress: Progress) -> None:
        """Pass a job's progress on, until it ends or the line breaks."""
        request = self._request("GET", f"{job}/events", "text/event-stream")
        phase, share = "", 0.0
        with (
            suppress(httpx.TransportError),
            closing(self._http.send(request, stream=True)) as response,
        ):
            for line in response.iter_lines():
                if line.startswith("data:"):
                    state = json.loads(line.removeprefix("data:"))
                    if state["phase"] != phase:
                        phase, share = state["phase"], 0.0
                        progress.begin(phase, 1)
                    progress.advance(state["progress"] - share)
                    share = state["progress"]

    def _retrying(
        self,
        method: str,
        route: str,
        accept: str,
        body: BinaryIO | None,
        progress: Progress,
        request: dict[str, Any],
    ) -> httpx.Response:
        pause, waited = FIRST_PAUSE, 0.0
        while True:
            content = _upload(body, progress) if body else {}
            try:
                response = self._http.send(
                    self._request(method, route, accept, **request, **content)
                )
                if not _is_passing(response):
                    self._has_answered = True
                    return self._checked(response, accept)
                failure, patience = self._error(response), self._retry_seconds
                with suppress(ValueError):
                    pause = max(pause, float(response.headers.get("Retry-After", 0)))
            except (httpx.TransportError, httpx.InvalidURL) as error:
                failure = errors.ServerError(
                    f"No answer from {self._url}: {error}. Is `sme serve` running there?"
                )
                patience = self._retry_seconds if self._has_answered else FIRST_CONTACT_SECONDS
            if (waited := waited + pause) > min(patience, self._retry_seconds):
                raise failure
            progress.begin("waiting for the server", 1)
            time.sleep(pause * random.uniform(1, 1.25))  # so that refused clients drift apart
            pause = min(2 * pause, LONGEST_PAUSE)

    def _request(self, method: str, route: str, accept: str, **request: Any) -> httpx.Request:
        headers = {**self._headers, "Accept": accept, **request.pop("headers", {})}
        url = f"{self._url}/v1/{route}"
        return self._http.build_request(method, url, headers=headers, **request)

    def _checked(self, response: httpx.Response, accept: str) -> httpx.Response:
        expected = JSON if response.status_code == HTTPStatus.ACCEPTED else accept
        is_empty = response.status_code == HTTPStatus.NO_CONTENT
        if is_empty or (response.is_success and _media_type(response) == expected):
            return response
        raise self._error(response)

    def _error(self, response: httpx.Response) -> errors.SmeError:
        if _media_type(response) == errors.PROBLEM_MEDIA_TYPE:
            problem = response.json()
            return errors.from_problem_type(problem.get("type"))(problem.get("detail"))
        return errors.ServerError(
            f"{self._url} answered {response.status_code} {response.reason_phrase}, "
            "and not as an sme server would. Check the address."
        )


def _media_type(response: httpx.Response) -> str:
    return str(response.headers.get("Content-Type", "")).partition(";")[0]


def _is_passing(response: httpx.Response) -> bool:
    """A full queue, or a proxy whose server is restarting."""
    is_own = _media_type(response) == errors.PROBLEM_MEDIA_TYPE
    is_down = response.status_code in _FROM_A_PROXY and not is_own
    return is_down or response.status_code == HTTPStatus.TOO_MANY_REQUESTS


def _upload(body: BinaryIO, progress: Progress) -> dict[str, Any]:
    def chunks() -> Any:
        progress.begin("uploading", size)
        while chunk := body.read(CHUNK_BYTES):
            yield chunk
            progress.advance(len(chunk))

    size = body.seek(0, 2)
    body.seek(0)
    return {"content": chunks(), "headers": {"Content-Length": str(size)}}
