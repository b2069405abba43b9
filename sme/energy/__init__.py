"""Energy to solution: sensors, power traces and the comparison of devices."""

from sme.energy.comparison import EnergyOptions, compare_energy, compute_energy
from sme.energy.report import EnergyReport

__all__ = ["EnergyOptions", "EnergyReport", "compare_energy", "compute_energy"]
