"""The count of attempts measured: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from refine.core.console import console, notice

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def counting(label: str, total: int) -> Iterator[Callable[[], None]]:
    notice(f"{label} on {total:,} recorded attempt{'' if total == 1 else 's'}.")
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, last_line = bar.add_task("", total=total), time.monotonic()

        def advance() -> None:
            nonlocal last_line
            bar.advance(task)
            if not console.is_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                notice(f"{bar.tasks[0].completed:.0f}/{total}")

        yield advance
