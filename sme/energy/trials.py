"""Time a job on one device. Each trial runs in a process of its own.

A driver fixes its number of threads when it loads, and an FPGA board serves one process.
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from sme.backends import DeviceInfo
from sme.core.arrays import FloatArray
from sme.energy.traces import Span
from sme.errors import DeviceError, SmeError
from sme.estimators.audit import QUANTILE
from sme.graphs import Graph
from sme.measures import registry
from sme.measures.diagonal import diagonal
from sme.measures.shared.walk_scores import CentralityOptions

Method: TypeAlias = Literal["default", "published"]
Answer = TypeVar("Answer")

POCL_THREADS = "POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"  # before version 4, and since


@dataclass(frozen=True)
class Trial:
    device: DeviceInfo
    threads: int | None  # on a CPU
    method: Method


class Repeat(NamedTuple):
    """Several jobs in a row, where one alone is too short for the sensors."""

    span: Span
    jobs: int
    cpu_seconds: float


class Outcome(NamedTuple):
    repeats: list[Repeat]
    first: Span  # from the start of the process to the first result
    error: float
    log_values: FloatArray | None


@dataclass(frozen=True)
class Job:
    graph: Graph
    options: CentralityOptions
    repeats: int
    min_seconds: float
    reference: FloatArray | None = None  # the default method's log values, to judge the other by

    def measure(self, method: Method, launched: float) -> Outcome:
        solve = self._default if method == "default" else self._published
        error, log_values = solve()
        first = Span(launched, time.time())
        return Outcome([self._repeat(solve) for _ in range(self.repeats)], first, error, log_values)

    def _repeat(self, solve: Callable[[], object]) -> Repeat:
        start, used, jobs = time.time(), time.process_time(), 0
        while not jobs or time.time() - start < self.min_seconds:
            solve()
            jobs += 1
        return Repeat(Span(start, time.time()), jobs, time.process_time() - used)

    def _default(self) -> tuple[float, FloatArray]:
        result = registry.find("centrality").call(self.graph, self.options)
        return result.error, result.log_values

    def _published(self) -> tuple[float, None]:
        options, logs = self.options, self.reference
        assert logs is not None
        beta = cast(float, options.beta)
        shift = logs.max()  # which keeps exp within float64
        found = diagonal(
            self.graph.matrix(options),
            lambda x: np.exp(beta * x - shift),
            method="published",
            weighted=True,
            **{name: getattr(options, name) for name in ("seed", "device", "precision", "memory")},
            progress=False,
        )
        with np.errstate(all="ignore"):
            errors = np.abs(found.values * np.exp(shift - logs) - 1) / -np.expm1(-logs)
        errors = np.nan_to_num(errors[logs > 0], nan=np.inf, posinf=np.inf)
        return float(np.quantile(errors, QUANTILE, method="higher")), None


def in_new_process(call: Callable[[], Answer], seconds: float, one_thread: bool = False) -> Answer:
    """Unlike multiprocessing, this does not import the caller's script again."""
    env = os.environ | dict.fromkeys(POCL_THREADS if one_thread else (), "1")
    command = [sys.executable, "-c", f"import {__name__} as trials; trials.serve()"]
    try:
        done = subprocess.run(
            command,
            input=pickle.dumps((call, one_thread)),
            stdout=subprocess.PIPE,
            env=env,
            timeout=seconds,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise DeviceError(
            f"It was stopped after {seconds:g} s. To wait longer, raise the option time_limit."
        ) from None
    except subprocess.CalledProcessError as error:
        raise DeviceError(f"Its process ended with status {error.returncode}.") from None
    answer: Answer | SmeError = pickle.loads(done.stdout)
    if isinstance(answer, SmeError):
        raise answer
    return answer


def serve() -> None:
    """The other end of `in_new_process`."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # some drivers print
    call, one_thread = pickle.load(sys.stdin.buffer)
    if one_thread and hasattr(os, "sched_setaffinity"):  # other drivers than PoCL follow this
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    try:
        answer = call()
    except SmeError as error:
        answer = error
    with answers:
        pickle.dump(answer, answers)
