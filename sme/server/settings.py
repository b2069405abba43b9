"""How a server is set up. Each field is a flag of `sme serve` and a variable SME_NAME."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from sme.core.options import Options

GIBIBYTE = 1 << 30
MAX_AMOUNT = 1e9  # of any unit: as good as no limit, and still finite


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    host: Annotated[str, Field(description="Any address but loopback needs a token.")] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535, description="0 takes a free one.")] = 8000
    data_dir: Annotated[
        Path | None,
        Field(
            description="Where graphs, results and jobs are kept. By default in the user's data."
        ),
    ] = None
    token: Annotated[str | None, Field(description="The bearer token that requests must send.")] = (
        None
    )
    workers: Annotated[
        int,
        Field(ge=1, le=64, description="Long jobs at once. One more process serves small ones."),
    ] = 2
    queue: Annotated[
        int, Field(ge=1, description="So many large jobs may wait, and so many small ones.")
    ] = 64
    time_limit: Annotated[
        float, Field(gt=0, le=MAX_AMOUNT, description="The seconds that a job may run.")
    ] = 86_400
    max_upload: Annotated[
        float, Field(gt=0, le=MAX_AMOUNT, description="The GiB that a request's body may have.")
    ] = 8  # an edge list of half a billion lines
    upload_timeout: Annotated[
        float, Field(gt=0, le=MAX_AMOUNT, description="The seconds that a body may stall.")
    ] = 60
    quota: Annotated[
        float, Field(gt=0, le=MAX_AMOUNT, description="The GiB that stored graphs may take.")
    ] = 100
    cache: Annotated[
        float,
        Field(ge=0, le=MAX_AMOUNT, description="The GiB for results and graphs sent in passing."),
    ] = 4
    graph_memory: Annotated[
        float,
        Field(ge=0, le=MAX_AMOUNT, description="The GiB of graphs that each process keeps loaded."),
    ] = 1
    keep_days: Annotated[
        float,
        Field(gt=0, le=MAX_AMOUNT, description="How long a finished job and its result are kept."),
    ] = 7
    scheduler: Annotated[
        str | None, Field(description="The address of a Dask scheduler whose workers run the jobs.")
    ] = None
