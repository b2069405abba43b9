"""Sensors, on files in the kernel's formats whose right answer is known."""

import sys
import types
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sme.energy import sensors
from sme.energy.traces import PowerTrace, Span, Unmeasured, covering

RANGE_UJ = 262_143_328_850
ZONES = {  # a laptop's and a second socket's: the name, and the watts that the counter counts
    "intel-rapl:0": ("package-0", 40),
    "intel-rapl:0:0": ("core", 30),
    "intel-rapl:0:1": ("uncore", 4),
    "intel-rapl:0:2": ("dram", 5),
    "intel-rapl:1": ("package-1", 20),
    "intel-rapl:2": ("psys", 90),
    "intel-rapl-mmio:0": ("package-0", 40),
}


@pytest.fixture
def sysfs(tmp_path, monkeypatch):
    """Write files into an empty /sys/class, on a machine without NVML."""
    monkeypatch.setattr(sensors, "SYSFS", tmp_path)
    monkeypatch.setitem(sys.modules, "pynvml", None)

    def write(folder, **files):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            (tmp_path / folder / name).write_text(f"{value}\n")

    return write


def watts_seen(set_clock, part):
    """Sample the sensors over ten seconds of a made-up clock."""
    set_clock(0)
    found, _ = sensors.find_sensors()
    samples = []
    for second in range(11):
        set_clock(second)
        samples.append([(second, sensor.read()) for sensor in found])
    traces = list(map(sensors.Sensor.trace, found, zip(*samples, strict=True)))
    return {trace.name: trace.mean_watts(Span(0.5, 9.5)) for trace in covering(traces, part)}


@pytest.fixture
def rapl(sysfs):
    def set_clock(second):
        for zone, (name, watts) in ZONES.items():
            count = (RANGE_UJ - 22_000_000 + watts * second * 10**6) % RANGE_UJ  # each one wraps
            sysfs(f"powercap/{zone}", name=name, energy_uj=count, max_energy_range_uj=RANGE_UJ)

    return set_clock


def test_rapl_wraps_and_counts_no_domain_twice(rapl):
    expected = {"RAPL package-0": 40, "RAPL dram": 5, "RAPL package-1": 20}
    assert watts_seen(rapl, "cpu") == pytest.approx(expected)


def test_a_denied_read_says_how_to_allow_it(rapl, monkeypatch, tmp_path):
    rapl(0)
    read_text = Path.read_text

    def as_a_user(path, *options):  # the tests may run as root, whom no mode stops
        if path.name == "energy_uj":
            raise PermissionError(13, "Permission denied", str(path))
        return read_text(path, *options)

    monkeypatch.setattr(Path, "read_text", as_a_user)
    found, advice = sensors.find_sensors()
    assert not found
    assert advice[0].endswith(f"sudo chmod a+r {tmp_path}/powercap/*/energy_uj")


def test_with_nothing_to_read_each_kind_says_why(sysfs):
    found, advice = sensors.find_sensors()
    assert not found
    assert [line.partition(":")[0] for line in advice] == ["RAPL", "NVML", "hwmon"]


def test_a_board_counts_with_its_host_and_only_for_its_own_runs(sysfs, rapl):
    def set_clock(second):
        rapl(second)
        sysfs("hwmon/hwmon0", name="BAT0", power1_input=7_000_000)
        sysfs("hwmon/hwmon1", name="n3000bmc_hwmon", power1_input=(20 + 2 * second) * 10**6)
        sysfs("hwmon/hwmon2", name="i915", energy1_input=150 * second * 10**6)

    assert sum(watts_seen(set_clock, "cpu").values()) == pytest.approx(65)
    assert sum(watts_seen(set_clock, "fpga").values()) == pytest.approx(65 + 30)
    assert sum(watts_seen(set_clock, "gpu").values()) == pytest.approx(65 + 150)


def test_a_meter_of_the_whole_machine_stands_alone(sysfs, rapl):
    sysfs("hwmon/hwmon3/device", name="power_meter", power1_average=310_000_000)
    assert watts_seen(rapl, "gpu") == pytest.approx({"hwmon3 power_meter": 310})


def test_the_host_alone_does_not_measure_a_gpu(rapl):
    with pytest.raises(Unmeasured, match="no sensor covers the GPU"):
        watts_seen(rapl, "gpu")


def test_nvml_counters_and_older_cards(sysfs, monkeypatch):
    """A stand-in for the driver: the second card has no counter."""
    nvml = types.SimpleNamespace(NVMLError=LookupError, nvmlInit=lambda: None, second=0)
    nvml.nvmlDeviceGetCount, nvml.nvmlDeviceGetHandleByIndex = lambda: 2, lambda index: index
    nvml.nvmlDeviceGetTotalEnergyConsumption = lambda gpu: [250_000 * nvml.second][gpu]
    nvml.nvmlDeviceGetPowerUsage = lambda gpu: 60_000
    monkeypatch.setitem(sys.modules, "pynvml", nvml)
    found = watts_seen(lambda second: setattr(nvml, "second", second), "gpu")
    assert found == pytest.approx({"NVML GPU 0": 250, "NVML GPU 1": 60})


@given(st.lists(st.floats(1, 99), min_size=3, max_size=40), st.floats(0, 99))
def test_a_wrapped_counter_gives_the_energy_back(steps, start):
    counts, times = (start + np.cumsum([0, *steps])) % 100, np.arange(len(steps) + 1.0)
    trace = PowerTrace.of_counter("counter", "cpu", times, counts, 100)
    assert trace.mean_watts(Span(0, len(steps))) == pytest.approx(np.mean(steps))


@pytest.mark.parametrize("counts", [[5, 6, 7, 0, 1], [5, 5, 5, 5, 5]])
def test_a_counter_that_is_reset_or_frozen_gives_no_figure(counts):
    trace = PowerTrace.of_counter("counter", "gpu", np.arange(5.0), np.array(counts), np.nan)
    with pytest.raises(Unmeasured, match="was reset, or does not count"):
        trace.mean_watts(Span(0, 4))
