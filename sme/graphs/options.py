"""The options that say how an input becomes a matrix."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field

from sme.core.options import Options
from sme.errors import InputError, LeaveOut

Format = Literal[
    "edgelist",
    "matrix",
    "adjlist",
    "sif",
    "mtx",
    "metis",
    "graphml",
    "gml",
    "gexf",
    "pajek",
    "json",
    "npy",
    "npz",
    "mat",
    "parquet",
    "workbook",
]
Duplicates = Literal["sum", "max"]


@dataclass(frozen=True, kw_only=True)
class GraphOptions(Options):
    """How to read a graph. An option that does not apply to an input is ignored."""

    weighted: Annotated[
        bool | None,
        Field(description="Use the edge weights. A matrix of other entries than 0 and 1 must say."),
    ] = None
    directed: Annotated[
        bool, Field(description="Take an edge list that is not marked as directed as arcs.")
    ] = False
    undirected: Annotated[
        bool, Field(description="Accept directed input, and treat each arc as an edge.")
    ] = False
    duplicates: Annotated[
        Duplicates | None,
        Field(description="How to merge repeats of an edge whose weights differ."),
    ] = None
    format: Annotated[
        Format | None, Field(description="The file's format, if its content does not show it.")
    ] = None
    source: Annotated[str | None, Field(description="The column of each edge's first node.")] = None
    target: Annotated[str | None, Field(description="The column of its second node.")] = None
    weight: Annotated[
        str | None,
        Field(description="The column or edge attribute that holds the weights. Implies weighted."),
    ] = None
    header: Annotated[
        bool | None,
        Field(description="Whether an edge list's first row is a header, if that does not show."),
    ] = None
    comments: Annotated[
        bool | None,
        Field(
            description="Whether lines that start with # or % are comments, if that does not show."
        ),
    ] = None
    bipartite: Annotated[
        bool, Field(description="Keep the nodes of the two columns, or of rows and columns, apart.")
    ] = False
    label: Annotated[
        str | None, Field(description='The node attribute that names the nodes, or "id".')
    ] = None
    variable: Annotated[
        str | None, Field(description="The adjacency matrix in a MATLAB or .npz file of several.")
    ] = None
    sheet: Annotated[str | None, Field(description="The sheet of a workbook of several.")] = None
    encoding: Annotated[str, Field(description="The encoding of a text file.")] = "utf-8"
    # A path, an open binary file or a data frame. In Python only: a request must name no path.
    node_table: Any = field(default=None, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.directed and self.undirected:
            raise InputError(
                "A graph is directed or not. Leave out ",
                *(LeaveOut(directed=True), " or ", LeaveOut(undirected=True), "."),
            )
        if self.weight is not None and self.weighted is None:  # naming them asks for them
            object.__setattr__(self, "weighted", True)
