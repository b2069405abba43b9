"""The list of commands. Only the one that is asked for is imported."""

import importlib
from importlib.metadata import version
from typing import Annotated

import typer

# Each command is the function of its name in a module of this package.
MODULES = {
    "centrality": "centrality",
    "spectrogram": "spectra",
    "compare": "spectra",
    "heat-trace": "spectra",
    "estrada-index": "centrality",
    "features": "features",
    "devices": "devices",
    "energy": "energy",
    "serve": "serve",
}


def application(asked: str | None) -> typer.Typer:
    """The program with one command, or with all if `asked` names none."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_overview)
    for name, module in MODULES.items():
        if name == asked or asked not in MODULES:
            home = importlib.import_module(f"sme.cli.{module}")
            app.command(name)(getattr(home, name.replace("-", "_")))
    return app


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
