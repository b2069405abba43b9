"""An FPGA, which holds one program and cannot be made to stop a kernel."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyopencl as cl

from sme.backends.opencl.design import Design, Signature, setting, variable
from sme.backends.opencl.device import Device
from sme.backends.opencl.programs import built
from sme.errors import DeviceError

TIMEOUT_SECONDS = 60  # for one term: a board should take less for two billion nonzeros
MAX_POLL_SECONDS = 0.005


class Fpga(Device):
    def __init__(self, handle: cl.Device, name: str, trial: Callable[[Device], None]) -> None:
        super().__init__(handle, name, trial)
        self.has_float64 = False
        self.pipeline = threading.Lock()  # all threads share the channels
        self._is_stuck = False

    def finish(self) -> None:
        self.wait(cl.enqueue_marker(self.queue()))

    def wait(self, event: cl.Event) -> None:
        """Poll, since a blocking call would never return from a stuck pipeline."""
        self.queue().flush()
        start = time.monotonic()
        while (status := event.command_execution_status) != cl.command_execution_status.COMPLETE:
            waited = time.monotonic() - start
            if self._is_stuck or status < 0 or waited > self._timeout:
                self._abandon()
                raise DeviceError(
                    f"The pipeline on {self.name} did not finish a term in {self._timeout} s. "
                    f"Restart the program. If it is only slow, raise {variable('timeout')}."
                )
            time.sleep(min(waited / 8, MAX_POLL_SECONDS))

    @contextmanager
    def whole_term(self) -> Iterator[None]:
        """Part of a term, left in the channels, would spoil every later one."""
        if self._is_stuck:
            raise DeviceError(f"{self.name} does not work: {self.problem}.")
        try:
            yield
        except BaseException:
            self._abandon()
            raise

    def _abandon(self) -> None:
        self._is_stuck = True
        self.problem = "its pipeline is stuck until the program is restarted"

    def _try(self) -> None:
        self._design = Design.from_environment(self.is_emulated)
        self._timeout = setting("timeout", TIMEOUT_SECONDS)
        self.layout = self._design.layout
        self._check(self._describe())
        super()._try()

    @property
    def _binary(self) -> str | None:
        return os.environ.get(variable("aocx")) or None

    def _build(self, options: str) -> cl.Program:
        if not self._binary:
            if not self.is_emulated:
                raise DeviceError(
                    f"a board needs a binary. Run `make aocx`, and name it in {variable('aocx')}"
                )
            return built(lambda: cl.Program(self.context, self._design.source()), "")
        try:
            binary = Path(self._binary).read_bytes()
        except OSError as error:
            raise DeviceError(f"{self._binary} cannot be read: {error.strerror}") from error
        failure = f"{self._binary} is not a binary for this device"
        return built(lambda: cl.Program(self.context, [self.handle], [binary]), "", failure)

    def _describe(self) -> Signature:
        answer = np.zeros(len(Signature._fields), np.uint32)
        options = self.layout.build_options(self._design.lanes, np.float32)
        if "describe" in self._program(options).kernel_names.split(";"):
            buffer = cl.Buffer(self.context, cl.mem_flags.WRITE_ONLY, answer.nbytes)
            self.wait(self.launch("describe", options, [buffer]))
            cl.enqueue_copy(self.queue(), answer, buffer)
        return Signature(*answer.tolist())

    def _check(self, found: Signature) -> None:
        wanted = self._design.signature
        if found.source_digest != wanted.source_digest:
            raise DeviceError(
                f"{self._binary} was not built from this version's kernels. Run `make aocx`"
            )
        if found != wanted:
            settings = " ".join(
                f"{variable(name)}={value}"
                for name, value in found._asdict().items()
                if value != getattr(wanted, name)
            )
            raise DeviceError(
                f"{self._binary} was built with other options. Set {settings}, or build it again"
            )
