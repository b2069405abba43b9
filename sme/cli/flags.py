"""Turn declared options into flags."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from sme.cli.files import check_not_input
from sme.core.options import Option, Trait, declared
from sme.errors import as_keyword

File = Annotated[str, typer.Argument(metavar="FILE", help="A graph file, or - for standard input.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, as the server does.")]
Plot = Annotated[Path | None, typer.Option(help="Draw the result to a .png, .svg or .pdf file.")]
_NODE_TABLE = "A table of nodes: its Label names them, and rankings carry its other columns."


def output_format(output: Path | None, as_json: bool) -> str | None:
    return output.suffix.lower() if output else ".json" if as_json else None


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's parameter `options` with a flag for each field of its class."""
    signature = inspect.signature(command)
    kind = signature.parameters["options"].annotation
    own = [parameter for name, parameter in signature.parameters.items() if name != "options"]
    long = [option.name for option in declared(kind) if Trait.ARRAY in option.traits]

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def run(node_table: Path | None, **given: Any) -> None:
        chosen = {option.name: given.pop(option.name) for option in declared(kind)}
        paths = {name: given.pop(f"{name}_file") for name in long} | {"node_table": node_table}
        paths = {name: path for name, path in paths.items() if path}
        if output := given.get("output"):
            check_not_input(output, map(str, paths.values()))
        command(options=kind(**chosen | paths), **given)

    files = [
        _file_flag(
            f"{name}_file", f"{_spelling(name)} from an .npy file, or a CSV without a header."
        )
        for name in long
    ]
    flags = [*map(_flag, declared(kind)), *files, _file_flag("node_table", _NODE_TABLE)]
    vars(run)["__signature__"] = signature.replace(parameters=[*own, *flags])
    return run


def as_flag(name: str, value: Any) -> str:
    """An option as it is typed here, for `errors.spell`."""
    if value is False:
        return _spelling(f"no_{name}")
    if value is True or value is ...:
        return _spelling(name)
    return as_keyword(_spelling(name), value).replace("=", " ", 1)


def _flag(option: Option) -> inspect.Parameter:
    """Values other than plain ones arrive as text, which the option's own check converts."""
    kind = str if option.is_text else option.plain_type
    are_words = option.choices and option.plain_type is str
    choices = f" One of: {', '.join(option.choices)}." if are_words else ""
    spelling = _spelling(option.name)
    if kind is bool and option.default is not False:
        spelling += f"/{_spelling(f'no_{option.name}')}"
    flag = typer.Option(spelling, help=f"{option.description}{choices}")
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=option.default,
        annotation=Annotated[kind, flag],
    )


def _file_flag(name: str, description: str) -> inspect.Parameter:
    flag = Annotated[Path | None, typer.Option(_spelling(name), help=description)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)


def _spelling(name: str) -> str:
    return "--" + name.replace("_", "-")
