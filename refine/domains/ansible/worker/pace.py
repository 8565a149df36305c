"""How much a busy machine slows an attempt down.

Whenever the keeper wakes from a wait, it times a fixed piece of work. That sees every kind of delay: other programs,
a container's quota, swapping, or a stop. What the attempt's own processes use is not held against the machine, so a
playbook can't pass its own greed off as load.
"""

import contextlib
import os
import time
from collections import deque
from collections.abc import Callable

from .wire import CALM

_WAIT, _WORK, _WINDOW = 0.3, 0.01, 1.0


class Pace:
    def __init__(self) -> None:
        self.slowdown = 1.0
        """In the worst second so far. At 4, the attempt had a quarter of a core."""
        self.lost = 0.0
        """The seconds by which it has fallen behind a machine that is just calm."""
        self._recent = deque([(_WINDOW, 1.0)])
        self.begin()

    def begin(self) -> None:
        """Start a series of waits. Every moment from now until the last of them ends is measured."""
        self._ticks, self._clock, self._worked = _ticks(), time.monotonic(), time.thread_time()

    def wait(self, is_done: Callable[[float], object]) -> bool:
        """Give `is_done` a moment to wait for, and return its answer."""
        began = time.monotonic()
        done = bool(is_done(_WAIT))
        waited, enough = min(_WAIT, time.monotonic() - began), time.thread_time() + _WORK
        while time.thread_time() < enough:
            pass
        before, clock, worked = self._ticks, self._clock, self._worked
        self.begin()
        seconds = self._clock - clock
        used = sum(max(0, ticks - before.get(pid, 0)) for pid, ticks in self._ticks.items()) / os.sysconf("SC_CLK_TCK")
        self._note(seconds, min(1.0, max((self._worked - worked) / (seconds - waited), used / seconds)))
        return done

    def _note(self, seconds: float, share: float) -> None:
        self.lost += seconds * max(0.0, 1 - CALM * share)
        self._recent.appendleft((seconds, share))
        left, work = _WINDOW, 0.0
        for length, its_share in self._recent:
            work += min(left, length) * its_share
            left -= min(left, length)
        self.slowdown = max(self.slowdown, _WINDOW / work)
        while sum(length for length, _ in self._recent) - self._recent[-1][0] >= _WINDOW:
            self._recent.pop()


def _ticks() -> dict[str, int]:
    """Return the processor time of each of our processes."""
    ticks = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, ValueError), open(f"/proc/{pid}/stat", "rb") as file:
            ticks[pid] = sum(map(int, file.read().rpartition(b")")[2].split()[11:13]))
    return ticks
