"""What users are told about a device."""

from dataclasses import dataclass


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
    integrated: bool = False  # a GPU inside the processor
    vendor: str | None = None  # "NVIDIA", "AMD" or "Intel"
    pci_address: str | None = None  # domain:bus:device, or as much of its end as the driver tells

    def __str__(self) -> str:
        memory = f", {self.memory_mib:,} MiB" if self.memory_mib else ""
        precision = "float32 and float64" if self.float64 else "float32 only"
        state = f"unusable, {self.problem}" if self.problem else precision
        emulated = ", emulated on the CPU" if self.emulated else ""
        return f"{self.kind:6} {self.name} ({self.driver}{memory}{emulated}): {state}"
