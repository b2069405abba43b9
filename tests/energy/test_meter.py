from datetime import datetime, timezone

import pytest

import sme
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
