"""What model calls used."""

from typing import TypeVar

from refine.core.values import Value

Number = TypeVar("Number", int, float)


class Usage(Value):
    """None means unknown, never zero. One unknown part makes a sum unknown."""

    calls: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    """US dollars."""
    seconds: float = 0
    """Spent waiting for replies, without queueing and retries."""

    @property
    def tokens(self) -> int | None:
        return _sum(self.input_tokens, self.output_tokens)

    def __add__(self, other: "Usage") -> "Usage":
        if not self.calls or not other.calls:
            return self if self.calls else other
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=_sum(self.input_tokens, other.input_tokens),
            output_tokens=_sum(self.output_tokens, other.output_tokens),
            cost=_sum(self.cost, other.cost),
            seconds=self.seconds + other.seconds,
        )


def _sum(a: Number | None, b: Number | None) -> Number | None:
    return None if a is None or b is None else a + b
