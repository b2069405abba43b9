"""Read the CSV log of an external power meter."""

import csv
import math
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import numpy as np

from sme.energy.traces import PowerTrace
from sme.errors import InputError

SEPARATORS = ",;\t"
TIME_COLUMN = re.compile(r"(date|date.?time|time.?stamp|time|epoch)\b.*|t")
POWER_COLUMN = re.compile(
    r"(?:[a-z ]*power(?: consumption| draw)?|p|watts?)?\W*(?:(?P<prefix>[km]?)w(?:atts?)?)?\W*"
)
GAPS = "", "nan", "na", "n/a", "null", "-"
THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")  # or a decimal comma, if semicolons separate
PREFIXES = {"k": 1e3, "m": 1e-3}
EPOCH_SECONDS = 1e9, 1e10  # from 2001 on. Other numbers count from an unknown start, or in ms


def read_meter(path: Path) -> PowerTrace:
    """A header names a column of times and one of power. A missing reading is a gap."""
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    # The meter may be in the middle of a line, which would read as a smaller number.
    times, watts = np.reshape(list(_samples(path, text.split("\n")[:-1])), (-1, 2)).T
    times, moment = np.unique(times, return_inverse=True)
    means = np.bincount(moment, watts) / np.bincount(moment)
    return PowerTrace.of_watts(f"the meter's log {path.name}", "machine", times, means)


def _samples(path: Path, lines: list[str]) -> Iterator[tuple[float, float]]:
    start, separator, time_columns, power_column, unit = _header(path, lines)
    for number, line in enumerate(lines[start:], start + 1):
        cells = dict(enumerate(_cells(line, separator)))
        when = " ".join(cells.get(column, "") for column in time_columns).strip()
        power = cells.get(power_column, "")
        if not when or power.lower() in GAPS or line.startswith("#"):
            continue
        fault = f"{when!r} is no time. Write 2026-05-01T12:00:00.5, or the seconds since 1970"
        try:
            moment = _seconds(when)
            fault = f"{power!r} is no power. Write a plain number, such as 1234.5"
            if separator != ";" and THOUSANDS.fullmatch(power):
                raise ValueError(power)
            yield moment, unit * _number(power)
        except ValueError:
            raise InputError(f"{path}, line {number}: {fault}.") from None


def _header(path: Path, lines: list[str]) -> tuple[int, str, list[int], int, float]:
    """The lines up to the header, its separator, its columns, and the watts in a unit."""
    for number, line in enumerate(lines, 1):
        for separator in SEPARATORS:
            names = [cell.lower().replace("_", " ") for cell in _cells(line, separator)]
            times = [i for i, name in enumerate(names) if TIME_COLUMN.fullmatch(name)]
            powers = {i: m for i, name in enumerate(names) if (m := _power_column(name))}
            is_split = [names[i] for i in times] == ["date", "time"]
            if len(powers) == 1 and (len(times) == 1 or is_split):
                ((column, match),) = powers.items()
                return number, separator, times, column, PREFIXES.get(match["prefix"], 1)
    raise InputError(
        f"{path} needs a header with one column of times and one of power, such as: time,watts"
    )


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
    """A time without a zone is local."""
    if ":" in text:
        return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()
    if not EPOCH_SECONDS[0] < (seconds := _number(text)) < EPOCH_SECONDS[1]:
        raise ValueError(text)
    return seconds
