"""How fast a model is called. None of it shapes a reply, so a resume may change it."""

from collections import deque
from dataclasses import dataclass

from pydantic import Field

from refine.core.values import Value

DAY = 86_400
_MINUTE = 60


class Pace(Value):
    rpm: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Requests a minute, retries included."""
    tpm: int | None = Field(default=None, ge=1)
    """Tokens a minute, of prompts and replies together."""
    timeout: float = Field(default=600, gt=0, le=DAY)
    """Seconds from a request to the last byte of its response."""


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
