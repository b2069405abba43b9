"""The errors that sme raises on purpose. Each message names the cause and the way out.

A message is given in parts, of which those that name options are data. So the command can spell
them as flags, and the web page can offer them as buttons.

>>> error = InputError("The graph has arcs. Pass ", Fix(undirected=True), ".")
>>> print(error)
The graph has arcs. Pass undirected=True.
>>> error.fixes[0].options
{'undirected': True}
"""

import reprlib
from collections.abc import Callable, Iterable, Mapping
from http import HTTPStatus
from typing import Any, TypeAlias

PROBLEM_MEDIA_TYPE = "application/problem+json"  # RFC 9457
MAX_QUOTED = 200  # letters of a value in a message

Spelling: TypeAlias = Callable[[str, Any], str]


def as_keyword(name: str, value: Any) -> str:
    if isinstance(value, str):
        shown = value if value.isprintable() else repr(value)[1:-1]
        return f'{name}="{shown[:MAX_QUOTED]}{"…" * (len(shown) > MAX_QUOTED)}"'
    if isinstance(value, float):
        return f"{name}={value:g}"
    return f"{name}={'' if value is ... else reprlib.repr(value)}"


class Setting:
    """Options that a message names. The value `...` stands for any."""

    def __init__(self, /, **named: Any) -> None:
        self.named = named

    def spell(self, spelling: Spelling = as_keyword) -> str:
        return " and ".join(spelling(name, value) for name, value in self.named.items())

    def __str__(self) -> str:
        return self.spell()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"


class Fix(Setting):
    """A way out: call again with these options."""

    @property
    def options(self) -> dict[str, Any]:
        """The values to pass. None leaves an option out."""
        return {name: value for name, value in self.named.items() if value is not ...}

    @property
    def ask(self) -> list[str]:
        """The options whose values the user must choose."""
        return [name for name in self.named if name not in self.options]

    def to_dict(self) -> dict[str, Any]:
        return {"options": self.options, "ask": self.ask}

    @staticmethod
    def from_dict(fix: Mapping[str, Any]) -> "Fix":
        return Fix(**fix["options"], **dict.fromkeys(fix["ask"], ...))


class LeaveOut(Fix):
    """A way out: call again without these options."""

    @property
    def options(self) -> dict[str, Any]:
        return dict.fromkeys(self.named)


Part: TypeAlias = str | Setting


def spell(parts: Iterable[Part], spelling: Spelling = as_keyword) -> str:
    return "".join(part.spell(spelling) if isinstance(part, Setting) else part for part in parts)


class SmeError(Exception):
    """The base of every error below.

    Attributes:
        parts: The message, as text and the options that it names.
        fixes: The ways out: those among the parts, and any that the message puts in other words.
        status: The server's answer to this error.
    """

    status = HTTPStatus.INTERNAL_SERVER_ERROR

    def __init__(self, *parts: Part, fixes: Iterable[Fix] = ()) -> None:
        super().__init__(spell(parts))
        self.parts = parts
        self.fixes = [*(part for part in parts if isinstance(part, Fix)), *fixes]

    @classmethod
    def problem_type(cls) -> str:
        return f"urn:sme:{cls.__name__}"

    def to_problem(self) -> dict[str, Any]:
        """The members of a problem document from which `from_problem` makes this error again."""
        fixes = [fix.to_dict() for fix in self.fixes]
        return {"type": self.problem_type(), "detail": str(self), "fixes": fixes}


class InputError(SmeError, ValueError):
    """The graph, the matrix or an option is wrong."""

    status = HTTPStatus.BAD_REQUEST


class LimitError(InputError):
    """The input is well formed, but past a stated limit."""

    status = HTTPStatus.UNPROCESSABLE_ENTITY


class ToleranceError(LimitError):
    """The requested accuracy cannot be reached within the work limit."""


class DeviceError(SmeError, RuntimeError):
    """A device cannot run the job."""

    status = HTTPStatus.SERVICE_UNAVAILABLE


class NotFoundError(InputError):
    """The server has no such graph, job or result."""

    status = HTTPStatus.NOT_FOUND


class ServerError(SmeError, RuntimeError):
    """The client's server cannot be reached, refuses it, or fails."""


class BusyError(ServerError):
    """The server's queue is full."""

    status = HTTPStatus.TOO_MANY_REQUESTS


class CancelledError(ServerError):
    """Somebody cancelled the job."""

    status = HTTPStatus.CONFLICT


class StorageError(ServerError):
    """The server's quota is used up, or its disk takes no more."""

    status = HTTPStatus.INSUFFICIENT_STORAGE


def from_problem(problem: Mapping[str, Any]) -> SmeError:
    """The error that a server's problem document stands for."""
    kinds = [SmeError]
    for kind in kinds:
        kinds += kind.__subclasses__()
    kind = next((each for each in kinds if each.problem_type() == problem.get("type")), ServerError)
    return kind(str(problem.get("detail")), fixes=map(Fix.from_dict, problem.get("fixes", ())))
