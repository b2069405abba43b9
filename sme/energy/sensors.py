"""Find the machine's power sensors, and sample them."""

import errno
import functools
import math
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sme.energy.traces import Part, PowerTrace

SYSFS = Path("/sys/class")
SAMPLE_SECONDS = 0.05  # NVML's counter moves about as often, and RAPL's takes minutes to wrap
MICRO, MILLI = 1e-6, 1e-3
# The part and the vendor. Other chips are batteries, single rails, or processors that RAPL covers.
HWMON_CHIPS: dict[str, tuple[Part, str | None]] = {
    "power_meter": ("machine", None),
    "amdgpu": ("gpu", "AMD"),
    "i915|xe": ("gpu", "Intel"),
    r"dfl_fme_power|\w+bmc.hwmon": ("fpga", None),
}
# A chip's first channel is its whole board; some Arc cards have only the second, their package.
# A counter misses nothing between two samples.
HWMON_FILES = "energy1_input", "power1_input", "power1_average", "energy2_input"
PCI_ADDRESS = re.compile(r"([\da-f]{4,}:[\da-f]{2}:[\da-f]{2})\.\d")


@dataclass(frozen=True)
class Sensor:
    name: str
    part: Part
    read: Callable[[], float]  # watts; or joules, if it is a counter. Raises OSError
    wraps_at: float | None = None  # None for watts. NaN for a counter that should never wrap
    window: float = 0  # the seconds that it says it averages over
    vendor: str | None = None
    pci_address: str | None = None
    label: str = ""  # the firmware's word for what it measures
    problem: str | None = None  # why it cannot be read, and what to do

    def __str__(self) -> str:
        window = f"averages over {self.window:g} s" if self.window else ""
        facts = ", ".join(filter(None, [self.label, self.pci_address, window]))
        state = f"unusable, {self.problem}" if self.problem else "readable"
        return f"{self.part:7} {self.name}{f' ({facts})' if facts else ''}: {state}"

    def trace(self, samples: Sequence[tuple[float, float]]) -> PowerTrace:
        times, values = np.reshape(samples, (-1, 2)).T
        if self.wraps_at is None:
            trace = PowerTrace.of_watts(self.name, self.part, times, values)
        else:
            trace = PowerTrace.of_counter(self.name, self.part, times, values, self.wraps_at)
        # Whatever it says of itself, it is no faster than its readings were seen to change.
        holds = np.diff(times[1:][np.diff(values) != 0])
        return replace(trace, window=max(self.window, holds.min() if len(holds) else 0))


def find_sensors() -> tuple[list[Sensor], list[str]]:
    """Every sensor, readable or not; and for each kind that has none, why and what to do."""
    sensors: list[Sensor] = []
    advice = []
    for name, find in ("RAPL", _rapl), ("NVML", _nvml), ("hwmon", _hwmon):
        try:
            sensors += map(_tried, find())
        except OSError as error:
            advice.append(f"{name}: {error}")
    return sensors, advice


@contextmanager
def recording(sensors: Sequence[Sensor]) -> Iterator[list[PowerTrace]]:
    """Sample in the background. The list is filled at the end."""
    samples: list[list[tuple[float, float]]] = [[] for _ in sensors]
    done = threading.Event()

    def sample() -> None:
        for sensor, own in zip(sensors, samples, strict=True):
            with suppress(OSError):  # which leaves a gap
                own.append((time.time(), sensor.read()))

    def keep_sampling() -> None:
        while not done.wait(SAMPLE_SECONDS):
            sample()

    sample()
    (thread := threading.Thread(target=keep_sampling, daemon=True)).start()
    traces: list[PowerTrace] = []
    try:
        yield traces
    finally:
        done.set()
        thread.join()
    sample()
    traces += map(Sensor.trace, sensors, samples)


def _tried(sensor: Sensor) -> Sensor:
    try:
        sensor.read()
    except OSError as error:
        return replace(sensor, problem=str(error))
    return sensor


def _rapl() -> Iterator[Sensor]:
    """A package includes its cores and its graphics, but not the memory that is listed under it.

    `psys` includes the packages, and the `intel-rapl-mmio` zones repeat them.
    """
    zones = sorted(SYSFS.glob("powercap/intel-rapl:*"))
    if not zones:
        raise OSError(
            "no counters. On an Intel or AMD processor under Linux, outside a virtual machine, "
            "try: sudo modprobe intel_rapl_msr"
        )
    for zone in zones:
        read = functools.partial(_micro, zone / "energy_uj")
        name, wraps_at = _text(zone / "name"), MICRO * _whole(zone / "max_energy_range_uj")
        if name.startswith("package"):
            yield Sensor(f"RAPL {name}", "cpu", read, wraps_at or math.nan)
        elif name == "dram":
            socket = zone.name.split(":")[1]
            yield Sensor(f"RAPL dram-{socket}", "memory", read, wraps_at or math.nan)


def _nvml() -> Iterator[Sensor]:
    try:
        import pynvml
    except ImportError:
        raise OSError('for an NVIDIA GPU, install sme\'s extra "nvidia"') from None

    def ask(function: Callable[[Any], Any], index: int) -> Any:
        try:
            return function(pynvml.nvmlDeviceGetHandleByIndex(index))
        except pynvml.NVMLError as error:
            raise OSError(f"NVML answers: {error}") from error

    def milli(function: Callable[[Any], int], index: int) -> Callable[[], float]:
        return lambda: MILLI * float(ask(function, index))

    try:
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
    except pynvml.NVMLError as error:
        raise OSError(f"{error}. It needs an NVIDIA GPU and its driver") from error
    for index in range(count):
        joules = milli(pynvml.nvmlDeviceGetTotalEnergyConsumption, index)
        sensor = Sensor(f"NVML GPU {index}", "gpu", joules, math.nan, vendor="NVIDIA")
        if _tried(sensor).problem:  # cards before Volta have no counter
            watts = milli(pynvml.nvmlDeviceGetPowerUsage, index)
            sensor = replace(sensor, read=watts, wraps_at=None)
        with suppress(OSError):
            pci = ask(pynvml.nvmlDeviceGetPciInfo, index)
            sensor = replace(sensor, pci_address=f"{pci.domain:04x}:{pci.bus:02x}:{pci.device:02x}")
        yield sensor


def _hwmon() -> list[Sensor]:
    found = [sensor for chip in sorted(SYSFS.glob("hwmon/hwmon*")) if (sensor := _of_chip(chip))]
    if not found:
        raise OSError("no FPGA board, AMD or Intel GPU, or ACPI meter reports its power there")
    return found


def _of_chip(chip: Path) -> Sensor | None:
    for folder in chip, chip / "device":  # older drivers keep their files in the second
        name = _text(folder / "name")
        covers = next((c for names, c in HWMON_CHIPS.items() if re.fullmatch(names, name)), None)
        file = next((file for file in HWMON_FILES if (folder / file).exists()), None)
        if covers and file:
            address = PCI_ADDRESS.fullmatch((chip / "device").resolve().name)
            return Sensor(
                f"{chip.name} {name}",
                covers[0],
                functools.partial(_micro, folder / file),
                wraps_at=math.nan if file.startswith("energy") else None,
                window=MILLI * _whole(folder / f"{file}_interval"),
                vendor=covers[1],
                pci_address=address[1] if address else None,
                label=_text(folder / "power1_oem_info"),
            )
    return None


def _text(path: Path) -> str:
    """An attribute that the driver may lack."""
    with suppress(OSError):
        return path.read_text("ascii", "replace").strip()
    return ""


def _whole(path: Path) -> int:
    return int(text) if (text := _text(path)).isdecimal() else 0


def _micro(path: Path) -> float:
    try:
        return MICRO * int(path.read_text("ascii"))
    except ValueError as error:
        raise OSError(f"{path} holds no number") from error
    except PermissionError as error:
        if error.errno == errno.EPERM:  # how amdgpu answers for a suspended card
            control = path.parent / "device" / "power" / "control"
            advice = f"its card is asleep. Keep it awake with `echo on | sudo tee {control}`"
        else:
            files = path.parents[1] / "*" / path.name
            advice = (
                "only root may read it, because it lets a reader spy on other programs "
                "(CVE-2020-8694). Allow your own group alone with "
                f"`sudo chgrp $(id -g) {files} && sudo chmod g+r {files}`"
            )
        raise OSError(advice) from error
