"""The way out of an optimizer. DSPy's optimizers catch every Exception and score it as zero, an outage included."""

import threading
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


class Halt(BaseException):
    """Not an Exception, so it passes their handlers."""


class Latch:
    """Work runs on threads that Ctrl-C need not wait for, and the first fault among them halts all who wait."""

    def __init__(self) -> None:
        self.fault: BaseException | None = None
        self._changed = threading.Condition()
        self._running = 0

    def start(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Gives a function that waits for the result, or raises Halt. Any number of threads may call it."""
        results: list[Result] = []

        def serve() -> None:
            try:
                results.append(work())
            except BaseException as error:
                self.trip(error)
            finally:
                with self._changed:
                    self._running -= 1
                    self._changed.notify_all()

        def wait() -> Result:
            with self._changed:
                self._changed.wait_for(lambda: results or self.fault is not None)
            self.check()
            return results[0]

        with self._changed:
            self.check()
            self._running += 1
        threading.Thread(target=serve, name="refine-optimizer", daemon=True).start()
        return wait

    def check(self) -> None:
        if self.fault is not None:
            raise Halt

    def trip(self, fault: BaseException) -> None:
        with self._changed:
            if self.fault is None:
                self.fault = fault
            self._changed.notify_all()

    def run(self, optimizer: Callable[[], Result]) -> Result:
        """Raises the first fault, once the work under way, which is already paid for, has finished."""
        try:
            return self.start(optimizer)()
        except Halt:
            with self._changed:
                self._changed.wait_for(lambda: not self._running)
        except BaseException as interruption:
            self.trip(interruption)
            raise
        assert self.fault is not None
        raise self.fault
