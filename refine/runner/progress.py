"""The live count of a run: a bar on a terminal, and a line now and then in a log."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence

from rich import progress
from rich.console import Group
from rich.live import Live
from rich.text import Text

from refine.core.console import console, notice
from refine.core.verdict import Outcome

_SECONDS_BETWEEN_LINES = 15


class Progress:
    def __init__(self, stages: Sequence[str], total: int, done: Iterable[tuple[Outcome, str | None]]) -> None:
        self._columns = ("pass", *stages, "undecided", "error")
        self._counts = Counter(_column(outcome, stage) for outcome, stage in done)
        self._total = total
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            console=console,
        )
        self._task = self._bar.add_task("", total=total, completed=self._counts.total())
        self._live = Live(
            get_renderable=lambda: Group(self._bar, Text(self._tally())),
            console=console,
            transient=True,
            redirect_stdout=False,
        )
        self._last_line = time.monotonic()

    def __enter__(self) -> "Progress":
        if console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._live.stop()

    def add(self, outcome: Outcome, stage: str | None) -> None:
        self._counts[_column(outcome, stage)] += 1
        self._bar.advance(self._task)
        if not console.is_terminal and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            notice(f"{self._counts.total()}/{self._total}  {self._tally()}")

    def _tally(self) -> str:
        return "  ".join(f"{column} {self._counts[column]}" for column in self._columns)


def _column(outcome: Outcome, stage: str | None) -> str:
    return stage if outcome == "fail" and stage else outcome
