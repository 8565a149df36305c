"""`replays/`: the replies of a few finished attempts, with which a resume checks that a strategy is unchanged.

No list of files covers all that a strategy may read. So a resume makes those attempts again, with the recorded replies,
verdicts and answers to questions, and compares the messages that the strategy sends. No model is asked.
"""

import hashlib
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import dspy
from pydantic import JsonValue

from refine.core.console import notice
from refine.core.durable import replace_text
from refine.core.errors import InputError, SystemFault
from refine.core.task import Task
from refine.core.values import Value, parse_stored
from refine.core.verdict import Verdict
from refine.models.endpoint import Endpoint
from refine.models.lm import ConfiguredLM
from refine.models.replies import Replies
from refine.records.manifest import Arm
from refine.records.prompts import Prompt, install, predictors, prompts_of
from refine.records.record import Key, Record
from refine.runner.rollout import Rollout

if TYPE_CHECKING:
    from dspy.lm15 import Response

    from refine.core.usage import Usage
    from refine.models.caller import Caller
    from refine.models.settings import ModelEntry
    from refine.runner.runner import Runner

# An arm keeps a few attempts for each number of calls, so that its later rounds are among them.
_OF_A_LENGTH, _LENGTHS = 3, 10
# A strategy counts as changed only if it departs from the record in the same way in all of these replays.
_BUILDS, _REPLAYS_OF_A_BUILD = 4, 8


class Watched(Replies):
    """An attempt's replies, which know whether every request got one. A prompt that was too long gets none."""

    def __init__(self, file: Path, scope: str) -> None:
        super().__init__(file, scope)
        self.file, self.scope = file, scope
        self.unanswered: list[bytes] = []

    def take(self, request: bytes) -> "tuple[Response, Usage] | None":
        if not (kept := super().take(request)):
            self.unanswered.append(request)
        return kept

    def keep(self, request: bytes, response: "Response", usage: "Usage") -> None:
        super().keep(request, response, usage)
        if request in self.unanswered:
            self.unanswered.remove(request)


class Setup(Value):
    """What a replay needs beside the record and the replies."""

    scope: str
    prompts: dict[str, Prompt] | None = None
    """Those of an optimizer's candidate."""
    sampling: dict[str, JsonValue] = {}
    """What an optimizer set on the model for this rollout."""


@dataclass(frozen=True)
class Kept:
    record: Record
    replies: Path
    setup: Setup


class Replays:
    """Any thread may offer an attempt."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "replays"
        self._lengths: dict[str, Counter[int]] = {}
        self._lock = threading.Lock()

    def offer(
        self, key: Key, record: Record, replies: Watched, program: dspy.Module | None = None, lm: dspy.LM | None = None
    ) -> None:
        """Keep a recorded attempt, unless its arm has enough of its length. An optimizer gives `program` and `lm`."""
        file, calls = self._file(key), record.usage.calls
        file.unlink(missing_ok=True)
        if record.outcome == "error" or not calls or replies.unanswered:
            return
        with self._lock:
            lengths = self._lengths.setdefault(record.arm, Counter())
            if lengths[calls] >= _OF_A_LENGTH or (calls not in lengths and len(lengths) >= _LENGTHS):
                return
            lengths[calls] += 1
        sampling = {name: lm.kwargs[name] for name in ("temperature", "rollout_id") if lm and name in lm.kwargs}
        setup = Setup(scope=replies.scope, prompts=prompts_of(program) if program else None, sampling=sampling)
        try:
            self._folder.mkdir(exist_ok=True)
            replies.file.replace(file.with_suffix(".jsonl"))
        except OSError as error:
            raise SystemFault(f"cannot write to {self._folder}: {error.strerror}") from None
        replace_text(file, setup.model_dump_json())

    def among(self, records: Iterable[tuple[Key, Record]]) -> list[Kept]:
        """The kept attempts among those that stand. They count toward the bounds of later offers."""
        found = []
        for key, record in records if self._folder.is_dir() else ():
            file = self._file(key)
            if record.outcome != "error" and file.is_file() and (replies := file.with_suffix(".jsonl")).is_file():
                found.append(Kept(record, replies, parse_stored(Setup, file.read_bytes(), str(file))))
                self._lengths.setdefault(record.arm, Counter())[record.usage.calls] += 1
        return found

    def _file(self, key: Key) -> Path:
        return self._folder / f"{hashlib.sha256(repr(tuple(key)).encode()).hexdigest()[:32]}.json"


@dataclass(frozen=True)
class Replayer:
    """Makes one arm's kept attempts again."""

    runner: "Runner"
    model: "ModelEntry"
    arm: Arm
    program: dspy.Module
    build: Callable[[], dspy.Module]
    """Loads the strategy anew, since it may draw at random while it is loaded."""

    def check(self, kept: Iterable[Kept], tasks: Mapping[str, Task], folder: Path) -> None:
        """Raises InputError if the strategy no longer does what it did. Attempts at other tasks are passed over."""
        if not (attempts := [each for each in kept if each.record.task in tasks]):
            return
        name, unproven = self.arm.name, 0
        # A replay never reaches the caller, so it has none, and an embedded model's weights are not loaded.
        settings = self.model.settings
        lm = ConfiguredLM(settings, Endpoint(cast("Caller", None), settings), ())
        for each in attempts:
            replays = self._replays(each, tasks[each.record.task], lm)
            if not (first := next(replays)):
                continue
            if first.is_the_worlds:
                unproven += 1
            elif all(other == first for other in replays):
                raise InputError(
                    f"cannot resume {folder}: {name} has changed: on task {each.record.task}, {first.what}. "
                    "Undo the change to the code or data that it uses, or choose another --out"
                )
            else:
                notice(f"{name} varies at random, so only its settings and Python files are known to be unchanged.")
                return
        if unproven:
            notice(f"{name}: {unproven} of {len(attempts)} replays were cut short, since a tool now answers otherwise.")

    def _replays(self, kept: Kept, task: Task, lm: dspy.LM) -> Iterator["_Departure | None"]:
        lm = lm.copy(**kept.setup.sampling) if kept.setup.sampling else lm
        for number in range(_BUILDS):
            program = self.build() if number else self.program.deepcopy()
            if kept.setup.prompts:
                _install(kept.setup.prompts, program)
            for _ in range(_REPLAYS_OF_A_BUILD):
                yield self._replay(kept, task, program, lm)

    def _replay(self, kept: Kept, task: Task, program: dspy.Module, lm: dspy.LM) -> "_Departure | None":
        was, runner, replies = kept.record, self.runner, _OnlyKept(kept.replies, kept.setup.scope)
        answers = iter([(each.answer, each.correction) for each in was.dialogue])
        verifier = _RecordedVerifier(was, runner.verifier.pins)
        means = runner.domain, verifier, runner.corpus, runner.servers, replies
        rollout = Rollout(self.arm, task, was.sample, *means, lambda *_: lambda _: next(answers, ("no", None)))
        now = rollout.run(program, lm)
        if replies.missed:
            departure = _Departure(f"its call {replies.served + 1} now sends other messages", replies.missed)
        elif verifier.missed is not None:
            departure = _Departure("it now makes another answer of the same replies", verifier.missed)
        elif now.outcome == "error":
            departure = _Departure(f"it now breaks ({now.error})")
        elif (now.usage.calls, _answer(now)) != (was.usage.calls, _answer(was)):
            departure = _Departure("it now ends otherwise on the same replies", (now.usage.calls, _answer(now)))
        else:
            return None
        results = zip(was.tool_calls, now.tool_calls, strict=False)
        moved = any((a.tool, a.arguments) == (b.tool, b.arguments) and a.result != b.result for a, b in results)
        return replace(departure, is_the_worlds=moved or now.cause == "TOOL")


@dataclass(frozen=True)
class _Departure:
    """How a replay differed from the record."""

    what: str
    detail: object = None
    is_the_worlds: bool = False
    """Whether a tool gave another result before it, which says nothing of the strategy."""


class _OnlyKept(Replies):
    """Ends the attempt at the first request that has no kept reply, so that none reaches the model."""

    served, missed = 0, b""

    def take(self, request: bytes) -> "tuple[Response, Usage]":
        if self.missed or not (kept := super().take(request)):
            self.missed = self.missed or request
            raise SystemFault("the request is not among those kept")
        self.served += 1
        return kept


class _RecordedVerifier:
    jobs = 1

    def __init__(self, record: Record, pins: dict[str, str]) -> None:
        self._verdicts, self.pins = {each.reply: each.verdict for each in record.rounds}, pins
        self.missed: str | None = None

    def verify(self, task: Task, reply: str) -> Verdict:
        if reply not in self._verdicts:
            self.missed = reply
            raise SystemFault("the answer is not among those recorded")
        return self._verdicts[reply]

    def close(self) -> None:
        pass


def _answer(record: Record) -> str | None:
    return None if record.scored_round is None else record.rounds[record.scored_round].reply


def _install(prompts: Mapping[str, Prompt], program: dspy.Module) -> None:
    """Demonstrations that the optimizer left alone stay the strategy's own objects, which may print otherwise."""
    own, demos = prompts_of(program), {name: each.demos for name, each in predictors(program).items()}
    install(prompts, program)
    for name, predictor in predictors(program).items():
        if own[name].demonstrations == prompts[name].demonstrations:
            predictor.demos = demos[name]
