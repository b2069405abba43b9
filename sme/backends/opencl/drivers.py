"""Find the devices of the installed drivers, once for each process."""

import functools
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias, TypeVar

import numpy as np
import pyopencl as cl
from scipy.sparse import csr_array

from sme.backends.info import DeviceInfo
from sme.backends.opencl.backend import OpenCLBackend
from sme.backends.opencl.device import Device, kind_of
from sme.backends.opencl.fpga import Fpga
from sme.backends.opencl.loader import VENDORS, every_driver_announced
from sme.backends.probes import Probes
from sme.core.progress import Progress
from sme.errors import DeviceError

# A device that cannot even be opened is only described.
Found: TypeAlias = Device | DeviceInfo
Item = TypeVar("Item")

PREFERENCE = "gpu", "cpu", "fpga", "other"
TRIAL_ROWS = 5
TRIAL_WIDTH = 64  # any width shows whether the device works; this build is likely to be reused

_lock = threading.RLock()


def find_devices(name: str | None = None, local_rank: int = 0) -> Iterator[Found]:
    """The devices of that name or kind: GPUs first, and emulators last.

    A kind is not touched until it is reached, since Intel's runtime takes hold of an FPGA board
    to tell its name. Among the cards of the first driver, the one at `local_rank` leads.
    """
    with _lock:
        process, _ = _handles()
    if process != os.getpid():
        raise DeviceError(
            "OpenCL cannot be used after a fork. Start workers with multiprocessing's "
            '"spawn" method to use it'
        )
    found = _in_order([name] if name in PREFERENCE else PREFERENCE, local_rank)
    return (device for device in found if name in (None, device.name, device.kind))


def _in_order(kinds: Iterable[str], local_rank: int) -> Iterator[Found]:
    emulators = []
    for kind in kinds:
        with _lock:
            found = _of_kind(kind)
        peers = [device for device in found if device.driver == found[0].driver]
        turn = local_rank % max(len(peers), 1)
        for device in dict.fromkeys([*peers[turn:], *peers, *found]):
            if isinstance(device, Device) and device.is_emulated:
                emulators.append(device)
            else:
                yield device
    yield from emulators


@functools.cache
def _handles() -> tuple[int, list[cl.Device]]:
    """A driver that is announced twice lists its devices twice."""
    with every_driver_announced():
        platforms = _or_nothing(cl.get_platforms)
    handles = (handle for platform in platforms for handle in _or_nothing(platform.get_devices))
    return os.getpid(), list(dict.fromkeys(handles))


@functools.cache
def _of_kind(kind: str) -> list[Found]:
    found: list[Found] = []
    twins: Counter[str] = Counter()
    for handle in (handle for handle in _handles()[1] if kind_of(handle) == kind):
        try:
            twins[name := handle.name.strip()] += 1
            name = f"{name} #{twins[name]}" if twins[name] > 1 else name
            found.append((Fpga if kind == "fpga" else Device)(handle, name, _give_known_answer))
        except cl.Error as error:
            problem = f"it is busy, or does not answer ({error})"
            found.append(_unusable(f"An unnamed {kind.upper()}", kind, problem))
    if kind == "gpu":
        listed = {device.vendor for device in found}
        missed = (vendor for vendor in VENDORS if vendor.name not in listed and vendor.has_card())
        found += (_unusable(f"The {each.name} GPU", kind, each.why_unlisted()) for each in missed)
    return sorted(found, key=lambda device: isinstance(device, Device) and device.is_integrated)


def _unusable(name: str, kind: str, problem: str) -> DeviceInfo:
    return DeviceInfo(name, kind, "not opened", None, float64=False, problem=problem)


def _give_known_answer(device: Device) -> None:
    """Some drivers build a program and then cannot run it. Whole numbers leave no rounding."""
    dense = np.arange(TRIAL_ROWS**2.0).reshape(TRIAL_ROWS, TRIAL_ROWS) % 3
    backend = OpenCLBackend(device, None, Progress(), device.layout)
    operator = backend.load(csr_array(dense), np.float32)
    probes = Probes(0, np.arange(TRIAL_ROWS), range(min(TRIAL_WIDTH, operator.block_width)))
    found = operator.download(operator.apply(np.array([[0.0, 0, 0, 1], [2, 3, 0, 1]]), probes))
    if not np.array_equal(found, 2 * dense @ probes.to_dense() + 4 * probes.to_dense()):
        raise DeviceError("it gets a small test wrong")


def _or_nothing(listing: Callable[[], Iterable[Item]]) -> list[Item]:
    """OpenCL reports an empty list as an error."""
    try:
        return list(listing())
    except cl.Error:
        return []


def _renew_lock() -> None:
    """A forked child inherits the lock, but not the thread that may hold it."""
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)
