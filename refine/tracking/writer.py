"""Writes to MLflow on a thread that can be left behind.

MLflow retries a dead server for minutes, and its time-outs can only be set for the whole process.
"""

import shlex
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

from refine.core.console import notice
from refine.core.errors import SystemFault
from refine.core.redaction import one_line

Client = TypeVar("Client")


class BackgroundWriter:
    """Runs one function that writes. Each call to MLflow may take `call_timeout` seconds; other work is untimed."""

    def __init__(self, call_timeout: float) -> None:
        self._call_timeout = call_timeout
        self._calling_since: float | None = None
        self._thread: threading.Thread | None = None
        self.fault: BaseException | None = None

    def start(self, write: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                write()
            except Exception as error:
                self.fault = self.fault or error

        self._thread = threading.Thread(target=guarded, name="refine-mlflow", daemon=True)
        self._thread.start()

    def wait(self, seconds: float = float("inf")) -> None:
        """Waits until the writing ends or a call stalls. `fault` then says what went wrong, if anything."""
        end = time.monotonic() + seconds
        while self._thread and self._thread.is_alive() and not self.fault and time.monotonic() < end:
            self._thread.join(0.05)
            if (since := self._calling_since) and time.monotonic() - since > self._call_timeout:
                self.fault = SystemFault(f"it gave no answer in {self._call_timeout:g} seconds")

    @contextmanager
    def call(self) -> Iterator[None]:
        if self.fault:  # A server that wakes up late must not race a later `refine track`.
            raise self.fault
        self._calling_since = time.monotonic()
        try:
            yield
        finally:
            self._calling_since = None

    def timed(self, client: Client) -> Client:
        """Returns a proxy for the client that times each of its calls."""
        return cast(Client, _TimedClient(client, self))


class _TimedClient:
    def __init__(self, client: object, writer: BackgroundWriter) -> None:
        self._client, self._writer = client, writer

    def __getattr__(self, name: str) -> Any:
        return self._writer.call()(getattr(self._client, name))


def report_failure(problem: str, folder: Path, fault: BaseException | None = None) -> None:
    reason = f": {one_line(fault).rstrip('.')}" if fault else ""
    notice(f"{problem}{reason}. The records are whole. To catch up: refine track {shlex.quote(str(folder))}")
