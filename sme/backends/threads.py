"""Keep BLAS on one thread during a run.

Its idle threads spin and take the cores from a CPU device, and its sums would round
differently on machines with different numbers of cores.
"""

import functools
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController

_controller = functools.cache(ThreadpoolController)  # finding the libraries takes milliseconds
_lock = threading.Lock()
_limit = ExitStack()
_runs = 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """The limit is global to the process, so the first run sets it and the last one lifts it."""
    global _runs
    with _lock:
        if not _runs:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _runs += 1
    try:
        yield
    finally:
        with _lock:
            _runs -= 1
            if not _runs:
                _limit.close()
