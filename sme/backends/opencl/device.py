"""An OpenCL device, with its context, its queues and its built kernels."""

import functools
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, cast

import numpy as np
import pyopencl as cl

from sme import kernels
from sme.backends.info import DeviceInfo
from sme.backends.memory import MEBIBYTE
from sme.backends.opencl.layout import CPU, GPU
from sme.backends.opencl.loader import VENDORS
from sme.backends.opencl.programs import built, built_once
from sme.errors import DeviceError, SmeError

EMULATORS = "Emulation", "Simulator"  # in the names of Intel's FPGA emulator and of Oclgrind

_KINDS = {cl.device_type.GPU: "gpu", cl.device_type.CPU: "cpu", cl.device_type.ACCELERATOR: "fpga"}


def kind_of(handle: cl.Device) -> str:
    with suppress(cl.Error):
        return next((kind for bit, kind in _KINDS.items() if handle.type & bit), "other")
    return "other"


class Device:
    """One OpenCL device, shared by all threads. `trial` raises unless it computes rightly."""

    def __init__(self, handle: cl.Device, name: str, trial: Callable[["Device"], None]) -> None:
        self.handle, self.name, self.kind = handle, name, kind_of(handle)
        self.driver = f"{handle.platform.name} {handle.driver_version}"
        self.vendor = next((each.name for each in VENDORS if each.pci_id == handle.vendor_id), None)
        self.is_integrated = self.kind == "gpu" and _shares_host_memory(handle)
        self.is_emulated = any(word in name for word in EMULATORS)
        self.layout = CPU if self.kind == "cpu" else GPU
        self.has_float64 = "cl_khr_fp64" in handle.extensions
        self.memory, self.max_buffer = handle.global_mem_size, handle.max_mem_alloc_size
        self.compute_units, self._trial = handle.max_compute_units, trial
        self._programs: dict[str, cl.Program] = {}
        self._lock, self._of_thread = threading.RLock(), threading.local()

    @functools.cached_property
    def problem(self) -> str | None:
        """Why the device is of no use. None once it has passed its trial."""
        try:
            self._try()
        except (SmeError, cl.Error) as error:
            return " ".join(str(error).split()).rstrip(".")
        return None

    @property
    def info(self) -> DeviceInfo:
        return DeviceInfo(
            self.name,
            self.kind,
            self.driver,
            self.memory // MEBIBYTE,
            self.has_float64,
            self.problem,
            self.is_emulated,
            self.compute_units,
            self.is_integrated,
            self.vendor,
            _pci_address(self.handle),
        )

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
        self._trial(self)

    def _build(self, options: str) -> cl.Program:
        source = kernels.source(kernels.FUSED)
        if "Oclgrind" in self.name:  # 21.10 has no instructions for these two hints
            options += " -Drestrict= -D__builtin_prefetch=(void)"
            return built(lambda: cl.Program(self.context, source), options)
        return built_once(self.context, source, options)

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
        try:
            return cl.Context([self.handle])
        except cl.Error as error:
            raise DeviceError(f"it is busy, or its memory is full ({error})") from error

    def _program(self, options: str) -> cl.Program:
        with self._lock:
            if options not in self._programs:
                self._programs[options] = self._build(options)
            return self._programs[options]


def _pci_address(handle: cl.Device) -> str | None:
    """NVIDIA's slot is the device's number. AMD does not tell the domain."""
    with suppress(cl.Error):
        if "cl_nv_device_attribute_query" in handle.extensions:
            domain, bus, slot = handle.pci_domain_id_nv, handle.pci_bus_id_nv, handle.pci_slot_id_nv
            return f"{domain:04x}:{bus:02x}:{slot:02x}"
        if "cl_amd_device_attribute_query" in handle.extensions:
            place = handle.topology_amd
            return f"{place.bus & 0xFF:02x}:{place.device & 0xFF:02x}"  # they are signed bytes
    return None


def _shares_host_memory(handle: cl.Device) -> bool:
    """Since OpenCL 2.0, a driver need not answer."""
    with suppress(cl.Error):
        return bool(handle.host_unified_memory)
    return False
