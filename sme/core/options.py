"""Declare an option once, as a field of a dataclass, and offer it through every interface.

The library and the client take the fields as arguments (`accepts`). The command line and the
server turn the same fields into flags and query parameters (`declared`).
"""

import csv
import dataclasses
import enum
import functools
import inspect
import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import UnionType
from typing import (
    Annotated,
    Any,
    Concatenate,
    Generic,
    Literal,
    NamedTuple,
    ParamSpec,
    TypeVar,
    Union,
    get_args,
    get_origin,
    overload,
)

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from sme.core.operands import read_operand
from sme.errors import InputError, Setting

P = ParamSpec("P")
First = TypeVar("First")
Second = TypeVar("Second")
Third = TypeVar("Third")
Chosen = TypeVar("Chosen")
Result = TypeVar("Result")


class Trait(enum.Enum):
    REQUIRED = "It must be given, though its default is None."
    SWEPT = "A list of values gives a list of results."
    ARRAY = "It may be long, so it may come as a file. The measure checks it."


class Option(NamedTuple):
    """A field declared as `name: Annotated[kind, Field(description=…), *traits] = default`."""

    name: str
    kind: Any
    default: Any
    rules: tuple[FieldInfo, ...]
    traits: frozenset[Trait]

    @property
    def description(self) -> str:
        return self.rules[-1].description or ""

    @property
    def annotated(self) -> Any:
        return Annotated[(self.kind, *self.rules)]

    @property
    def plain_type(self) -> type:
        """What one value is, as a flag or in a form: bool, int, float or str."""
        return next((part for part in (bool, int, float) if part in _parts(self.kind)), str)

    @property
    def is_text(self) -> bool:
        """Whether it arrives as text from a flag or a query, for `check` to convert."""
        is_mixed = bool(self.choices) and self.plain_type is not str
        return self.takes_list or is_mixed or self.kind is Any

    @property
    def as_parameter(self) -> tuple[Any, Any]:
        """The type and the default in a query string."""
        if not self.is_text:
            return self.annotated, self.default
        kind: Any = self.plain_type | str | None
        return Annotated[kind, self.rules[-1]], self.default

    @property
    def choices(self) -> list[str]:
        """The words that a `Literal` option allows."""
        literals = (part for part in _parts(self.kind) if get_origin(part) is Literal)
        return [word for literal in literals for word in get_args(literal)]

    @property
    def takes_list(self) -> bool:
        """As a flag or a query parameter, such an option is text with commas."""
        origins = set(map(get_origin, _parts(self.kind)))
        return bool(origins & {list, tuple}) or Trait.ARRAY in self.traits

    def check(self, value: object) -> Any:
        """Return the value as this option's type."""
        if Trait.ARRAY in self.traits:
            if isinstance(value, Path | io.IOBase):
                return read_operand(value, self.name)
            if isinstance(value, Iterator):  # each graph and each β reads it again
                return list(value)
            return self._split(value) if isinstance(value, str) else value
        given = value.tolist() if hasattr(value, "tolist") else value
        adapter = _adapter(self.annotated)
        if self.takes_list and isinstance(given, str):
            with suppress(ValidationError):
                return adapter.validate_python(given)
            given = self._split(given)
        try:
            return adapter.validate_python(given)
        except ValidationError as error:
            # Of a union's complaints, the one about the type that was meant says most.
            fault = min(
                error.errors(),
                key=lambda x: (x["type"].endswith("_type"), x["type"] == "literal_error"),
            )
            raise self._refusal(value, complaint(fault).replace("Input", "it", 1)) from None

    def as_text(self, value: Any) -> str:
        """The inverse of `check`. A last comma marks a list of one."""
        if not isinstance(value, list | tuple):
            return str(value)
        csv.writer(text := io.StringIO(), lineterminator="").writerow(value)
        return text.getvalue() + "," * (len(value) == 1)

    def _split(self, text: str) -> list[str]:
        try:
            return next(csv.reader([" ".join(text.removesuffix(",").splitlines())]), [])
        except csv.Error as error:
            raise self._refusal(text, str(error)) from None

    def _refusal(self, value: object, reason: str) -> InputError:
        return InputError(Setting(**{self.name: value}), f" is not allowed: {reason}.")


def complaint(fault: Mapping[str, Any]) -> str:
    """pydantic's message, which would spell a bound such as 1e-100 out in full."""
    words = {
        "gt": "greater than",
        "ge": "greater than or equal to",
        "lt": "less than",
        "le": "less than or equal to",
    }
    for relation, bound in fault.get("ctx", {}).items():
        if relation in words:
            shown = f"{bound:g}" if isinstance(bound, float) else bound
            return f"Input should be {words[relation]} {shown}"
    return str(fault["msg"])


def _parts(kind: Any) -> list[Any]:
    """The members of a union, without their constraints."""
    if get_origin(kind) is Annotated:
        return _parts(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return [part for member in get_args(kind) for part in _parts(member)]
    return [kind]


@functools.cache
def _adapter(annotated: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotated)


def declared(options: Callable[..., Any]) -> list[Option]:
    """List the fields that every interface offers, in the order of the signature.

    A field without a `Field` annotation, such as a callback, exists in Python alone.
    """
    return _declared(options)


@functools.cache
def _declared(options: Callable[..., Any]) -> list[Option]:
    found = []
    for name, parameter in inspect.signature(options).parameters.items():
        kind, *marks = get_args(parameter.annotation) or [None]
        if rules := tuple(mark for mark in marks if isinstance(mark, FieldInfo)):
            traits = frozenset(mark for mark in marks if isinstance(mark, Trait))
            found.append(Option(name, kind, parameter.default, rules, traits))
    return found


@dataclasses.dataclass(frozen=True)
class Options:
    """The base of option classes: an instance holds checked values only."""

    def __post_init__(self) -> None:
        for option in declared(type(self)):
            if (value := getattr(self, option.name)) is not option.default:
                object.__setattr__(self, option.name, option.check(value))


class accepts(Generic[P, Chosen]):
    """Let callers pass the fields of a function's last parameter as arguments of their own."""

    def __init__(self, options: Callable[P, Chosen]) -> None:
        self._options: Callable[..., Chosen] = options

    @overload
    def __call__(
        self, function: Callable[[First, Chosen], Result]
    ) -> Callable[Concatenate[First, P], Result]: ...

    @overload
    def __call__(
        self, function: Callable[[First, Second, Chosen], Result]
    ) -> Callable[Concatenate[First, Second, P], Result]: ...

    @overload
    def __call__(
        self, function: Callable[[First, Second, Third, Chosen], Result]
    ) -> Callable[Concatenate[First, Second, Third, P], Result]: ...

    def __call__(self, function: Callable[..., Result]) -> Callable[..., Result]:
        own = inspect.signature(function)
        *leading, _ = own.parameters.values()
        fields = inspect.signature(self._options).parameters.values()
        plain = {option.name: option.kind for option in declared(self._options)}
        shown = [
            field.replace(annotation=plain.get(field.name, field.annotation)) for field in fields
        ]
        signature = own.replace(parameters=[*leading, *shown])

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Result:
            given = signature.bind(*args, **kwargs).arguments
            subjects = [given.pop(parameter.name) for parameter in leading]
            return function(*subjects, self._options(**given))

        vars(call)["__signature__"] = signature
        return call
