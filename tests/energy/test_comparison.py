import json
import subprocess
import sys
import threading
import time

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure

import sme
from sme.energy import comparison, sensors
from sme.energy.coverage import Coverage
from sme.energy.report import Run
from sme.energy.traces import PowerTrace, Span
from sme.energy.trials import Outcome, Repeat, Trial

GRAPH = nx.barabasi_albert_graph(300, 3, seed=0)


def test_energy_is_time_times_the_power_above_idle():
    """Idle at 50 W. Two repeats of two jobs each: 10 s at 80 W, and 12 s at 90 W."""
    times = np.arange(0, 32.5, 0.5)
    joules = np.interp(times, [0, 10, 20, 32], np.cumsum([0, 500, 800, 1080]))
    outcome = Outcome(
        [Repeat(Span(10, 20), 2, 18), Repeat(Span(20, 32), 2, 22)], Span(2, 10), 0.01, None
    )
    trial = Trial(sme.DeviceInfo("emulator", "fpga", "", 1, False, emulated=True), None, "default")
    scales = {"board": 1, "frozen": 0, "host": 0.1}
    traces = {name: PowerTrace(name, "cpu", times, k * joules) for name, k in scales.items()}
    run = Run.of(trial, outcome, Coverage(("board",), ("frozen",), ("host",)), traces, Span(0, 2))
    assert (run.sensors, run.host_joules) == (("board",), pytest.approx(19.5))
    assert (run.seconds, run.cpu_seconds, run.setup_seconds) == (5.5, 10, 2.5)
    assert (run.idle_watts, run.watts, run.joules) == pytest.approx((50, 35, (150 + 240) / 2))
    assert run.joules_spread == pytest.approx(90 / 2**0.5)
    assert run.label == "emulator (emulator)"


def test_power_that_is_not_above_idle_gives_no_energy():
    times = np.arange(21.0)
    trace = PowerTrace.of_watts("meter", "machine", times, 100 - times)
    outcome = Outcome([Repeat(Span(10, 20), 1, 1)], Span(5, 10), 0.01, None)
    trial = Trial(sme.devices()[0], None, "default")
    run = Run.of(trial, outcome, Coverage(("meter",)), {"meter": trace}, Span(0, 5))
    assert (run.seconds, run.watts, run.joules) == (10, None, None)
    assert "-12 W beside the 97.5 W at idle" in run.problem


def test_it_is_an_error_if_no_device_finishes():
    with pytest.raises(sme.DeviceError, match=r"stopped after 0\.04 s"):
        sme.compare_energy(GRAPH, time_limit=0.01, min_seconds=0.01)


def test_the_command_reports_each_trial_and_invents_no_figure(tmp_path):
    if not any(device.kind == "cpu" and not device.problem for device in sme.devices()):
        pytest.skip("there is no driver for the CPU")
    nx.write_edgelist(GRAPH, tmp_path / "edges.txt", data=False)
    flags = "--json", "--device", "cpu", "--repeats", "2", "--min-seconds", "0.01"
    command = sys.executable, "-m", "sme", "energy", "edges.txt", *flags, "--plot", "energy.png"
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    *defaults, published = runs = json.loads(done.stdout)["runs"]

    assert {run["threads"] for run in defaults} == {1, published["threads"]}
    assert all(run["method"] == "default" and run["error"] < 0.02 for run in defaults)
    assert published["error"] > 0.1
    assert defaults[-1]["cpu_seconds"] <= 1.05 * defaults[-1]["seconds"]
    for run in runs:
        assert min(run["seconds"], run["cpu_seconds"], run["setup_seconds"]) > 0
        assert (run["watts"], run["joules"]) == (None, None)  # no sensor resolves 0.01 s
    assert "not known" in done.stderr
    assert (tmp_path / "energy.png").read_bytes().startswith(b"\x89PNG")


def test_a_meter_that_logs_during_the_run(tmp_path):
    """Its power rises by 10 W a second."""
    log, done = tmp_path / "meter.csv", threading.Event()
    log.write_text(f"time,watts\n{(start := time.time())},75\n")

    def keep_logging():
        with log.open("a", buffering=1) as file:
            moment = time.time()
            while not done.wait(0.01):
                while moment < time.time() + 0.5:  # ahead, so that a busy machine leaves no gap
                    moment += 0.02
                    file.write(f"{moment},{75 + 10 * (moment - start)}\n")

    (thread := threading.Thread(target=keep_logging)).start()
    try:
        report = sme.compare_energy(GRAPH, device="scipy", meter=log, min_seconds=0.2, repeats=1)
    finally:
        done.set()
        thread.join()
    for run in report.runs:
        assert run.watts == pytest.approx(
            10 * np.mean(np.subtract(run.spans, report.idle)), rel=1e-3
        )
        assert run.joules == pytest.approx(run.watts * run.seconds)
    assert "meter.csv; idle at" in repr(report)
    assert len(report.plot(Figure()).axes) == 3


def test_a_slow_meter_of_the_machine_overrides_nothing(monkeypatch):
    counter = sensors.Sensor("RAPL package-0", "cpu", time.time, 1e12)
    meter = sensors.Sensor("hwmon0 power_meter", "machine", lambda: 310, window=300)
    monkeypatch.setattr(comparison, "find_sensors", lambda: ([meter, counter], []))
    with pytest.raises(sme.InputError, match=r"too slow.*min_seconds to 1500"):
        sme.compare_energy(GRAPH, device="scipy", sensors="hwmon0")

    report = sme.compare_energy(GRAPH, device="scipy", min_seconds=0.01, repeats=1)
    assert [trace.name for trace in report.traces] == ["RAPL package-0"]
    assert "hwmon0 power_meter: it counts only if" in report.describe()


def test_sensors_are_sampled_in_the_background():
    sensor = sensors.Sensor("clock", "cpu", lambda: 30 * time.time() % 1000, wraps_at=1000)
    with sensors.recording([sensor]) as traces:
        time.sleep(0.5)
    (trace,) = traces
    assert len(trace.times) > 3
    assert trace.watts_between(trace.times[[0, -1]]) == pytest.approx([30], rel=0.1)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (GRAPH, {"device": "tpu"}, 'no device "tpu"'),
        (GRAPH, {"meter": "absent.csv"}, "cannot be read"),
        (GRAPH, {"sensors": "thermometer"}, 'no sensor "thermometer"'),
        (GRAPH, {"sensors": "RAPL", "meter": "log.csv"}, "used alone"),
        (GRAPH, {"beta": 1e6, "min_seconds": 0.01}, "largest eigenvalue"),
        (nx.empty_graph(3), {}, "no edges"),
    ],
)
def test_a_wrong_job_is_refused(graph, options, message):
    with pytest.raises(sme.InputError, match=message):
        sme.compare_energy(graph, **options)
