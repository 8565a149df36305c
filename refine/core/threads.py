"""Work on threads that Ctrl-C need not wait for.

`ThreadPoolExecutor` joins its threads at exit, and a model call in flight can take minutes.
"""

import queue
import threading
from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from refine.core.errors import OutOfBudget

Item = TypeVar("Item")
Result = TypeVar("Result")


def as_finished(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> Generator[Result, None, None]:
    """Results as they come, with few held at a time. Once it is closed, or `work` raises, no further item starts.

    At a spending limit the items under way are paid for, so their results come before the error.
    """
    waiting = iter(items)
    finished: queue.SimpleQueue[Result | BaseException] = queue.SimpleQueue()
    room = threading.Semaphore(2 * threads)
    taking = threading.Lock()
    stopped = threading.Event()
    taken = 0

    def serve() -> None:
        nonlocal taken
        while room.acquire():
            with taking:
                if stopped.is_set() or taken == len(items):
                    return
                item, taken = next(waiting), taken + 1
            try:
                finished.put(work(item))
            except BaseException as error:
                with taking:
                    stopped.set()
                finished.put(error)

    try:
        for _ in range(min(threads, len(items))):
            threading.Thread(target=serve, name="refine-attempt", daemon=True).start()
        limit: OutOfBudget | None = None
        for count in range(1, len(items) + 1):
            result = finished.get()
            if isinstance(result, OutOfBudget):
                limit = result
            elif isinstance(result, BaseException):
                raise result
            else:
                yield result
            if limit and count == taken:
                raise limit
            room.release()
    finally:
        stopped.set()
        room.release(threads)
