"""The list of commands. Only the one that is asked for is imported."""

import importlib
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from typing import Annotated

import typer

from sme.measures import registry

# Each of these is the function of its name in the module of its name. The rest are measures.
OWN = "features", "devices", "energy", "serve"


def application(asked: str | None) -> typer.Typer:
    """The program with one command, or with all if `asked` names none."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_overview)
    for name in _names(asked or ""):
        command = _command(name)
        app.command(name, short_help=(command.__doc__ or "").partition("\n")[0])(command)
    return app


def _names(asked: str) -> list[str]:
    with suppress(KeyError):
        return [asked if asked in OWN else registry.find(asked).route]
    return list(dict.fromkeys([*(each.route for each in registry.every()), *OWN]))


def _command(name: str) -> Callable[..., None]:
    if name in OWN:
        own: Callable[..., None] = getattr(importlib.import_module(f"sme.cli.{name}"), name)
        return own
    from sme.cli.measures import command

    return command(registry.find(name))


def _show_version(asked: bool) -> None:
    if asked:
        print(version("sme-graph"))
        raise typer.Exit


def _overview(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Centralities and spectra of large graphs, to a stated accuracy."""
