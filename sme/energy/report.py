"""The result of a comparison of devices."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sme.energy.coverage import Coverage
from sme.energy.traces import PowerTrace, Span, Unmeasured
from sme.energy.trials import Method, Outcome, Trial
from sme.graphs import GraphSummary
from sme.results.display import Printable, align

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEAST_RISE = 0.005  # of idle power, which drifts by more than this
HEADER = "device", "method", "95% within", "set-up s", "s", "CPU s", "dynamic W", "J", "host J"


@dataclass(frozen=True)
class Run:
    """One method on one device. Figures are means for one job; a spread is a standard deviation."""

    device: str
    emulated: bool  # the figures are then those of the CPU that runs the emulator
    threads: int | None
    method: Method
    error: float | None = None  # that 95% of nodes stay within
    setup_seconds: float | None = None
    seconds: float | None = None
    seconds_spread: float | None = None
    cpu_seconds: float | None = None
    watts: float | None = None  # above idle
    watts_spread: float | None = None
    joules: float | None = None
    joules_spread: float | None = None
    host_joules: float | None = None  # the CPU's share of a job on a card, on top of `joules`
    idle_watts: float | None = None
    sensors: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()  # of the repeats
    problem: str | None = None  # why figures are missing

    @classmethod
    def of(
        cls,
        trial: Trial,
        outcome: Outcome | str,
        coverage: Coverage,
        traces: Mapping[str, PowerTrace],
        idle: Span,
    ) -> "Run":
        """Energy to solution is the time, times the power above idle."""
        device = trial.device
        run = cls(device.name, device.emulated, trial.threads, trial.method)
        if isinstance(outcome, str):
            return dataclasses.replace(run, problem=outcome)
        spans, jobs, cpu_seconds = zip(*outcome.repeats, strict=True)
        seconds = np.array([span.seconds for span in spans]) / jobs
        figures, moments = _summary("seconds", seconds), (idle, *spans)
        try:
            used = _mean_watts(coverage, traces, moments)
            resting, *working = np.sum(list(used.values()), axis=0).tolist()
            watts = np.array(working) - resting
            figures |= {"idle_watts": resting, "sensors": tuple(used)}
            if watts.min() <= LEAST_RISE * resting:
                raise Unmeasured(
                    f"a repeat drew {watts.min():+.2g} W beside the {resting:.3g} W at idle. "
                    "Keep the machine quiet, and take a larger graph"
                )
            figures |= _summary("watts", watts) | _summary("joules", watts * seconds)
        except Unmeasured as reason:
            figures["problem"] = f"The energy is not known: {reason}."
        with suppress(Unmeasured):
            if host := list(_mean_watts(Coverage(coverage.host), traces, moments).values()):
                resting, *working = np.sum(host, axis=0)
                figures["host_joules"] = float(np.mean(np.subtract(working, resting) * seconds))
        return dataclasses.replace(
            run,
            error=outcome.error,
            setup_seconds=max(outcome.first.seconds - float(seconds.mean()), 0),
            cpu_seconds=sum(cpu_seconds) / sum(jobs),
            spans=spans,
            **figures,
        )

    @property
    def label(self) -> str:
        threads = f", {self.threads} thread{'s' * (self.threads > 1)}" if self.threads else ""
        return f"{self.device}{threads}{' (emulator)' * self.emulated}"


@dataclass(frozen=True, repr=False)
class EnergyReport(Printable):
    runs: tuple[Run, ...]
    graph: GraphSummary
    traces: tuple[PowerTrace, ...]
    idle: Span
    advice: tuple[str, ...]  # on getting more sensors

    def describe(self) -> str:
        lines = [str(self.graph)]
        lines += dict.fromkeys(
            f"{run.device}: measured by {', '.join(run.sensors)}; idle at {run.idle_watts:.3g} W."
            for run in self.runs
            if run.sensors
        )
        lines += dict.fromkeys(
            f"{run.label if run.seconds is None else run.device}: {run.problem}"
            for run in self.runs
            if run.problem
        )
        if any(run.emulated for run in self.runs):
            lines.append("An emulator's figures are the CPU's. They say nothing about a board.")
        if any(run.joules is None for run in self.runs):
            lines += (f"  {line}" for line in self.advice)
        return "\n".join(lines)

    def table(self) -> str:
        rows = [
            (
                run.label,
                run.method,
                _figure(run.error),
                _figure(run.setup_seconds),
                _figure(run.seconds, run.seconds_spread),
                _figure(run.cpu_seconds),
                _figure(run.watts, run.watts_spread),
                _figure(run.joules, run.joules_spread),
                _figure(run.host_joules),
            )
            for run in self.runs
        ]
        shown = slice(None if any(run.host_joules is not None for run in self.runs) else -1)
        return align([row[shown] for row in (HEADER, *rows)], 0)

    def to_dict(self) -> dict[str, Any]:
        """What `sme energy --json` prints. An error past float64 is None."""
        runs = [
            vars(run) | {"error": None} if run.error == math.inf else dict(vars(run))
            for run in self.runs
        ]
        return {"graph": dataclasses.asdict(self.graph), "runs": runs, "sensor_advice": self.advice}

    def plot(self, figure: "Figure | None" = None) -> "Figure":
        """Draw the power traces, the times and the energies."""
        from sme.energy.plots import draw

        return draw(self, figure)


def _mean_watts(
    coverage: Coverage, traces: Mapping[str, PowerTrace], spans: Sequence[Span]
) -> dict[str, list[float]]:
    """Over each span, for each sensor that is counted."""
    if coverage.problem:
        raise Unmeasured(coverage.problem)
    watts = {name: list(map(traces[name].mean_watts, spans)) for name in coverage.needed}
    for name in coverage.memory:
        with suppress(Unmeasured):
            watts[name] = list(map(traces[name].mean_watts, spans))
    return watts


def _summary(name: str, values: Any) -> dict[str, Any]:
    spread = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return {name: float(np.mean(values)), f"{name}_spread": spread}


def _figure(value: float | None, spread: float | None = None) -> str:
    if value is None:
        return "–"
    return f"{value:.3g}" if spread is None else f"{value:.3g} ± {spread:.2g}"
