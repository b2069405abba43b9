"""Who may use the server."""

import ipaddress
import secrets
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from urllib.parse import urlsplit

from fastapi import HTTPException, Request


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def guard(token: str | None) -> Callable[[Request], Awaitable[None]]:
    """Ask for the token. Without one, keep other sites' pages from driving a local server."""

    async def check(request: Request) -> None:
        if token:
            given = request.headers.get("Authorization", "").encode("latin-1")  # its own bytes
            if not secrets.compare_digest(given, f"Bearer {token}".encode()):
                detail = 'Send the server\'s token, in the header "Authorization: Bearer TOKEN".'
                raise HTTPException(HTTPStatus.UNAUTHORIZED, detail, {"WWW-Authenticate": "Bearer"})
        elif _from_another_site(request):
            detail = "Without a token, the server answers only as localhost, and not to web pages."
            raise HTTPException(HTTPStatus.FORBIDDEN, detail)

    return check


def _from_another_site(request: Request) -> bool:
    host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
    listening_on, _ = request.scope.get("server") or (None, None)
    try:
        # A site that points its own name at this machine sends that name as the host.
        renamed = is_loopback(listening_on) and not is_loopback(urlsplit(f"//{host}").hostname)
        if request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
            return True  # such as an image, which sends no origin
        return renamed or (origin is not None and urlsplit(origin).netloc != host)
    except ValueError:
        return True
