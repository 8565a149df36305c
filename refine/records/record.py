"""Records: one line of `records.jsonl` for each finished attempt. Every view is built from them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import JsonValue

from refine.core.dialogue import Exchange
from refine.core.durable import whole_lines
from refine.core.feedback import FeedbackLevel
from refine.core.specification import Specification
from refine.core.tools import ToolCall
from refine.core.usage import Usage
from refine.core.values import Value, parse_stored
from refine.core.verdict import Outcome, Verdict


class Key(NamedTuple):
    arm: str
    task: str
    sample: int


class Round(Value):
    """One answer that was judged."""

    reply: str
    """The text that was judged: the strategy's answer."""
    raw: str | None = None
    """The model's whole reply, with its reasoning and its other outputs; None where that is `reply`."""
    reasoning: str | None = None
    """What the server returned in a field of its own."""
    truncated: bool = False
    verdict: Verdict
    feedback: str | None = None
    """What the strategy was told of the verdict; None if it did not ask."""
    notices: tuple[str, ...] = ()
    """Those of the record's that the strategy gave on the way to this answer."""


class Head(Value):
    """The part of a record that a resume needs."""

    format: Literal[1] = 1
    arm: str
    task: str
    sample: int
    outcome: Outcome
    stage: str | None = None

    @property
    def key(self) -> Key:
        return Key(self.arm, self.task, self.sample)


class Record(Head):
    cause: str | None = None
    strategy: str
    model: str | None = None
    settings: dict[str, JsonValue] = {}
    """Those of the model that the arm gives, such as `temperature`. Headers are never among them."""
    level: int | None = None
    """Of the prompt."""
    feedback: FeedbackLevel | None = None
    code: str = ""
    truncated: bool = False
    """Whether the scored answer was cut at the token limit."""
    error: str | None = None
    """What broke, for the outcome `error`; or the server's words, for a `CONTEXT_OVERFLOW`."""
    rounds: tuple[Round, ...] = ()
    scored_round: int | None = None
    """The index in `rounds` of the answer that the strategy returned."""
    tool_calls: tuple[ToolCall, ...] = ()
    dialogue: tuple[Exchange, ...] = ()
    drafts: tuple[Specification | None, ...] = ()
    """What a strategy that asks would have built after no answer, after one, and so on. None where it had nothing."""
    notices: tuple[str, ...] = ()
    """Where the strategy departed from its method, such as by running out of steps."""
    usage: Usage = Usage()
    seconds: float = 0
    metrics: dict[str, float] = {}


def read_heads(path: Path) -> dict[Key, tuple[int, Outcome, str | None]]:
    """The line number, outcome and stage of each attempt's last record, which is the one that stands."""
    heads = ((number, parse_stored(Head, line, f"{path}:{number}")) for number, line in whole_lines(path))
    return {head.key: (number, head.outcome, head.stage) for number, head in heads}


def read_records(path: Path, arm: str | None = None) -> Iterator[Record]:
    """The records that stand, one at a time."""
    standing = {number for key, (number, _, _) in read_heads(path).items() if arm in (None, key.arm)}
    return (parse_stored(Record, line, f"{path}:{number}") for number, line in whole_lines(path) if number in standing)
