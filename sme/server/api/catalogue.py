"""The registry of measures, described for programs that build their forms from it."""

from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from sme.core.options import Option, Trait, declared
from sme.graphs import GraphOptions
from sme.measures import registry
from sme.measures.shared.declaration import Arcs
from sme.measures.shared.options import RunOptions
from sme.results.result import Shape
from sme.server.work import keys

router = APIRouter(prefix="/v1")

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "text"}


class OptionFacts(BaseModel):
    name: str
    description: str
    default: Any
    required: bool
    type: str = Field(description=f"Of one value: {', '.join(_TYPES.values())}.")
    choices: list[str] = Field(description="The words that it takes, beside any numbers.")
    list: bool = Field(description="Whether it takes several values, between commas.")
    group: Literal["measure", "run", "graph", "file"] = Field(
        description='Those of "file" are spent when a graph is stored.'
    )


class MeasureFacts(BaseModel):
    name: str = Field(description="POST /v1/{name} computes it.")
    title: str
    summary: str
    shape: Shape
    arcs: Arcs = Field(description="Whether it takes one-way arcs.")
    signed: bool = Field(description="Whether it takes negative weights.")
    options: list[OptionFacts]


@router.get("/measures")
def list_measures() -> list[MeasureFacts]:
    """What this server computes."""
    return [
        MeasureFacts(
            name=each.route,
            title=each.title,
            summary=each.summary,
            shape=each.result.shape_name,
            arcs=each.arcs,
            signed=each.signed,
            options=list(map(_facts, declared(each.options))),
        )
        for each in registry.every()
    ]


def _facts(option: Option) -> OptionFacts:
    group: Any = "measure"
    if option in declared(GraphOptions):
        group = "file" if option.name in keys.FOR_FILES else "graph"
    elif option in declared(RunOptions):
        group = "run"
    return OptionFacts(
        name=option.name,
        description=option.description,
        default=option.default,
        required=Trait.REQUIRED in option.traits,
        type=_TYPES[option.plain_type],
        choices=option.choices,
        list=option.takes_list,
        group=group,
    )
