"""Sensors, on files in the kernel's formats whose right answer is known."""

import errno
import sys
import types
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sme
from sme.energy import coverage, sensors
from sme.energy.traces import PowerTrace, Span, Unmeasured

CPU = sme.DeviceInfo("processor", "cpu", "", 1, True)
FPGA = sme.DeviceInfo("board", "fpga", "", 1, False)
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


def gpu(vendor, pci_address=None):
    return sme.DeviceInfo("card", "gpu", "", 1, True, vendor=vendor, pci_address=pci_address)


def watts_seen(set_clock, device):
    """Sample the device's sensors over ten seconds of a made-up clock."""
    set_clock(0)
    found, _ = sensors.find_sensors()
    covered = coverage.of_device(device, found)
    if covered.problem:
        raise Unmeasured(covered.problem)
    found = [sensor for sensor in found if sensor.name in covered.needed + covered.memory]
    samples = []
    for second in range(11):
        set_clock(second)
        samples.append([(second, sensor.read()) for sensor in found])
    traces = map(sensors.Sensor.trace, found, zip(*samples, strict=True))
    return {trace.name: trace.mean_watts(Span(0.5, 9.5)) for trace in traces}


@pytest.fixture
def deny(monkeypatch):
    """The tests may run as root, whom no mode stops. As in a `read()`, the error names no file."""

    def deny(pattern, code):
        def read_text(path, *options, real=Path.read_text):
            if path.match(pattern):
                raise PermissionError(code, "refused")
            return real(path, *options)

        monkeypatch.setattr(Path, "read_text", read_text)

    return deny


@pytest.fixture
def card(sysfs, tmp_path):
    def write(chip, address, **files):
        sysfs(f"hwmon/{chip}", **files)
        (tmp_path / address).mkdir(exist_ok=True)
        if not (link := tmp_path / "hwmon" / chip / "device").exists():
            link.symlink_to(tmp_path / address)

    return write


@pytest.fixture
def rapl(sysfs):
    def set_clock(second):
        for zone, (name, watts) in ZONES.items():
            count = (RANGE_UJ - 22_000_000 + watts * second * 10**6) % RANGE_UJ  # each one wraps
            sysfs(f"powercap/{zone}", name=name, energy_uj=count, max_energy_range_uj=RANGE_UJ)

    return set_clock


@pytest.mark.parametrize("device", [CPU, replace(gpu("Intel"), integrated=True)])
def test_rapl_wraps_and_counts_no_domain_twice(rapl, device):
    expected = {"RAPL package-0": 40, "RAPL dram-0": 5, "RAPL package-1": 20}
    assert watts_seen(rapl, device) == pytest.approx(expected)


def test_a_denied_read_says_how_to_allow_it_and_at_what_risk(rapl, deny, tmp_path):
    deny("energy_uj", errno.EACCES)
    with pytest.raises(Unmeasured, match="CVE-2020-8694") as caught:
        watts_seen(rapl, CPU)
    assert f"sudo chmod g+r {tmp_path}/powercap/*/energy_uj" in str(caught.value)


def test_an_unreadable_sensor_leaves_the_others_of_its_kind(rapl, deny):
    deny("intel-rapl:0:2/energy_uj", errno.EACCES)
    assert watts_seen(rapl, CPU) == pytest.approx({"RAPL package-0": 40, "RAPL package-1": 20})


def test_half_of_the_processors_do_not_pass_for_all(rapl, deny):
    deny("intel-rapl:1/energy_uj", errno.EACCES)
    with pytest.raises(Unmeasured, match="RAPL package-1 cannot be read"):
        watts_seen(rapl, CPU)


def test_with_nothing_to_read_each_kind_says_why(sysfs):
    found, advice = sensors.find_sensors()
    assert not found
    assert [line.partition(":")[0] for line in advice] == ["RAPL", "NVML", "hwmon"]


def test_each_device_has_its_own_sensors_alone(sysfs, rapl, card):
    def set_clock(second):
        rapl(second)
        sysfs("hwmon/hwmon0", name="BAT0", power1_input=7_000_000)
        sysfs("hwmon/hwmon1", name="n3000bmc_hwmon", power1_input=(20 + 2 * second) * 10**6)
        card("hwmon2", "0000:03:00.0", name="xe", energy2_input=150 * second * 10**6)
        card("hwmon3", "0000:c1:00.0", name="amdgpu", power1_average=200_000_000)
        card("hwmon4", "0000:c6:00.0", name="amdgpu", power1_average=90_000_000)
        sysfs("hwmon/hwmon5/device", name="power_meter", power1_average=310_000_000)

    devices = CPU, FPGA, gpu("Intel"), gpu("AMD", "c1:00"), gpu("AMD", "c6:00")
    totals = [sum(watts_seen(set_clock, device).values()) for device in devices]
    assert totals == pytest.approx([65, 30, 150, 200, 90])
    with pytest.raises(Unmeasured, match='sensors to "hwmon3 amdgpu" or "hwmon4 amdgpu"'):
        watts_seen(set_clock, gpu("AMD"))
    with pytest.raises(Unmeasured, match="no sensor covers the GPU"):
        watts_seen(set_clock, gpu("NVIDIA"))


def test_another_cards_sensor_is_not_borrowed(card):
    card("hwmon0", "0000:c1:00.0", name="amdgpu", power1_average=200_000_000)
    with pytest.raises(Unmeasured, match="no sensor is known to be this card's"):
        watts_seen(lambda second: None, gpu("AMD", "c6:00"))


def test_a_suspended_card_spoils_only_its_own_runs(rapl, card, deny):
    card("hwmon0", "0000:c1:00.0", name="amdgpu", power1_average=0)
    deny("power1_average", errno.EPERM)
    assert sum(watts_seen(rapl, CPU).values()) == pytest.approx(65)
    with pytest.raises(Unmeasured, match=r"asleep.*hwmon0/device/power/control"):
        watts_seen(rapl, gpu("AMD"))


def test_nvml_counters_older_cards_and_lost_ones(sysfs, monkeypatch):
    """A stand-in for the library: the second card has no counter, and the third is lost."""
    nvml = types.SimpleNamespace(NVMLError=LookupError, nvmlInit=lambda: None, second=0)
    nvml.nvmlDeviceGetCount, nvml.nvmlDeviceGetHandleByIndex = lambda: 3, [0, 1].__getitem__
    nvml.nvmlDeviceGetPciInfo = lambda i: types.SimpleNamespace(domain=0, bus=0, device=29 + i)
    nvml.nvmlDeviceGetTotalEnergyConsumption = lambda i: [250_000 * nvml.second][i]
    nvml.nvmlDeviceGetPowerUsage = lambda i: 60_000
    monkeypatch.setitem(sys.modules, "pynvml", nvml)

    def set_clock(second):
        nvml.second = second

    assert watts_seen(set_clock, gpu("NVIDIA", "0000:00:1d")) == pytest.approx({"NVML GPU 0": 250})
    assert watts_seen(set_clock, gpu("NVIDIA", "0000:00:1e")) == pytest.approx({"NVML GPU 1": 60})


def test_the_user_chooses_by_a_names_first_words(rapl, sysfs):
    rapl(0)
    sysfs("hwmon/hwmon1", name="power_meter", power1_average=1, power1_oem_info="Module Power")
    sysfs("hwmon/hwmon10", name="power_meter", power1_average="none")
    found, _ = sensors.find_sensors()
    assert "hwmon1 power_meter (Module Power): readable" in str(found[-2])
    chosen = coverage.of_choice(["hwmon1", "rapl package-1", "RAPL package-1"], found)
    assert chosen.names == ("hwmon1 power_meter", "RAPL package-1")
    with pytest.raises(sme.InputError, match=r'no sensor "NVML"\. Choose from "RAPL package-0"'):
        coverage.of_choice(["NVML"], found)
    with pytest.raises(sme.InputError, match="hwmon10 power_meter cannot be read"):
        coverage.of_choice(["hwmon10"], found)


@pytest.mark.parametrize(("declared", "hold"), [(4, 1), (0, 4)])
def test_a_sensor_too_slow_for_the_span_is_not_used(declared, hold):
    """It says that it averages over 4 s, or is seen to change only that often."""
    sensor = sensors.Sensor("meter", "machine", float, window=declared)
    trace = sensor.trace([(second, 100 + second // hold) for second in range(41)])
    with pytest.raises(Unmeasured, match=r"too slow.*min_seconds to 20 or more"):
        trace.mean_watts(Span(0, 19))
    assert trace.mean_watts(Span(0, 20)) == pytest.approx(100 + 10 / hold, abs=0.5)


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
