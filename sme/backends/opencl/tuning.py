"""Time a GPU's block widths and work-group sizes once, and remember the best."""

import itertools
import json
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from sme import kernels
from sme.backends.opencl.device import Device
from sme.backends.opencl.layout import Layout
from sme.backends.opencl.programs import cache_file
from sme.backends.probes import Probes
from sme.backends.protocol import Backend
from sme.core.arrays import Matrix

WIDTHS = 128, 64, 32
WORK_GROUPS = 64, 128, 256
MIN_ENTRIES = 1_000_000  # a smaller matrix could not win the seconds of tuning back
TRIAL_ROWS = 1 << 19  # a block of so many rows outgrows any GPU's cache
TRIAL_DEGREE = 16
TRIAL_TERMS = np.tile([1 / TRIAL_DEGREE, 0, -1, 1], (12, 1))

_lock = threading.Lock()


def tuned_layout(device: Device, matrix: Matrix, backend: Callable[[Layout], Backend]) -> Layout:
    """The layout for this matrix. `backend` opens the device with a layout on trial.

    The width changes how sums round. So a choice that cannot be stored is not made: one seed
    must give one result.
    """
    if device.layout.whole_rows or device.is_emulated or matrix.nnz < MIN_ENTRIES:
        return device.layout
    path = cache_file("tuning-{}.json", device.handle, kernels.source(kernels.FUSED))
    with _lock, suppress(OSError):
        if (choice := _recall(path)) is None:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                choice, draft = _fastest(device.layout, backend), Path(scratch, path.name)
                draft.write_text(json.dumps({"width": choice[0], "work_group": choice[1]}))
                draft.replace(path)
        return _with(device.layout, *choice)
    return device.layout


def _recall(path: Path) -> tuple[int, int] | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        record = json.loads(path.read_bytes())
        if record["width"] in WIDTHS and record["work_group"] in WORK_GROUPS:
            return int(record["width"]), int(record["work_group"])
    return None


def _with(layout: Layout, width: int, work_group: int) -> Layout:
    widths = tuple(narrower for narrower in layout.widths if narrower <= width)
    return replace(layout, widths=widths, work_group=work_group)


def _fastest(layout: Layout, backend: Callable[[Layout], Backend]) -> tuple[int, int]:
    matrix = _trial_matrix()

    def seconds_per_column(choice: tuple[int, int]) -> float:
        operator = backend(_with(layout, *choice)).load(matrix, np.float32)
        probes = Probes(0, np.arange(operator.size), range(operator.block_width))
        operator.apply(TRIAL_TERMS[:2], probes)  # builds the kernels
        start = time.perf_counter()
        operator.apply(TRIAL_TERMS, probes)
        return (time.perf_counter() - start) / probes.num_columns

    return min(itertools.product(WIDTHS, WORK_GROUPS), key=seconds_per_column)


def _trial_matrix() -> Matrix:
    """Rows of uneven length, and some columns far more popular than others, as in a network."""
    rng = np.random.default_rng(0)
    rows, columns = (TRIAL_ROWS * rng.random((2, TRIAL_DEGREE * TRIAL_ROWS)) ** 2).astype(np.int32)
    starts = np.searchsorted(np.sort(rows), np.arange(TRIAL_ROWS + 1))
    return csr_array((np.ones(len(columns)), columns, starts), shape=(TRIAL_ROWS, TRIAL_ROWS))
