"""Find the machine's power sensors, and sample them."""

import functools
import math
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sme.energy.traces import Part, PowerTrace

SYSFS = Path("/sys/class")
SAMPLE_SECONDS = 0.05  # NVML's counter moves about as often, and RAPL's takes minutes to wrap
MICRO, MILLI = 1e-6, 1e-3
# The others are batteries, single rails, or processors that RAPL covers.
HWMON_CHIPS: dict[str, Part] = {
    "power_meter": "machine",
    "amdgpu|i915|xe": "gpu",
    r"dfl_fme_power|\w+bmc.hwmon": "fpga",
}
# A chip's first channel is its whole board. A counter misses nothing between two samples.
HWMON_FILES = "energy1_input", "power1_input", "power1_average"


@dataclass(frozen=True)
class Sensor:
    name: str
    part: Part
    read: Callable[[], float]  # watts; or joules, if it is a counter. Raises OSError
    wraps_at: float | None = None  # None for watts. NaN for a counter that should never wrap

    def trace(self, samples: Sequence[tuple[float, float]]) -> PowerTrace:
        times, values = np.reshape(samples, (-1, 2)).T
        if self.wraps_at is None:
            return PowerTrace.of_watts(self.name, self.part, times, values)
        return PowerTrace.of_counter(self.name, self.part, times, values, self.wraps_at)


def find_sensors() -> tuple[list[Sensor], list[str]]:
    """The sensors that can be read, and for each kind that cannot, why and what to do."""
    sensors, advice = [], []
    for name, find in ("RAPL", _rapl), ("NVML", _nvml), ("hwmon", _hwmon):
        try:
            found = list(find())
            for sensor in found:
                sensor.read()
            sensors += found
        except PermissionError as error:
            files = Path(error.filename).parents[1] / "*" / Path(error.filename).name
            advice.append(f"{name}: only root may read it. Allow that with: sudo chmod a+r {files}")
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
        if (name := _text(zone / "name")).startswith(("package", "dram")):
            read = functools.partial(_micro, zone / "energy_uj")
            yield Sensor(f"RAPL {name}", "cpu", read, _micro(zone / "max_energy_range_uj"))


def _nvml() -> Iterator[Sensor]:
    try:
        import pynvml
    except ImportError:
        raise OSError('for an NVIDIA GPU, install sme\'s extra "nvidia"') from None

    def call(function: Callable[..., float], *arguments: object) -> float:
        try:
            return function(*arguments)
        except pynvml.NVMLError as error:
            raise OSError(f"{error}. It needs an NVIDIA GPU and its driver") from error

    def milli(function: Callable[..., float], gpu: object) -> Callable[[], float]:
        return lambda: MILLI * call(function, gpu)

    call(pynvml.nvmlInit)
    for index in range(int(call(pynvml.nvmlDeviceGetCount))):
        name, gpu = f"NVML GPU {index}", call(pynvml.nvmlDeviceGetHandleByIndex, index)
        try:
            (joules := milli(pynvml.nvmlDeviceGetTotalEnergyConsumption, gpu))()
            yield Sensor(name, "gpu", joules, math.nan)
        except OSError:  # cards before Volta have no counter
            yield Sensor(name, "gpu", milli(pynvml.nvmlDeviceGetPowerUsage, gpu))


def _hwmon() -> Iterator[Sensor]:
    found = []
    for chip in sorted(SYSFS.glob("hwmon/hwmon*")):
        for folder in chip, chip / "device":  # older drivers keep their files in the second
            name = _text(folder / "name") if (folder / "name").exists() else ""
            parts = [part for names, part in HWMON_CHIPS.items() if re.fullmatch(names, name)]
            files = [folder / file for file in HWMON_FILES if (folder / file).exists()]
            if parts and files:
                wraps_at = math.nan if files[0].name.startswith("energy") else None
                read = functools.partial(_micro, files[0])
                found.append(Sensor(f"{chip.name} {name}", parts[0], read, wraps_at))
                break
    if not found:
        raise OSError("no FPGA board, AMD or Intel GPU, or ACPI meter reports its power there")
    return iter(found)


def _text(path: Path) -> str:
    return path.read_text("ascii", "replace").strip()


def _micro(path: Path) -> float:
    try:
        return MICRO * int(_text(path))
    except ValueError as error:
        raise OSError(f"{path} holds no number") from error
