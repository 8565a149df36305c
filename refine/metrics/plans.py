"""The specifications of the programs that one command has planned."""

import hashlib
import threading
from collections.abc import Callable

from refine.core.domains import Verifier
from refine.core.specification import Specification
from refine.core.task import Task

Specify = Callable[[Verifier, Task, str], Specification | None]


class Plans:
    """Any thread may ask, and each program is planned once. A fault is not remembered."""

    def __init__(self) -> None:
        self._found: dict[tuple[Verifier, bytes], Specification | None] = {}
        self._locks: dict[tuple[Verifier, bytes], threading.Lock] = {}

    def of(self, specify: Specify, verifier: Verifier, task: Task, code: str) -> Specification | None:
        key = verifier, hashlib.sha256(ascii((code, sorted(task.files.items()))).encode()).digest()
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._found:
                self._found[key] = specify(verifier, task, code)
            return self._found[key]
