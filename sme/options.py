"""Declare an option once, as a field of a dataclass, and offer it through every interface.

The library and the client take the fields as arguments (`accepts`). The command line and the
server turn the same fields into flags and query parameters (`declared`).
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Concatenate, NamedTuple, ParamSpec, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from sme.errors import InputError

P = ParamSpec("P")
Subject = TypeVar("Subject")
Chosen = TypeVar("Chosen")
Result = TypeVar("Result")


class Option(NamedTuple):
    """A field declared as `name: Annotated[kind, Field(description=…)] = default`."""

    name: str
    kind: Any
    default: Any
    rules: FieldInfo

    def check(self, value: object) -> Any:
        """Return the value as this option's type."""
        try:
            return _adapter(self.kind, self.rules).validate_python(value)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].replace("Input", "it", 1)
            raise InputError(f"{self.name}={value!r} is not allowed: {reason}.") from None


@functools.cache
def _adapter(kind: Any, rules: FieldInfo) -> TypeAdapter[Any]:
    return TypeAdapter(Annotated[kind, rules])


def declared(options: type[Any]) -> Iterator[Option]:
    """List the fields that every interface offers, in the order of the signature.

    A field without a `Field` annotation, such as a callback, exists in Python alone.
    """
    for name, parameter in inspect.signature(options).parameters.items():
        match get_args(parameter.annotation):
            case (kind, FieldInfo() as rules):
                yield Option(name, kind, parameter.default, rules)


@dataclasses.dataclass(frozen=True)
class Options:
    """The base of option classes: an instance holds checked values only."""

    def __post_init__(self) -> None:
        for option in declared(type(self)):
            if (value := getattr(self, option.name)) is not option.default:
                object.__setattr__(self, option.name, option.check(value))
