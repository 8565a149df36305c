"""Records: one line of `records.jsonl` for each finished attempt. Every view is built from them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from pydantic import JsonValue

from refine.core.dialogue import Exchange
from refine.core.errors import InputError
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


class Place(NamedTuple):
    """Where a line is. Lines are only ever appended, so a place stays valid."""

    file: Path
    number: int
    offset: int

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"

    def read(self) -> Record:
        """Read the whole record from disk. Any thread may call it."""
        with self.file.open("rb") as lines:
            lines.seek(self.offset)
            return parse_stored(Record, lines.readline(), str(self))


class Standing(NamedTuple):
    """How an attempt ended, and where its record is."""

    outcome: Outcome
    stage: str | None
    place: Place


Kept = TypeVar("Kept")


def read_standing(path: Path, parse: Callable[[bytes, Place], tuple[Key, Kept]]) -> dict[Key, Kept]:
    """Return what `parse` keeps of each attempt's last line, which is the one that stands.

    A line with no end is skipped: it is still being written, or was torn by a crash.
    """
    standing: dict[Key, Kept] = {}
    if path.exists():
        with path.open("rb") as lines:
            offset = 0
            for number, line in enumerate(lines, 1):
                if line.endswith(b"\n") and not line.isspace():
                    key, kept = parse(line, Place(path, number, offset))
                    standing[key] = kept
                offset += len(line)
    return standing


def read_heads(path: Path, kind: type[Head] = Head) -> dict[Key, Standing]:
    """Return how each attempt ended. Every line must be a valid `kind`, so `Record` checks the file in full."""

    def parse(line: bytes, place: Place) -> tuple[Key, Standing]:
        head = parse_stored(kind, line, str(place))
        if isinstance(head, Record) and head.scored_round not in (None, *range(len(head.rounds))):
            raise InputError(f"{place} is damaged: its scored round is not among its rounds")
        return head.key, Standing(head.outcome, head.stage, place)

    return read_standing(path, parse)


def read_records(path: Path, arm: str | None = None) -> Iterator[Record]:
    """Yield the records that stand, of one arm or of all, one at a time and in the order of the file."""
    places = sorted(head.place for key, head in read_heads(path).items() if arm in (None, key.arm))
    return (place.read() for place in places)
