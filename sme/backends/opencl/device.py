"""Find the OpenCL devices, and keep each one's context and built kernels."""

import functools
import os
import tempfile
import threading
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl

from sme import kernels
from sme.backends.opencl.layout import CPU, GPU
from sme.errors import DeviceError

TRIAL_WIDTH = 64  # any width shows whether the compiler works; this one is likely to be reused

_KINDS = {cl.device_type.GPU: "gpu", cl.device_type.CPU: "cpu", cl.device_type.ACCELERATOR: "fpga"}
_lock = threading.RLock()


class Device:
    """One OpenCL device, shared by all threads."""

    def __init__(self, handle: cl.Device, name: str) -> None:
        self.handle, self.name = handle, name
        self.kind = next((kind for bit, kind in _KINDS.items() if handle.type & bit), "other")
        self.layout = CPU if self.kind == "cpu" else GPU
        self.has_float64 = "cl_khr_fp64" in handle.extensions
        self._programs: dict[str, cl.Program] = {}
        self._of_thread = threading.local()

    @functools.cached_property
    def problem(self) -> str | None:
        """Why the device is of no use. Some drivers list a device and then fail every build."""
        if self.kind == "fpga":
            return "sme has no FPGA kernels"
        try:
            self._program(self.layout.build_options(TRIAL_WIDTH, np.float32))
        except DeviceError as error:
            return str(error)
        return None

    @property
    def context(self) -> cl.Context:
        with _lock:
            return self._context

    @property
    def queue(self) -> cl.CommandQueue:
        """This thread's queue."""
        if not hasattr(self._of_thread, "queue"):
            self._of_thread.queue = cl.CommandQueue(self.context)
        queue: cl.CommandQueue = self._of_thread.queue
        return queue

    def kernel(self, name: str, options: str, types: tuple[Any, ...]) -> cl.Kernel:
        """This thread's copy of a kernel: threads that share one mix up its arguments."""
        made: dict[tuple[str, str], cl.Kernel] = vars(self._of_thread).setdefault("kernels", {})
        if (name, options) not in made:
            kernel = cl.Kernel(self._program(options), name)
            kernel.set_arg_types([t if issubclass(t, np.generic) else None for t in types])
            made[name, options] = kernel
        return made[name, options]

    @functools.cached_property
    def _context(self) -> cl.Context:
        return cl.Context([self.handle])

    def _program(self, options: str) -> cl.Program:
        with _lock:
            if options not in self._programs:
                try:
                    with warnings.catch_warnings():
                        warnings.simplefilter("ignore", cl.CompilerWarning)
                        program = cl.Program(self.context, kernels.source()).build(options)
                except cl.Error as error:
                    lines = str(error).splitlines()
                    reason = next(
                        (line for line in lines if "error" in line), lines[0].partition(" - ")[0]
                    )
                    raise DeviceError(f"the kernels do not build: {reason.strip()}") from error
                self._programs[options] = program
            return self._programs[options]


def find_devices() -> list[Device]:
    """List the devices of every installed driver, GPUs first."""
    with _lock:
        process, devices = _discover()
    if process != os.getpid():
        raise DeviceError(
            "OpenCL cannot be used after a fork. Start workers with multiprocessing's "
            '"spawn" method to use it'
        )
    return devices


@functools.cache
def _discover() -> tuple[int, list[Device]]:
    _give_pocl_a_cache()
    devices: list[Device] = []
    for platform in _or_nothing(cl.get_platforms):
        for handle in _or_nothing(platform.get_devices):
            name = handle.name.strip()
            twins = sum(device.handle.name == handle.name for device in devices)
            devices.append(Device(handle, f"{name} #{twins + 1}" if twins else name))
    return os.getpid(), sorted(devices, key=lambda device: device.kind != "gpu")


def _or_nothing(listing: Any) -> list[Any]:
    """OpenCL reports an empty list as an error."""
    try:
        return list(listing())
    except cl.Error:
        return []


def _give_pocl_a_cache() -> None:
    """PoCL offers no device unless it can write to its cache folder."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = Path(os.environ.get("POCL_CACHE_DIR") or Path(home, "pocl", "kcache"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        os.environ["POCL_CACHE_DIR"] = _scratch_folder().name


@functools.cache
def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """A folder that lasts as long as the process."""
    return tempfile.TemporaryDirectory(prefix="sme-", ignore_cleanup_errors=True)


def _renew_lock() -> None:
    """A forked child inherits the lock, but not the thread that may hold it."""
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)
