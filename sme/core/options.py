"""Declare an option once, as a field of a dataclass, and offer it through every interface.

The library and the client take the fields as arguments (`accepts`). The command line and the
server turn the same fields into flags and query parameters (`declared`).
"""

import csv
import dataclasses
import functools
import inspect
import reprlib
from collections.abc import Callable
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

from sme.errors import InputError

P = ParamSpec("P")
First = TypeVar("First")
Second = TypeVar("Second")
Third = TypeVar("Third")
Chosen = TypeVar("Chosen")
Result = TypeVar("Result")


class Option(NamedTuple):
    """A field declared as `name: Annotated[kind, Field(description=…)] = default`."""

    name: str
    kind: Any
    default: Any
    rules: FieldInfo

    @property
    def annotated(self) -> Any:
        return Annotated[self.kind, self.rules]

    @property
    def as_parameter(self) -> Any:
        """The type in a query string."""
        return Annotated[str | None, self.rules] if self.takes_list else self.annotated

    @property
    def choices(self) -> list[str]:
        """The words that a `Literal` option allows."""
        literals = (part for part in _parts(self.kind) if get_origin(part) is Literal)
        return [word for literal in literals for word in get_args(literal)]

    @property
    def takes_list(self) -> bool:
        """As a flag or a query parameter, such an option is text with commas."""
        return any(get_origin(part) is list for part in _parts(self.kind))

    def check(self, value: object) -> Any:
        """Return the value as this option's type."""
        given = value.tolist() if hasattr(value, "tolist") else value
        if self.takes_list and isinstance(given, str):
            try:
                items = next(csv.reader([" ".join(given.splitlines())]), [])
            except csv.Error as error:
                raise self._refusal(value, str(error)) from None
            is_single = len(items) == 1 and {int, float} & set(_parts(self.kind))
            given = items[0] if is_single else items
        try:
            return _adapter(self.annotated).validate_python(given)
        except ValidationError as error:
            # Of a union's complaints, the one about the type that was meant says most.
            faults = sorted(error.errors(), key=lambda fault: fault["type"].endswith("_type"))
            raise self._refusal(value, faults[0]["msg"].replace("Input", "it", 1)) from None

    def _refusal(self, value: object, reason: str) -> InputError:
        return InputError(f"{self.name}={reprlib.repr(value)} is not allowed: {reason}.")

    def as_text(self, value: Any) -> str:
        """The inverse of `check`, for numbers and words."""
        return ",".join(map(str, value)) if isinstance(value, list) else str(value)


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
        match get_args(parameter.annotation):
            case (kind, FieldInfo() as rules):
                found.append(Option(name, kind, parameter.default, rules))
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
