"""List the devices, and open the one that the user means."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sme.backends import reference
from sme.backends.info import DeviceInfo
from sme.backends.memory import MEBIBYTE
from sme.backends.protocol import Backend
from sme.core.progress import Progress, say_once
from sme.errors import DeviceError, InputError

if TYPE_CHECKING:
    from sme.backends.opencl.drivers import Found

REPAIR_HINT = "Install another driver, such as your distribution's own pocl-opencl-icd"
INSTALL_HINT = "Install a driver; on Debian or Ubuntu: apt-get install pocl-opencl-icd"
NONE_LISTED = {
    None: f"No OpenCL device was found. {INSTALL_HINT}",
    "cpu": f"No OpenCL driver lists the CPU. {INSTALL_HINT}",
    "gpu": "No installed OpenCL driver lists a GPU",
    "fpga": "No installed OpenCL driver lists an FPGA. For the emulator, see docs/devices.md",
}


def devices() -> list[DeviceInfo]:
    """List the devices. The first one without a `problem` is the default."""
    found = [each if isinstance(each, DeviceInfo) else each.info for each in _named(None)[0]]
    return [*found, DeviceInfo(reference.NAME, reference.NAME, "SciPy", None, float64=True)]


def open_backend(
    name: str | None,
    memory_mib: float | None,
    progress: Progress,
    float64: bool = False,
    local_rank: int = 0,
) -> Backend:
    """Open the named device, or else the first OpenCL device that works, or else SciPy.

    With `float64`, a device must have that. Processes of one machine that give different
    `local_rank`s start from different cards. If a device is passed over, one line says why.
    """
    memory = None if memory_mib is None else max(int(memory_mib * MEBIBYTE), 1)
    if name == reference.NAME:
        return reference.ScipyBackend(memory, progress)
    candidates, if_none = _named(name, local_rank)
    reasons: list[str] = []
    for device in candidates:
        if isinstance(device, DeviceInfo) or device.problem:
            hint = f". {REPAIR_HINT}" if device.kind == "cpu" else ""
            reasons.append(f"{device.name} cannot be used: {device.problem}{hint}")
        elif float64 and not device.has_float64:
            reasons.append(f"{device.name} has no float64, the precision that was asked for")
        else:
            from sme.backends.opencl.backend import OpenCLBackend

            if reasons:
                say_once(f"Running on {device.name}. {reasons[0]}.")
            return OpenCLBackend(device, memory, progress)
    cause = "".join(f" {reason}." for reason in reasons or [if_none] if reason)
    if name is not None:
        choices = ", ".join(f'"{info.name}"' for info in devices() if info.problem is None)
        raise InputError(f'There is no device "{name}" to run on.{cause} Choose from {choices}.')
    say_once(f"Running on SciPy, which is much slower.{cause}")
    return reference.ScipyBackend(memory, progress)


def _named(name: str | None, local_rank: int = 0) -> tuple[Iterator["Found"], str]:
    """The OpenCL devices that answer to the name, and what to say if there are none."""
    try:
        from sme.backends.opencl.drivers import find_devices

        return find_devices(name, local_rank), NONE_LISTED.get(name, "")
    except ImportError as error:
        cause = " ".join(str(error).split())
        return iter(()), f"pyopencl does not load ({cause}). Run: pip install --upgrade pyopencl"
    except DeviceError as error:
        return iter(()), str(error)
