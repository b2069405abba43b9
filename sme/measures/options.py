"""The options that every computation shares: how it reads, where it runs and how it reports."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from sme.backends import Backend, open_backend
from sme.backends.session import Session
from sme.backends.threads import serial_blas
from sme.core.arrays import Precision
from sme.core.progress import Callback, Progress, reporting
from sme.errors import InputError
from sme.graphs import GraphOptions

MIN_RTOL = 1e-8  # float64 rounds a long series by 1e-11, and an audit needs room above that
_PRECISIONS: dict[str, Precision | None] = {
    "auto": None,
    "float32": np.float32,
    "float64": np.float64,
}


@dataclass(frozen=True, kw_only=True)
class RunOptions(GraphOptions):
    seed: Annotated[int, Field(ge=0, lt=2**64, description="Selects the random probes.")] = 0
    device: Annotated[
        str | None,
        Field(
            description='"cpu", "gpu", "fpga", "scipy" or a listed name. '
            "By default the first that works."
        ),
    ] = None
    precision: Annotated[
        Literal["auto", "float32", "float64"],
        Field(description='The device\'s arithmetic. "auto" takes float32 wherever it is enough.'),
    ] = "auto"
    memory: Annotated[
        float | None,
        Field(
            gt=0, le=2**40, description="The MiB that blocks of vectors may take. By default 1,024."
        ),
    ] = None
    progress: bool | Callback | None = None
    cluster: Any = None  # a distributed.Client, whose workers then share the probes

    @contextmanager
    def session(self) -> Iterator[Session]:
        """Open the device for one computation."""
        with reporting(self.progress) as progress, serial_blas():
            yield Session(self._backend(progress), progress, self.seed, _PRECISIONS[self.precision])

    def _backend(self, progress: Progress) -> Backend:
        if self.cluster is None:
            return open_backend(self.device, self.memory, progress, self.precision == "float64")
        try:
            from sme.backends.cluster import ClusterBackend
        except ImportError as error:
            raise InputError('cluster= needs Dask. Install sme\'s extra "dask".') from error
        local = open_backend(None, self.memory, progress)
        return ClusterBackend(self.cluster, local, self.device, self.memory)
