"""What a sensor recorded, as the energy used up to each moment."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.integrate import cumulative_trapezoid

from sme.core.arrays import FloatArray

# What a sensor covers: the whole machine, the host's memory, or else a kind of device.
Part: TypeAlias = Literal["machine", "memory", "cpu", "gpu", "fpga"]

MIN_SAMPLES = 3  # in a span: fewer would mostly show the power before and after it
MAX_GAP = 0.2  # of a span: the most that missing samples may hide
WINDOWS_PER_SPAN = 5  # so that no more than a fifth of a span is blurred with its past
USUAL_JITTER = 2.5  # times the usual interval: a longer one is a gap


class Span(NamedTuple):
    """In seconds since 1970, the clock that an external meter shares."""

    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


class Unmeasured(Exception):
    """The samples do not give the power over a span. The message says why."""


@dataclass(frozen=True)
class PowerTrace:
    name: str
    part: Part
    times: FloatArray
    joules: FloatArray
    window: float = 0  # the seconds that one reading stands for

    @classmethod
    def of_counter(
        cls, name: str, part: Part, times: FloatArray, counts: FloatArray, wraps_at: float
    ) -> "PowerTrace":
        """A count of joules that starts again from zero at most once between two samples."""
        steps = np.diff(counts, prepend=counts[:1])
        return cls(name, part, times, np.cumsum(np.where(steps < 0, steps + wraps_at, steps)))

    @classmethod
    def of_watts(cls, name: str, part: Part, times: FloatArray, watts: FloatArray) -> "PowerTrace":
        joules = cumulative_trapezoid(watts, times, initial=0) if len(times) else watts
        return cls(name, part, times, np.asarray(joules))

    def mean_watts(self, span: Span) -> float:
        check_pace(self.name, self.window, span.seconds)
        times = self.times
        if not len(times) or span.start < times[0] or times[-1] < span.end:
            raise Unmeasured(f"{self.name} has no samples from part of that time")
        if np.count_nonzero((span.start <= times) & (times <= span.end)) < MIN_SAMPLES:
            raise Unmeasured(f"{self.name} has too few samples from that time")
        intervals = np.diff(times)
        hidden = np.diff(np.clip(times, *span))[intervals > USUAL_JITTER * np.median(intervals)]
        if hidden.sum() > MAX_GAP * span.seconds:
            raise Unmeasured(f"{self.name} has gaps of {hidden.sum():.2g} s in that time")
        watts = float(self.watts_between(np.array(span))[0])
        if not np.isfinite(watts) or watts <= 0:
            raise Unmeasured(f"{self.name} was reset, or does not count")
        return watts

    def watts_between(self, moments: FloatArray) -> FloatArray:
        return np.diff(np.interp(moments, self.times, self.joules)) / np.diff(moments)


def check_pace(name: str, window: float, seconds: float) -> None:
    """Refuse a sensor whose every reading blurs much of so many seconds."""
    if (needed := WINDOWS_PER_SPAN * window) > seconds:
        raise Unmeasured(
            f"{name} is too slow, at one reading for {window:.3g} s. Set the option min_seconds to "
            f"{math.ceil(needed)} or more"
        )
