"""The answers of one attempt as they are judged, and the record that they add up to."""

import time

from refine.errors import SystemFault
from refine.files import storable_text
from refine.models.usage import Usage
from refine.redaction import one_line
from refine.runner.differences import sampling
from refine.runner.manifest import Arm
from refine.runner.records import Record, Round
from refine.task import Task
from refine.verdict import Verdict
from refine.verifiers import Verifier


class Rounds:
    def __init__(self, arm: Arm, task: Task, sample: int, verifier: Verifier) -> None:
        self._arm, self._task, self._sample, self._verifier = arm, task, sample, verifier
        self._started = time.monotonic()
        self.judged: list[Round] = []
        self._shortfalls: dict[int, str | None] = {}

    def find(self, reply: str) -> int | None:
        """The latest round with this very text."""
        reply = storable_text(reply)
        return next((index for index in reversed(range(len(self.judged))) if self.judged[index].reply == reply), None)

    def judge(self, reply: str, raw: str = "", reasoning: str = "", *, shortfall: str | None = None) -> int:
        """Add a round and return its index. A text is verified once, however often it is given."""
        reply = storable_text(reply)
        earlier = self.find(reply)
        verdict = self._verifier.verify(self._task, reply) if earlier is None else self.judged[earlier].verdict
        self._shortfalls[len(self.judged)] = shortfall
        whole, is_cut = raw if raw and raw != reply else None, shortfall == "TRUNCATED"
        self.judged.append(
            Round(reply=reply, raw=whole, reasoning=reasoning or None, truncated=is_cut, verdict=verdict)
        )
        if verdict.outcome == "error":
            raise SystemFault(f"the verifier broke: {' '.join(map(str, verdict.diagnostics)) or verdict.cause}")
        return len(self.judged) - 1

    def scored(self, index: int, usage: Usage, cause: str | None = None) -> Record:
        """The record of the answer in round `index`. If it fails, `cause` replaces the verifier's."""
        final = self.judged[index]
        cause = cause or ("TRUNCATED" if final.truncated else self._shortfalls.get(index))
        verdict = final.verdict
        if cause and verdict.outcome == "fail":
            verdict = verdict.model_copy(update={"cause": cause})
        return self._record(verdict, usage, index)

    def unanswered(self, stage: str, cause: str, usage: Usage) -> Record:
        return self._record(Verdict(outcome="fail", stage=stage, cause=cause), usage)

    def broken(self, cause: str, error: object, usage: Usage) -> Record:
        return self._record(Verdict(outcome="error", cause=cause), usage, error=one_line(error))

    def _record(self, verdict: Verdict, usage: Usage, index: int | None = None, error: str | None = None) -> Record:
        return Record(
            arm=self._arm.name,
            task=self._task.id,
            sample=self._sample,
            outcome=verdict.outcome,
            stage=verdict.stage,
            cause=verdict.cause,
            strategy=self._arm.strategy,
            model=self._arm.model,
            settings=sampling(self._arm),
            level=self._arm.level,
            feedback=self._arm.feedback,
            code=verdict.code,
            truncated=index is not None and self.judged[index].truncated,
            error=error,
            rounds=tuple(self.judged),
            scored_round=index,
            usage=usage,
            seconds=round(time.monotonic() - self._started, 3),
        )
