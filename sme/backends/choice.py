"""List the devices, and open the one that the user means."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sme.backends import reference
from sme.backends.memory import MEBIBYTE
from sme.backends.protocol import Backend
from sme.core.progress import Progress, say_once
from sme.errors import DeviceError, InputError

if TYPE_CHECKING:
    from sme.backends.opencl.device import Device

INSTALL_HINT = "Install a driver; on Debian or Ubuntu: apt-get install pocl-opencl-icd"
REPAIR_HINT = "Install another driver, such as your distribution's own pocl-opencl-icd"
KIND_HINTS = {
    "gpu": "No installed OpenCL driver lists a GPU",
    "fpga": "No installed OpenCL driver lists an FPGA. For the emulator, see docs/devices.md",
}


@dataclass(frozen=True)
class DeviceInfo:
    """A device that `device=` can name, by its `name` or its `kind`."""

    name: str
    kind: str
    driver: str
    memory_mib: int | None
    float64: bool
    problem: str | None = None  # why it cannot be used
    emulated: bool = False  # its speed and its energy are the CPU's
    compute_units: int = 1  # on a CPU, its threads

    def __str__(self) -> str:
        memory = f", {self.memory_mib:,} MiB" if self.memory_mib else ""
        precision = "float32 and float64" if self.float64 else "float32 only"
        state = f"unusable, {self.problem}" if self.problem else precision
        emulated = ", emulated on the CPU" if self.emulated else ""
        return f"{self.kind:6} {self.name} ({self.driver}{memory}{emulated}): {state}"


def devices() -> list[DeviceInfo]:
    """List the devices. The first one without a `problem` is the default."""
    found = [
        DeviceInfo(
            device.name,
            device.kind,
            device.driver,
            device.memory // MEBIBYTE,
            device.has_float64,
            device.problem,
            device.is_emulated,
            device.handle.max_compute_units,
        )
        for device in _opencl_devices()[0]
    ]
    return [*found, DeviceInfo(reference.NAME, reference.NAME, "SciPy", None, float64=True)]


def open_backend(
    name: str | None, memory_mib: float | None, progress: Progress, float64: bool = False
) -> Backend:
    """Open the named device, or else the first OpenCL device that works, or else SciPy.

    With `float64`, a device must have that.
    """
    memory = None if memory_mib is None else max(int(memory_mib * MEBIBYTE), 1)
    if name != reference.NAME:
        found, reason = _opencl_devices()
        for device in found:
            if name in (None, device.name, device.kind):
                if device.problem is None and float64 and not device.has_float64:
                    reason = f'{device.name} has no float64, which precision="float64" asks for'
                    continue
                if device.problem is None:
                    from sme.backends.opencl.backend import OpenCLBackend

                    return OpenCLBackend(device, memory, progress)
                hint = "" if device.kind == "fpga" else f". {REPAIR_HINT}"
                reason = f"{device.name} does not work ({device.problem}){hint}"
        if name is not None:
            choices = ", ".join(f'"{info.name}"' for info in devices() if info.problem is None)
            cause = f"{reason}. " if (reason := reason or KIND_HINTS.get(name, "")) else ""
            raise InputError(
                f'There is no device "{name}" to run on. {cause}Choose from {choices}.'
            )
        say_once(f"Running on SciPy, which is much slower. {reason}.")
    return reference.ScipyBackend(memory, progress)


def _opencl_devices() -> tuple[list["Device"], str]:
    """The devices, and the reason if there are none."""
    try:
        from sme.backends.opencl.drivers import find_devices

        found = find_devices()
    except ImportError as error:
        return [], f"pyopencl does not load ({error}). {INSTALL_HINT}"
    except DeviceError as error:
        return [], str(error)
    return found, "" if found else f"No OpenCL device was found. {INSTALL_HINT}"
