"""Decide which sensors measure a run on a device."""

from collections.abc import Sequence
from typing import NamedTuple

from sme.backends import DeviceInfo
from sme.energy.sensors import Sensor
from sme.energy.traces import PowerTrace, Unmeasured
from sme.errors import InputError


class Coverage(NamedTuple):
    """Sensors by name. Those of one field are added up."""

    needed: tuple[str, ...] = ()
    memory: tuple[str, ...] = ()  # added where they count: many processors list one that does not
    host: tuple[str, ...] = ()  # beside a card, reported apart
    problem: str | None = None  # why there are none

    @property
    def names(self) -> tuple[str, ...]:
        return *self.needed, *self.memory, *self.host


def of_device(device: DeviceInfo, sensors: Sequence[Sensor]) -> Coverage:
    """The device's own sensors. A meter of the machine would count every other device too."""
    packages = [sensor for sensor in sensors if sensor.part == "cpu"]
    try:
        if device.kind in ("cpu", "scipy") or device.emulated or device.integrated:
            memory = (each.name for each in sensors if each.part == "memory" and not each.problem)
            return Coverage(_readable(packages, "CPU"), tuple(memory))
        host = () if any(each.problem for each in packages) else (each.name for each in packages)
        return Coverage(_readable(_of_card(device, sensors), device.kind.upper()), (), tuple(host))
    except Unmeasured as reason:
        return Coverage(problem=str(reason))


def of_log(device: DeviceInfo, log: PowerTrace) -> Coverage:
    if log.part in ("machine", device.kind):
        return Coverage((log.name,))
    return Coverage(problem=f"{log.name} covers only a {log.part.upper()}")


def of_choice(wanted: Sequence[str], sensors: Sequence[Sensor]) -> Coverage:
    """A name stands for every sensor whose name starts with those words."""
    chosen: list[Sensor] = []
    for name in wanted:
        words = name.lower().split()
        found = [each for each in sensors if each.name.lower().split()[: len(words)] == words]
        if not found or not words:
            names = ", ".join(f'"{each.name}"' for each in sensors)
            choices = f"Choose from {names}" if names else "This machine shows none"
            raise InputError(f'There is no sensor "{name}". {choices}.')
        chosen += found
    try:
        return Coverage(_readable(list(dict.fromkeys(chosen)), "run"))
    except Unmeasured as reason:
        raise InputError(f"{reason}.") from None


def _of_card(device: DeviceInfo, sensors: Sequence[Sensor]) -> list[Sensor]:
    alike = [s for s in sensors if s.part == device.kind and s.vendor in (None, device.vendor)]
    if not alike or (len(alike) == 1 and device.vendor == "NVIDIA"):  # NVML lists every card
        return alike
    ending = device.pci_address or ""
    found = [each for each in alike if each.pci_address and each.pci_address.endswith(ending)]
    found = found or [each for each in alike if not each.pci_address]
    if len(found) != 1:
        choices = " or ".join(f'"{each.name}"' for each in alike)
        raise Unmeasured(
            f"no sensor is known to be this card's. Set the option sensors to {choices}"
        )
    return found


def _readable(sensors: Sequence[Sensor], what: str) -> tuple[str, ...]:
    """A sum without one of its parts would be too low."""
    if not sensors:
        raise Unmeasured(f"no sensor covers the {what}")
    for sensor in sensors:
        if sensor.problem:
            raise Unmeasured(f"{sensor.name} cannot be read: {sensor.problem}")
    return tuple(sensor.name for sensor in sensors)
