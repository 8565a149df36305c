"""Grades answers from their keys, with no server. It also owns the cluster that an agent's tools read."""

import re
import threading
from dataclasses import replace

from pydantic import JsonValue

from refine.core import limits
from refine.core.corpus import Corpus, open_corpus
from refine.core.errors import InputError
from refine.core.reasoning import without_reasoning
from refine.core.settings import VerifierSettings
from refine.core.task import Suite, Task
from refine.core.verdict import Diagnostic, Verdict
from refine.domains.ops.access import Access
from refine.domains.ops.extract import read_reply, written
from refine.domains.ops.fixture import PINS, Fixture
from refine.domains.ops.grading import is_null, is_right
from refine.domains.ops.key import Key
from refine.sandbox.jobs import default_jobs

_NO_ANSWER = Diagnostic(summary="The reply holds no answer", detail='Give {"answer": VALUE} in a json fence.')
_DEFLECTS = re.compile(
    r"\b(?:I (?:cannot|can.t|could not|couldn.t|do not|don.t)"
    r"|unable to|you (?:can|could|should|need)|please|kubectl)\b",
    re.IGNORECASE,
)


class OpsVerifier:
    def __init__(self, suite: Suite, settings: VerifierSettings, given: Access | None = None) -> None:
        if settings.toolchain not in (None, "current", suite.toolchain):
            raise InputError(f"ops has no toolchain {settings.toolchain}: choose a seed with the suite, as in ops:1")
        seeded = re.fullmatch(r"seed-(\d+)", suite.toolchain)
        self.seed, self.jobs = int(seeded[1]) if seeded else 0, settings.jobs or default_jobs()
        self._given = given or Access(None, None)
        self._is_own = bool(self._given.kubeconfig or self._given.prometheus)
        self._fixture = Fixture(self.seed)
        self._corpus: Corpus | None = None
        self._opening = threading.Lock()

    @property
    def pins(self) -> dict[str, str]:
        return {"toolchain": "own-cluster"} if self._is_own else {"toolchain": f"seed-{self.seed}", **PINS}

    def access(self) -> Access:
        """The first call starts the fixture, unless the user named a cluster. Raises SystemFault."""
        if self._is_own:
            return self._given
        access = self._fixture.access()
        return replace(access, load_tests=self._given.load_tests or access.load_tests)

    def corpus(self) -> Corpus:
        """The tools that an agent would get, for an audit."""
        with self._opening:
            self._corpus = self._corpus or open_corpus("ops", self)
            return self._corpus

    def check(self) -> None:
        """Raises SystemFault if a server of the fixture has died."""
        self._fixture.check()

    def verify(self, task: Task, reply: str) -> Verdict:
        if len(reply) > limits.REPLY_BYTES:
            said = Diagnostic(summary=f"The reply is longer than {limits.REPLY_BYTES:,} characters")
            return Verdict(outcome="undecided", stage="extract", cause="SIZE_LIMIT", diagnostics=(said,))
        given, reading = read_reply(reply)
        return self._graded(task, given, without_reasoning(reply).strip()).model_copy(update={"reading": reading})

    def _graded(self, task: Task, given: list[JsonValue], prose: str) -> Verdict:
        code = "\n".join(map(written, given))
        if not task.details and (given or prose):
            return Verdict(outcome="pass", code=written(given[-1] if given else prose))
        if not given:
            cause = "DEFLECTION" if _DEFLECTS.search(prose) else "NO_ANSWER"
            return Verdict(outcome="fail", stage="extract", cause=cause, diagnostics=(_NO_ANSWER,))
        key = Key.model_validate(task.details)
        try:
            wrong = [value for value in given if not is_right(key, value)]
        except OSError as fault:
            return Verdict(outcome="error", cause="VERIFIER", diagnostics=(Diagnostic(summary=str(fault)),), code=code)
        if not wrong:
            return Verdict(outcome="pass", code=code)
        if all(value in ("", []) for value in wrong) or any(map(is_null, wrong)):
            cause = "DEFLECTION"
        elif key.value is None:
            cause = "INVENTED_ANSWER"
        else:
            cause = "DEFLECTION" if any(_DEFLECTS.search(str(value)) for value in wrong) else "WRONG_VALUE"
        return Verdict(outcome="fail", stage="answer", cause=cause, diagnostics=(_expected(key),), code=code)

    def close(self) -> None:
        self._fixture.close()


def _expected(key: Key) -> Diagnostic:
    if key.value is None:
        return Diagnostic(summary="The cluster holds no answer, so null is right")
    if key.kind in ("csv", "plot"):
        return Diagnostic(summary=f"The answer names no {key.kind} file that holds just the samples asked for")
    within = f", within {key.tolerance:g}" if key.tolerance else ""
    return Diagnostic(summary=f"The right answer is {key.value}{within}")
