"""Let an idle worker load its libraries and build its kernels, before a request has to."""

import io
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from sme.graphs import GraphOptions, read_stream
from sme.measures import registry

EXACT_NODES, SAMPLED_NODES = 40, 3000  # on either side of the switch to random probes
EDGES_PER_NODE = 4
# Between them these load every library and kernel.
WARMED = "centrality", "spectrogram", "heat-trace", "estrada-index", "features"


class WarmUp:
    """Only the first step, which a small request needs, may take cores from a running job."""

    def __init__(self) -> None:
        self._steps = [(name, SAMPLED_NODES) for name in WARMED]
        self._first = "centrality", EXACT_NODES
        self._steps.insert(0, self._first)

    def advance(self, is_calm: Callable[[], bool], is_wanted: Callable[[], bool]) -> None:
        """Take steps until none is left, the worker is wanted, or another one is at work."""

        def give_way(phase: str = "", share: float = 0) -> None:
            if is_wanted() or not (is_calm() or self._steps[0] == self._first):
                raise InterruptedError

        with suppress(InterruptedError):
            while self._steps:
                give_way()
                name, size = self._steps[0]
                ends = np.random.default_rng(0).random((EDGES_PER_NODE * size, 2)) ** 2 * size
                text = "".join(f"{u:.0f} {v:.0f}\n" for u, v in ends)
                try:
                    graph = read_stream(io.BytesIO(text.encode()), "", GraphOptions())
                    registry.find(name).run([graph], registry.find(name).options(progress=give_way))
                except Exception:  # unless it was time to stop, a real job will report the fault
                    give_way()
                del self._steps[0]
