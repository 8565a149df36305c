"""The account of one attempt's model calls."""

import hashlib
import itertools
import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from refine.core.usage import Usage
from refine.models.replies import Replies

_REPLIES_KEPT = 64


@dataclass(frozen=True)
class Reply:
    text: str
    """Without reasoning."""
    raw: str
    reasoning: str
    """What the server returned in a field of its own."""
    shortfall: str | None
    """How it fell short: TRUNCATED, CONTENT_FILTER or REASONING_ONLY."""


class Meter:
    """Counts one attempt's usage and keeps its replies. The endpoint finds it in DSPy's context as `refine_meter`."""

    def __init__(self, task: str = "", sample: int = 0, replies: Replies | None = None) -> None:
        self.replies = replies
        self.usage = Usage()
        self.notices: list[str] = []
        self.fault: Exception | None = None
        """Kept here because agents and optimizers swallow exceptions, and would score an outage as a failure."""
        self._identity = (task, sample)
        self._calls = itertools.count()
        self._lock = threading.Lock()
        self._latest: deque[Reply] = deque(maxlen=_REPLIES_KEPT)

    @property
    def shortfall(self) -> str | None:
        """How the latest reply fell short."""
        return self._latest[-1].shortfall if self._latest else None

    @property
    def truncated(self) -> bool:
        """Whether the latest reply was cut at the token limit."""
        return self.shortfall == "TRUNCATED"

    def next_seed(self, seed: int) -> int:
        """Return the seed of the next call.

        It differs by task, sample and call, and not by arm: arms that start alike are compared on the same draw.
        """
        digest = hashlib.sha256(repr((seed, *self._identity, next(self._calls))).encode()).digest()
        return int.from_bytes(digest[:4]) >> 1  # Some servers take only a signed 32-bit seed.

    def source_of(self, answer: str) -> Reply | None:
        """Return the latest reply that holds the answer. If the strategy built the answer itself, the latest of all."""
        with self._lock:
            replies = list(reversed(self._latest))
        return next((reply for reply in replies if answer.strip() in reply.text), replies[0] if replies else None)

    def add(self, usage: Usage, reply: Reply, notices: Iterable[str]) -> None:
        with self._lock:
            self.usage += usage
            self._latest.append(reply)
            self.notices += [message for message in notices if message not in self.notices]
