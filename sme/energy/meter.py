"""Read the CSV log of an external power meter."""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from sme.core.arrays import FloatArray
from sme.energy.traces import PowerTrace
from sme.errors import InputError

SEPARATORS = ",;\t"
TIME_COLUMN = re.compile(r"(date|date.?time|time.?stamp|time|epoch)\b.*|t")
POWER_COLUMN = re.compile(
    r"(?:(?P<nvidia_smi>power\.draw(?:\.instant|\.average)?)"
    r"|[a-z ]*power(?: consumption| draw)?|p|watts?)?\W*(?:(?P<prefix>[km]?)w(?:atts?)?)?\W*"
)
GAPS = "", "nan", "na", "n/a", "[n/a]", "[unknown error]", "null", "-"
THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")  # or a decimal comma, if semicolons separate
PREFIXES = {"k": 1e3, "m": 1e-3}
EPOCH_SECONDS = 1e9, 1e10  # from 2001 on. Other numbers count from an unknown start, or in ms
CARD_COLUMNS = "index", "uuid", "pci.bus id", "serial"  # by which nvidia-smi tells cards apart
NVIDIA_SMI_WINDOW = 1.0  # the seconds that power.draw averages over, since Ampere

_TIMES = TypeAdapter(datetime)


class Header(NamedTuple):
    line: int
    separator: str
    time_columns: list[int]
    power_column: int
    card_columns: list[int]
    unit: float  # in watts
    by_nvidia_smi: bool


def read_meter(path: Path) -> PowerTrace:
    """A header names a column of times and one of power. A missing reading is a gap."""
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    # The meter may be in the middle of a line, which would read as a smaller number.
    lines = text.split("\n")[:-1]
    header = _header(path, lines)
    times, watts = np.reshape(list(_samples(path, header, lines)), (-1, 2)).T
    if header.by_nvidia_smi and _has_several_cards(header, lines, times):
        raise InputError(f"{path} mixes several GPUs. Log the one that runs: nvidia-smi --id=N.")
    times, moment = np.unique(times, return_inverse=True)
    means = np.bincount(moment, watts) / np.bincount(moment)
    trace = PowerTrace.of_watts(f"the meter's log {path.name}", "machine", times, means)
    return replace(trace, part="gpu", window=NVIDIA_SMI_WINDOW) if header.by_nvidia_smi else trace


def _samples(path: Path, header: Header, lines: list[str]) -> Iterator[tuple[float, float]]:
    for number, line in enumerate(lines[header.line :], header.line + 1):
        when = _joined(line, header, header.time_columns)
        power = _joined(line, header, [header.power_column])
        if not when or power.lower() in GAPS or line.startswith("#"):
            continue
        fault = f"{when!r} is no time. Write 2026-05-01T12:00:00.5, or the seconds since 1970"
        try:
            moment = _seconds(when)
            fault = f"{power!r} is no power. Write a plain number, such as 1234.5"
            if header.separator != ";" and THOUSANDS.fullmatch(power):
                raise ValueError(power)
            yield moment, header.unit * _number(power.removesuffix(" W" * header.by_nvidia_smi))
        except ValueError:
            raise InputError(f"{path}, line {number}: {fault}.") from None


def _header(path: Path, lines: list[str]) -> Header:
    for number, line in enumerate(lines, 1):
        for separator in SEPARATORS:
            names = [cell.lower().replace("_", " ") for cell in _cells(line, separator)]
            times = [i for i, name in enumerate(names) if TIME_COLUMN.fullmatch(name)]
            powers = {i: m for i, name in enumerate(names) if (m := _power_column(name))}
            is_split = [names[i] for i in times] == ["date", "time"]
            if len(powers) == 1 and (len(times) == 1 or is_split):
                ((column, match),) = powers.items()
                cards = [i for i, name in enumerate(names) if name in CARD_COLUMNS]
                unit, by_nvidia_smi = PREFIXES.get(match["prefix"], 1), bool(match["nvidia_smi"])
                return Header(number, separator, times, column, cards, unit, by_nvidia_smi)
    raise InputError(
        f"{path} needs a header with one column of times and one of power, such as: time,watts"
    )


def _has_several_cards(header: Header, lines: list[str], times: FloatArray) -> bool:
    """Where no column names the card, each poll shows as a burst of rows."""
    if header.card_columns:
        return (
            len(
                {_joined(line, header, header.card_columns) for line in lines[header.line :]} - {""}
            )
            > 1
        )
    steps = np.diff(times)
    return len(steps) > 1 and bool(np.quantile(steps, 0.25, method="lower") < steps.mean() / 4)


def _joined(line: str, header: Header, columns: list[int]) -> str:
    cells = dict(enumerate(_cells(line, header.separator)))
    return " ".join(cells.get(column, "") for column in columns).strip()


def _power_column(name: str) -> re.Match[str] | None:
    return POWER_COLUMN.fullmatch(name) if any(map(str.isalpha, name)) else None


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _number(text: str) -> float:
    if not math.isfinite(number := float(text.replace(",", "."))):
        raise ValueError(text)
    return number


def _seconds(text: str) -> float:
    """A time without a zone is local. Python 3.10's own parser refuses much of ISO 8601."""
    if ":" in text:
        return _TIMES.validate_python(text.replace("/", "-")).timestamp()
    if not EPOCH_SECONDS[0] < (seconds := _number(text)) < EPOCH_SECONDS[1]:
        raise ValueError(text)
    return seconds
