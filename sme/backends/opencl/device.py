"""An OpenCL device, with its context, its queues and its built kernels."""

import functools
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
import pyopencl as cl

from sme import kernels
from sme.backends.opencl.layout import CPU, GPU
from sme.errors import DeviceError

TRIAL_WIDTH = 64  # any width shows whether the compiler works; this one is likely to be reused
EMULATORS = "Emulation", "Simulator"  # in the names of Intel's FPGA emulator and of Oclgrind

_KINDS = {cl.device_type.GPU: "gpu", cl.device_type.CPU: "cpu", cl.device_type.ACCELERATOR: "fpga"}


def kind_of(handle: cl.Device) -> str:
    return next((kind for bit, kind in _KINDS.items() if handle.type & bit), "other")


class Device:
    """One OpenCL device, shared by all threads."""

    def __init__(self, handle: cl.Device, name: str) -> None:
        self.handle, self.name, self.kind = handle, name, kind_of(handle)
        self.is_emulated = any(word in name for word in EMULATORS)
        self.layout = CPU if self.kind == "cpu" else GPU
        self.has_float64 = "cl_khr_fp64" in handle.extensions
        self.memory, self.max_buffer = handle.global_mem_size, handle.max_mem_alloc_size
        self._programs: dict[str, cl.Program] = {}
        self._lock, self._of_thread = threading.RLock(), threading.local()

    @property
    def driver(self) -> str:
        return f"{self.handle.platform.name} {self.handle.driver_version}"

    @functools.cached_property
    def problem(self) -> str | None:
        """Why the device is of no use. Some drivers list a device and then fail every build."""
        try:
            self._try()
        except DeviceError as error:
            return str(error)
        return None

    @property
    def context(self) -> cl.Context:
        with self._lock:
            return self._context

    def queue(self, name: str = "main") -> cl.CommandQueue:
        """One of this thread's queues. Kernels in different queues may run at once."""
        queues: dict[str, cl.CommandQueue] = self._own("queues")
        if name not in queues:
            queues[name] = cl.CommandQueue(self.context)
        return queues[name]

    def launch(
        self,
        name: str,
        options: str,
        arguments: Sequence[Any],
        items: int = 1,
        group: int = 1,
        queue: str = "main",
        after: Sequence[cl.Event] = (),
    ) -> cl.Event:
        """Queue a kernel on at least so many work-items, in groups of at most so many."""
        kernel, largest_group = self._kernel(name, options, arguments)
        group = min(group, largest_group)
        size = -(-items // group) * group
        return kernel(self.queue(queue), (size,), (group,), *arguments, wait_for=after)

    def finish(self) -> None:
        """Wait for this thread's launches."""
        self.queue().finish()

    def _own(self, name: str) -> dict[Any, Any]:
        """A table of this thread's."""
        return cast(dict[Any, Any], vars(self._of_thread).setdefault(name, {}))

    def _try(self) -> None:
        self._program(self.layout.build_options(TRIAL_WIDTH, np.float32))

    def _build(self, options: str) -> cl.Program:
        if "Oclgrind" in self.name:  # 21.10 has no instructions for these two hints
            options += " -Drestrict= -D__builtin_prefetch=(void)"
        return built(lambda: cl.Program(self.context, kernels.source(kernels.FUSED)), options)

    def _kernel(self, name: str, options: str, arguments: Sequence[Any]) -> tuple[cl.Kernel, int]:
        """This thread's copy of a kernel: threads that share one mix up its arguments."""
        made: dict[tuple[str, str], tuple[cl.Kernel, int]] = self._own("kernels")
        if (name, options) not in made:
            kernel = cl.Kernel(self._program(options), name)
            kernel.set_arg_types(
                [type(given) if isinstance(given, np.generic) else None for given in arguments]
            )
            limit = cl.kernel_work_group_info.WORK_GROUP_SIZE
            made[name, options] = kernel, cast(int, kernel.get_work_group_info(limit, self.handle))
        return made[name, options]

    @functools.cached_property
    def _context(self) -> cl.Context:
        return cl.Context([self.handle])

    def _program(self, options: str) -> cl.Program:
        with self._lock:
            if options not in self._programs:
                self._programs[options] = self._build(options)
            return self._programs[options]


def built(
    create: Callable[[], cl.Program], options: str, failure: str = "the kernels do not build"
) -> cl.Program:
    """Create a program and build it, or say in one line why that fails."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            (program := create()).build(options)
    except cl.Error as error:
        lines = str(error).splitlines()
        reason = next((line for line in lines if "error" in line), lines[0].partition(" - ")[0])
        raise DeviceError(f"{failure}: {reason.strip()}") from error
    return program
