"""Report how far a run has got, to a callback or as a bar on standard error."""

import functools
import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from rich.progress import Progress as Display

# Takes the name of the phase and the share of it that is done. Raising stops the run.
Callback: TypeAlias = Callable[[str, float], object]

BAR_DELAY_SECONDS = 1.0  # a shorter run is over before anyone wonders


class Progress:
    """The current phase of a run. Backends advance it by one for each term and column."""

    def __init__(self, callback: Callback | None = None) -> None:
        self._callback = callback
        self.phase, self.done, self._total = "starting", 0.0, 1.0

    def begin(self, phase: str, total: float) -> None:
        self.phase, self.done, self._total = phase, 0.0, max(total, 1.0)
        self.advance(0)

    def advance(self, amount: float) -> None:
        self.done += amount
        if self._callback:
            self._callback(self.phase, min(self.done / self._total, 1.0))


@functools.cache
def say_once(note: str) -> None:
    logging.getLogger("sme").warning(note)


@contextmanager
def reporting(choice: bool | Callback | None) -> Iterator[Progress]:
    """Follow the user's `progress` option. None shows a bar if standard error is a terminal."""
    if callable(choice):
        yield Progress(choice)
    elif choice or (choice is None and sys.stderr and sys.stderr.isatty()):
        with _Bar(delay=0 if choice else BAR_DELAY_SECONDS) as bar:
            yield Progress(bar.show)
    else:
        yield Progress()


class _Bar(ExitStack):
    def __init__(self, delay: float) -> None:
        super().__init__()
        self._due = time.monotonic() + delay
        self._display: Display | None = None

    def show(self, phase: str, share: float) -> None:
        if time.monotonic() >= self._due:
            display = self._display or self._open()
            display.update(display.task_ids[0], description=phase, completed=share)

    def _open(self) -> "Display":
        from rich import console, progress

        self._display = progress.Progress(
            "{task.description}",
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._display.add_task("", total=1)
        return self.enter_context(self._display)
