"""Find the devices of the installed drivers, once for each process."""

import functools
import os
import tempfile
import threading
from pathlib import Path
from typing import Any

import pyopencl as cl

from sme.backends.opencl.device import Device, kind_of
from sme.backends.opencl.fpga import Fpga
from sme.errors import DeviceError

PREFERENCE = "gpu", "cpu", "fpga", "other"

_lock = threading.RLock()


def find_devices() -> list[Device]:
    """List the devices of every installed driver, GPUs first and emulators last."""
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
            kind = Fpga if kind_of(handle) == "fpga" else Device
            devices.append(kind(handle, f"{name} #{twins + 1}" if twins else name))
    devices.sort(key=lambda device: (device.is_emulated, PREFERENCE.index(device.kind)))
    return os.getpid(), devices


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
