"""One small protocol for running a series on a block of probes, and the devices that run it."""

from sme.backends.choice import devices, open_backend
from sme.backends.info import DeviceInfo
from sme.backends.probes import Probes
from sme.backends.protocol import COMPACT_ROUNDING, IDENTITY, Backend, Block, Operator, Recurrence
from sme.backends.spreading import Resident, spread, spread_sum

__all__ = [
    "COMPACT_ROUNDING",
    "IDENTITY",
    "Backend",
    "Block",
    "DeviceInfo",
    "Operator",
    "Probes",
    "Recurrence",
    "Resident",
    "devices",
    "open_backend",
    "spread",
    "spread_sum",
]
