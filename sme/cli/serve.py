"""The command that starts the server."""

from typing import Annotated

import typer


def serve(
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    token: Annotated[
        str | None,
        typer.Option(envvar="SME_TOKEN", help="The bearer token that requests must send."),
    ] = None,
) -> None:
    """Serve the HTTP API."""
    from sme import server

    server.serve(host, port, token)
