"""Turn declared options into flags."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any, get_args

import typer

from sme.core.options import Option, declared
from sme.errors import as_keyword

_flagged: set[str] = set()


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's parameter `options` with a flag for each field of its class."""
    signature = inspect.signature(command)
    kind = signature.parameters["options"].annotation
    own = [parameter for name, parameter in signature.parameters.items() if name != "options"]
    _flagged.update(option.name for option in declared(kind))

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def run(**given: Any) -> None:
        chosen = {option.name: given.pop(option.name) for option in declared(kind)}
        command(options=kind(**chosen), **given)

    vars(run)["__signature__"] = signature.replace(parameters=[*own, *map(_flag, declared(kind))])
    return run


def as_flag(name: str, value: Any) -> str:
    """An option as it is typed here, for `errors.spell`."""
    if value is False:
        return _spelling(f"no_{name}")
    if value is True or value is ...:
        return _spelling(name)
    return as_keyword(_spelling(name), value).replace("=", " ", 1)


def respell(message: str) -> str:
    """Write the options that a message names, such as `undirected=True`, as flags."""

    def as_flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        if name is None:
            return match[0]
        if value == "False":
            return _spelling(f"no_{name}")
        return _spelling(name) + ("" if value in ("True", "") else f" {value}")

    # The user's own words stand in quotes, or name the file at the start of the message.
    own_words = r"""(?<!\w)'[^']*'|"[^"]*"|^\S+(?=:|, line|, edge)"""
    option = rf"""(?<!\S)({"|".join(_flagged)})=(True|False|"[^"]*"|[^\s,.]?)"""
    return re.sub(f"{own_words}|{option}", as_flag, message)


def _flag(option: Option) -> inspect.Parameter:
    """Values other than plain ones arrive as text, which the option's own check converts."""
    plain = {option.kind, *get_args(option.kind)} & {bool, int, float}
    kind = plain.pop() if len(plain) == 1 and not option.takes_list else str
    choices = f" One of: {', '.join(option.choices)}." if option.choices else ""
    spelling = _spelling(option.name)
    if kind is bool and option.default is not False:
        spelling += f"/{_spelling(f'no_{option.name}')}"
    flag = typer.Option(spelling, help=f"{option.rules.description}{choices}")
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=option.default,
        annotation=Annotated[kind, flag],
    )


def _spelling(name: str) -> str:
    return "--" + name.replace("_", "-")
