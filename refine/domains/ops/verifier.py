"""Grades answers from their keys, with no server. It also owns the cluster that an agent's tools read."""

import re
import threading
from dataclasses import dataclass, field, replace

from pydantic import JsonValue

from refine.core.corpus import Corpus, open_corpus
from refine.core.errors import InputError
from refine.core.reasoning import without_reasoning
from refine.core.settings import VerifierSettings
from refine.core.stages import Answer, Stage
from refine.core.task import Suite, Task
from refine.core.verdict import Diagnostic, Verdict
from refine.domains.ops.access import Access
from refine.domains.ops.extract import read_reply, written
from refine.domains.ops.fixture import PINS, Fixture
from refine.domains.ops.grading import is_null, is_right
from refine.domains.ops.key import Key
from refine.domains.verifier import StagedVerifier

_NO_ANSWER = Diagnostic(summary="The reply holds no answer", detail='Give {"answer": VALUE} in a json fence.')
_DEFLECTS = re.compile(
    r"\b(?:I (?:cannot|can.t|could not|couldn.t|do not|don.t)"
    r"|unable to|you (?:can|could|should|need)|please|kubectl)\b",
    re.IGNORECASE,
)


class OpsVerifier(StagedVerifier):
    def __init__(self, suite: Suite, settings: VerifierSettings, given: Access | None = None) -> None:
        super().__init__("ops", settings)
        if settings.toolchain not in (None, "current", suite.toolchain):
            raise InputError(f"ops has no toolchain {settings.toolchain}: choose a seed with the suite, as in ops:1")
        seeded = re.fullmatch(r"seed-(\d+)", suite.toolchain)
        self.seed = int(seeded[1]) if seeded else 0
        self._given = given or Access(None, None)
        self._is_own = bool(self._given.kubeconfig or self._given.prometheus)
        self._fixture = Fixture(self.seed)
        self._corpus: Corpus | None = None
        self._opening = threading.Lock()

    @property
    def pins(self) -> dict[str, str]:
        return {"toolchain": "own-cluster"} if self._is_own else {"toolchain": f"seed-{self.seed}", **PINS}

    def access(self) -> Access:
        """Return the cluster's addresses. Unless the user named one, the first call starts it. Raises SystemFault."""
        if self._is_own:
            return self._given
        access = self._fixture.access()
        return replace(access, load_tests=self._given.load_tests or access.load_tests)

    def corpus(self) -> Corpus:
        """Return the tools that an agent would get, for an audit."""
        with self._opening:
            self._corpus = self._corpus or open_corpus("ops", self)
            return self._corpus

    def check(self) -> None:
        """Raises SystemFault if a server of the fixture has died."""
        self._fixture.check()

    def _new_answer(self, task: Task, reply: str) -> Answer:
        return OpsAnswer(task, reply)

    def close(self) -> None:
        self._fixture.close()


@dataclass
class OpsAnswer(Answer):
    values: list[JsonValue] = field(default_factory=list)
    """The values that the reply gives as its answer."""


def _extract(answer: OpsAnswer) -> Verdict:
    """Read the values from the reply. For a user's own question, which has no key, prose is an answer too."""
    answer.values, reading = read_reply(answer.reply)
    values, prose = answer.values, without_reasoning(answer.reply).strip()
    if not answer.task.details and (values or prose):
        return Verdict(outcome="pass", code=written(values[-1] if values else prose), reading=reading)
    if not values:
        cause = "DEFLECTION" if _DEFLECTS.search(prose) else "NO_ANSWER"
        return Verdict(outcome="fail", cause=cause, diagnostics=(_NO_ANSWER,), reading=reading)
    return Verdict(outcome="pass", code="\n".join(map(written, values)), reading=reading)


def _grade(answer: OpsAnswer) -> Verdict | None:
    """Compare every value with the task's key, if it has one."""
    if not answer.task.details:
        return None
    key = Key.model_validate(answer.task.details)
    if not (wrong := [value for value in answer.values if not is_right(key, value)]):
        return None
    if all(value in ("", []) for value in wrong) or any(map(is_null, wrong)):
        cause = "DEFLECTION"
    elif key.value is None:
        cause = "INVENTED_ANSWER"
    else:
        cause = "DEFLECTION" if any(_DEFLECTS.search(str(value)) for value in wrong) else "WRONG_VALUE"
    return Verdict(outcome="fail", cause=cause, diagnostics=(_expected(key),))


EXTRACT = Stage("extract", _extract)
ANSWER = Stage("answer", _grade)


def _expected(key: Key) -> Diagnostic:
    if key.value is None:
        return Diagnostic(summary="The cluster holds no answer, so null is right")
    if key.kind in ("csv", "plot"):
        return Diagnostic(summary=f"The answer names no {key.kind} file that holds just the samples asked for")
    within = f", within {key.tolerance:g}" if key.tolerance else ""
    return Diagnostic(summary=f"The right answer is {key.value}{within}")
