"""The command that starts the server."""

import inspect
from typing import Annotated, Any

import typer

from sme.core.options import Option, declared
from sme.server.settings import Settings


def serve(**given: Any) -> None:
    """Serve the HTTP API and the web page."""
    from sme.server import app

    app.serve(Settings(**given))


def _flag(option: Option) -> inspect.Parameter:
    flag = typer.Option(help=option.description, envvar=f"SME_{option.name.upper()}")
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=option.default,
        annotation=Annotated[option.kind, flag],
    )


vars(serve)["__signature__"] = inspect.Signature(list(map(_flag, declared(Settings))))
