from datetime import datetime, timezone

import pytest

import sme
from sme.energy import coverage
from sme.energy.meter import read_meter
from sme.energy.traces import Span, Unmeasured

START = 1_777_000_000
RAMP = [(START + second, 100.5 + second) for second in range(61)]


@pytest.fixture
def meter(tmp_path):
    def read(header, row, samples=RAMP, end="\n"):
        lines = [header, *(row(*sample) for sample in samples), ""]
        (tmp_path / "log.csv").write_bytes(end.join(lines).encode())
        return read_meter(tmp_path / "log.csv")

    return read


def plain(time, watts):
    return f"{time},{watts}"


def span(first, last):
    return Span(START + first, START + last)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time,watts", plain),
        ("\ufeffTimestamp , Power (W) ", plain),
        ("Rack 4\n\n# exported\ntime_s,power_w", plain),
        ("Date,Time,Power consumption (W)", lambda t, w: f"{datetime.fromtimestamp(t):%F,%T},{w}"),
        ("Time;Power [W]", lambda t, w: f"{t};{w}".replace(".", ",")),
        ("Volts\tP (kW)\tDate/Time", lambda t, w: f"230\t{w / 1000}\t{datetime.fromtimestamp(t)}"),
        ('"time","mW"', lambda t, w: f'"{datetime.fromtimestamp(t, timezone.utc):%FT%TZ}",{w}e3'),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_logs_as_meters_and_spreadsheets_write_them(meter, header, row, end):
    assert meter(header, row, end=end).mean_watts(span(10, 30)) == pytest.approx(120.5)


def test_a_short_gap_is_bridged_and_a_long_one_is_not(meter):
    trace = meter("time,watts", plain, RAMP[:12] + RAMP[14:40] + RAMP[50:])
    assert trace.mean_watts(span(0, 30)) == pytest.approx(115.5)
    with pytest.raises(Unmeasured, match="gaps of 11 s"):
        trace.mean_watts(span(35, 55))


@pytest.mark.parametrize(
    ("asked", "message"), [(span(50, 70), "no samples"), (span(5.2, 6.5), "too few")]
)
def test_a_span_that_the_log_does_not_cover(meter, asked, message):
    with pytest.raises(Unmeasured, match=message):
        meter("time,watts", plain).mean_watts(asked)


def test_empty_cells_repeats_and_a_half_written_line(meter, tmp_path):
    meter("time,watts", plain, [*RAMP[::-1], RAMP[3], (START + 4.5, ""), (START + 5.5, "NaN")])
    with (tmp_path / "log.csv").open("a") as log:
        log.write(f"{START + 60},1")
    assert read_meter(tmp_path / "log.csv").mean_watts(span(0, 60)) == pytest.approx(130.5)


@pytest.mark.parametrize(
    ("header", "sample", "message"),
    [
        ("time,energy (Wh)", RAMP[0], "needs a header"),
        ("time,watts,power", RAMP[0], "needs a header"),
        ("time,watts", (START, "100 W"), "line 2: '100 W' is no power"),
        ("time,watts", (START, '"1,234"'), "is no power"),
        ("time,watts", (12.5, 100), "seconds since 1970"),
        ("time,watts", (START * 1000, 100), "seconds since 1970"),
    ],
)
def test_a_log_that_could_be_misread_is_refused(meter, header, sample, message):
    with pytest.raises(sme.InputError, match=message):
        meter(header, plain, [sample])


def test_the_time_that_the_advice_gives(meter):
    trace = meter("time,watts", plain, [("2026-05-01T12:00:00.5", 1)])
    assert trace.times.tolist() == [datetime(2026, 5, 1, 12, 0, 0, 500_000).timestamp()]


def nvidia_smi(time, watts, card=""):
    return f"{datetime.fromtimestamp(time):%Y/%m/%d %T.%f}"[:-3] + f"{card}, {watts}"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("timestamp, power.draw [W]", lambda t, w: nvidia_smi(t, f"{w:.2f} W")),
        ("timestamp, power.draw.instant [W]", nvidia_smi),
        (
            "timestamp, index, power.limit [W], power.draw [W]",
            lambda t, w: nvidia_smi(t, f"{w} W" if t % 9 else "[N/A]", ", 0, 700.00 W"),
        ),
    ],
)
def test_the_log_of_nvidia_smi_covers_a_gpu_alone(meter, header, row):
    trace = meter(header, row)
    assert trace.mean_watts(span(10, 30)) == pytest.approx(120.5)
    card, host = (sme.DeviceInfo(kind, kind, "", 1, True) for kind in ("gpu", "cpu"))
    assert coverage.of_log(card, trace).names == (trace.name,)
    assert "covers only a GPU" in coverage.of_log(host, trace).problem


@pytest.mark.parametrize("column", ["", ", index"])
def test_several_cards_in_one_log_are_not_averaged(meter, column):
    polls = [(t + 0.002 * card, w, column and f", {card}") for t, w in RAMP for card in (0, 1)]
    with pytest.raises(sme.InputError, match="several GPUs"):
        meter(f"timestamp{column}, power.draw [W]", nvidia_smi, polls)
