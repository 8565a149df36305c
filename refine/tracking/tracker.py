"""Writes runs and optimizations to MLflow, without waiting for it or failing with it."""

import queue
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from refine.analysis.optimization import Result
from refine.analysis.summary import Summary, summarize
from refine.core.console import console
from refine.records.folder import RunFolder
from refine.records.manifest import Manifest
from refine.records.optimization import Fits
from refine.records.record import Record
from refine.records.spans import Span
from refine.tracking.store import Store, is_on
from refine.tracking.writer import BackgroundWriter, report_failure

if TYPE_CHECKING:
    from refine.tracking.runs import Runs


_BACKLOG, _AT_ONCE = 2000, 32
_SECONDS_AFTER_A_STOP = 2
_SECONDS_FOR_A_SERVERS_BACKLOG = 10


class Tracker:
    """Logs a run as it goes. MLflow is first touched at the first record, so a run that fails at once leaves none."""

    def __init__(self, folder: RunFolder, manifest: Manifest) -> None:
        self._folder, self._manifest, self._store = folder, manifest, Store.current()
        self._writes: queue.Queue[Callable[[Runs], None] | None] = queue.Queue()
        self._attempts: deque[tuple[Record, Sequence[Span]]] = deque()
        self._writer = BackgroundWriter(self._store.call_timeout)
        self._is_on, self._has_started = is_on(), False
        self._traces_until = float("inf")
        self._refusal: Exception | None = None
        self._offered = self._written = 0

    def add(self, record: Record, spans: Sequence[Span]) -> None:
        """Queues a trace without waiting. If the backlog is full, the trace is left out, which keeps memory flat."""
        self._start()
        if spans and self._is_on:
            self._offered += 1
            if len(self._attempts) < _BACKLOG and not self._writer.fault:
                self._attempts.append((record, spans))
                self._writes.put(self._trace)

    def finish(self, summary: Summary) -> None:
        if not self._is_on:
            return
        if self._store.is_server:
            self._traces_until = time.monotonic() + _SECONDS_FOR_A_SERVERS_BACKLOG
        self._end(lambda runs: runs.log_summary(summary, complete=True))
        with console.status("Writing to MLflow"):
            self._writer.wait()
        if self._writer.fault:
            report_failure("MLflow was not updated", self._folder.path, self._writer.fault)
        elif missing := self._offered - self._written:
            report_failure(f"MLflow lacks {missing} of {self._offered} traces", self._folder.path, self._refusal)

    def abandon(self) -> None:
        """Log what stands if that is quick. A resume brings MLflow up to date."""
        if self._has_started:
            self._traces_until = 0
            self._end(lambda runs: runs.log_summary(summarize(self._folder), complete=False))
            self._writer.wait(_SECONDS_AFTER_A_STOP)
            if self._writer.fault:
                report_failure("MLflow was not updated", self._folder.path, self._writer.fault)

    def _start(self) -> None:
        if self._is_on and not self._has_started:
            self._has_started = True
            self._writer.start(self._write)

    def _end(self, last: Callable[["Runs"], None]) -> None:
        self._start()
        self._writes.put(last)
        self._writes.put(None)

    def _trace(self, runs: "Runs") -> None:
        attempts = [self._attempts.popleft() for _ in range(min(_AT_ONCE, len(self._attempts)))]
        if attempts and not self._refusal and time.monotonic() < self._traces_until:
            try:
                runs.log_attempts(attempts)
                self._written += len(attempts)
            except Exception as error:  # An older server takes no traces, but it takes the metrics.
                self._refusal = error

    def _write(self) -> None:
        from refine.tracking.clients import connect
        from refine.tracking.runs import Runs

        runs = Runs(connect(self._store, self._writer), self._folder, self._manifest)
        while write := self._writes.get():
            write(runs)


def track(
    name: str,
    folder: Path,
    settings: Mapping[str, object],
    fits: Fits,
    program_file: Path | None = None,
    result: Result | None = None,
) -> None:
    """Logs an optimization, and never raises. A folder has one MLflow run, which a later call brings up to date."""
    if not is_on():
        return
    store = Store.current()
    writer = BackgroundWriter(store.call_timeout)

    def write() -> None:
        from refine.tracking.clients import connect
        from refine.tracking.optimizations import StoredOptimization, log_optimization

        log_optimization(connect(store, writer), StoredOptimization(name, folder, settings, fits, program_file, result))

    with console.status("Writing to MLflow"):
        writer.start(write)
        writer.wait()
    if writer.fault:
        report_failure("MLflow was not updated", folder, writer.fault)
