"""Decides when a call may start: within the user's limits, and within what the server has shown that it takes."""

import random
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import dspy

from refine.models.settings import DAY, Pace

_MINUTE = 60


@dataclass
class Booking:
    time: float
    tokens: int
    """An estimate, until the server has counted them."""


class Allowance:
    """Tracks the limits on requests and tokens a minute. Its caller holds the lock, and gives the time."""

    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._next = float("-inf")
        self._booked: deque[Booking] = deque()

    def wait(self, tokens: int, now: float) -> float:
        """Return the seconds until a call may start. One that is over the limit by itself gets a minute of its own."""
        while self._booked and self._booked[0].time + _MINUTE <= now:
            self._booked.popleft()
        start = max(now, self._next)
        if self._pace.tpm:
            excess = sum(each.tokens for each in self._booked) + tokens - self._pace.tpm
            for each in self._booked:
                if excess <= 0:
                    break
                if each.tokens:
                    excess, start = excess - each.tokens, max(start, each.time + _MINUTE)
        return start - now

    def book(self, tokens: int, now: float) -> Booking:
        booking = Booking(now, tokens)
        if self._pace.rpm:  # Evenly, since providers also enforce a minute's limit over its parts.
            self._next = now + _MINUTE / self._pace.rpm
        if self._pace.tpm:
            self._booked.append(booking)
        return booking


_FIRST_WAIT, _LONGEST_WAIT = 0.25, 60
# So that a high limit returns in tens of rounds of calls, and not in hundreds.
_LEAST_GROWTH = 0.1


def backoff(failures: int, asked: float | None = None) -> float:
    """Return the wait that the server asked for, or else one that doubles. Jitter only ever lengthens it."""
    if asked is not None:
        return min(asked, DAY) + random.uniform(0, min(asked / 4, 1))
    return min(_FIRST_WAIT * 2.0 ** min(failures - 1, 16), _LONGEST_WAIT) * random.uniform(1, 1.5)


@dataclass(frozen=True)
class Turn:
    booking: Booking
    cuts: int
    """How often the limit had been cut when the call started. Only a later call says anything of the new limit."""
    number: int
    """Its place in the order in which calls started."""
    calls_ahead: int
    calls_at_once: int


class Throttle:
    """Shared by all threads of an endpoint. An overloaded server halves the calls at once, and replies raise them."""

    def __init__(self, concurrency: int, pace: Pace) -> None:
        self._most, self._limit = concurrency, float(concurrency)
        self._allowance = Allowance(pace)
        self._running = self._cuts = self._cuts_in_a_row = 0
        self._started = self._latest_answered = 0
        self._paused_until = float("-inf")
        self._is_closed = self._was_crowded = False
        self._changed = threading.Condition()
        self._head = threading.Lock()

    @property
    def calls_at_once(self) -> int:
        return int(self._limit)

    @contextmanager
    def turn(self, tokens: int) -> Iterator[Turn]:
        # One caller waits at a time, so that small calls cannot keep overtaking a large one.
        with self._head, self._changed:
            while not self._is_closed and (seconds := self._wait(tokens)) > 0:
                self._changed.wait(min(seconds, DAY))
            if self._is_closed:
                raise dspy.LMError("the run has stopped")
            booking = self._allowance.book(tokens, time.monotonic())
            turn = Turn(booking, self._cuts, self._started, self._running, self.calls_at_once)
            self._running, self._started = self._running + 1, self._started + 1
        try:
            yield turn
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def answered(self, turn: Turn, tokens: int | None) -> None:
        with self._changed:
            if tokens is not None:
                turn.booking.tokens = tokens
            self._latest_answered = max(self._latest_answered, turn.number)
            if turn.cuts == self._cuts:
                self._cuts_in_a_row = 0
                # One call too many costs a moment if it is refused, but minutes if it times out.
                growth = _LEAST_GROWTH if self._was_crowded else max(1 / self._limit, _LEAST_GROWTH)
                self._limit = min(self._most, self._limit + growth)

    def crowded(self, turn: Turn) -> None:
        """Halve the calls at once after a time-out or a full cache, which the other calls may have caused."""
        with self._changed:
            self._was_crowded = True
            if turn.cuts == self._cuts:
                self._cuts, self._limit = self._cuts + 1, max(1, self._limit / 2)

    def was_queued(self, turn: Turn) -> bool:
        """Tell whether the call may have waited in the server: others were ahead, and no later one was answered."""
        return turn.calls_ahead > 0 and self._latest_answered < turn.number

    def refused(self, turn: Turn, asked: float | None) -> float:
        """Halve the calls at once after a 429, and return the seconds for which no call starts."""
        with self._changed:
            turn.booking.tokens = 0
            if turn.cuts == self._cuts:
                self._cuts, self._cuts_in_a_row = self._cuts + 1, self._cuts_in_a_row + 1
                self._limit = max(1, self._limit / 2)
            # A server that keeps asking for no wait must not get a tight loop.
            return self.pause(backoff(max(1, self._cuts_in_a_row), asked or None))

    def pause(self, seconds: float) -> float:
        with self._changed:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)
        return seconds

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def _wait(self, tokens: int) -> float:
        if self._running >= self.calls_at_once:
            return DAY
        now = time.monotonic()
        return max(self._paused_until - now, self._allowance.wait(tokens, now))
