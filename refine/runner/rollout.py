"""One run of a strategy on one task, from setting its context to its record."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import dspy

from refine.core.corpus import Corpus
from refine.core.dialogue import Dialogue, Respondent
from refine.core.domains import Domain, Verifier
from refine.core.errors import InputError, OutOfBudget, SystemFault
from refine.core.feedback import Feedback, reveal
from refine.core.redaction import one_line
from refine.core.task import Task
from refine.models.adapter import PlainAdapter
from refine.models.faults import EndpointFault
from refine.models.meter import Meter, Reply
from refine.models.replies import Replies
from refine.records.manifest import Arm
from refine.records.record import Record
from refine.runner.arms import following
from refine.runner.rounds import EARLIER, Rounds, blamed
from refine.strategy.agents.activity import Activity
from refine.strategy.attempt import Attempt
from refine.strategy.mcp.servers import Servers
from refine.strategy.recorder import Recorder

_UNJUDGED = "This answer is not judged."


class Rollout:
    def __init__(
        self,
        arm: Arm,
        task: Task,
        sample: int,
        domain: Domain,
        verifier: Verifier,
        corpus: Callable[[], Corpus],
        servers: Servers | None = None,
        replies: Replies | None = None,
        respondent: Callable[[dspy.LM, Meter], Respondent | None] = lambda lm, meter: None,
    ) -> None:
        """Without the `servers` of a run, an MCP server lasts for this one attempt."""
        self._corpus = corpus
        self._own_servers = Servers(domain, verifier, corpus)
        self.activity = Activity(corpus, servers or self._own_servers, domain)
        self._task, self._domain, self._level = task.at(arm.level), domain, arm.feedback or "build"
        self._target = domain.target(verifier.pins)
        self._earlier = task.earlier if arm.memory else None
        self._rounds = Rounds(arm, task, sample, verifier)
        self._meter = Meter(task.id, sample, replies)
        self._dialogue, self._respondent = Dialogue(), respondent
        self._answers_meter = Meter(f"{task.id} answers", sample, replies)
        self._calls_judged = 0
        self._verifier_fault: SystemFault | None = None
        self.recorder = Recorder()

    def run(self, program: dspy.Module, lm: dspy.LM) -> Record:
        """Raises only InputError and OutOfBudget, for what every other attempt would meet too."""
        self._dialogue.respondent = self._respondent(lm, self._answers_meter)
        with closing(self._own_servers):
            record = self._attempt(program, lm)
        notices = (*self.activity.notices, *self._meter.notices)
        done = {"tool_calls": tuple(self.activity.tool_calls), "notices": notices}
        asked = {"dialogue": tuple(self._dialogue.exchanges), "drafts": tuple(self._dialogue.drafts)}
        return blamed(record.model_copy(update=done | asked), self._task, self._domain)

    def _attempt(self, program: dspy.Module, lm: dspy.LM) -> Record:
        try:
            request = self._task.prompt
            if self._earlier:
                request = following(self._earlier, self._first_turn(program, lm, self._earlier), request)
            with self._context(lm, self._check):
                answer = program(request=request).answer
            if not isinstance(answer, str):
                raise TypeError(f"the answer is {type(answer).__name__}, not text")
            return self._fault() or self._rounds.scored(self._judge(answer, returned=True), self._meter.usage)
        except (InputError, OutOfBudget):
            raise
        except dspy.ContextWindowExceededError as error:
            record = self._fault() or self._cut_short("CONTEXT_OVERFLOW")
            is_overflow = record.cause == "CONTEXT_OVERFLOW"
            return record.model_copy(update={"error": one_line(error.message)}) if is_overflow else record
        except dspy.AdapterParseError:
            return self._fault() or self._cut_short(self._meter.shortfall or "MALFORMED_REPLY")
        except Exception as error:
            message = f"the strategy raised {type(error).__name__}: {error}"
            return self._fault() or self._rounds.broken("STRATEGY", message, self._meter.usage)

    def _first_turn(self, program: dspy.Module, lm: dspy.LM, question: str) -> str:
        """It is not judged: the task's key is the follow-up's, so `check` says the same of every answer."""
        activity, answer = self.activity, ""
        try:
            with self._context(lm, lambda code, _: Feedback(passed=True, repairable=False, text=_UNJUDGED, code=code)):
                answer = program(request=question).answer
        except (dspy.ContextWindowExceededError, dspy.AdapterParseError):
            activity.notices.append("there was no answer")
        activity.notices[:] = [EARLIER + notice for notice in activity.notices]
        activity.tool_calls[:] = [call.model_copy(update={"earlier": True}) for call in activity.tool_calls]
        return answer

    @contextmanager
    def _context(self, lm: dspy.LM, check: Callable[[str, int], Feedback]) -> Iterator[None]:
        language, fence, wording = self._domain.language, self._domain.fence, self._domain.wording
        with dspy.context(
            lm=lm,
            adapter=PlainAdapter(language, fence, self._target),
            callbacks=[*dspy.settings.callbacks, self.recorder],
            # DSPy's defaults keep ten thousand calls in memory.
            disable_history=True,
            trace=[],
            refine_attempt=Attempt(
                self._domain.name, language, fence, check, self._corpus, self.activity, self._dialogue, wording
            ),
            refine_meter=self._meter,
        ):
            yield

    def _check(self, answer: str, tokens: int) -> Feedback:
        index = self._judge(answer)
        judged = self._rounds.judged[index]
        feedback = reveal(judged.verdict, self._task, self._domain, self._level, tokens)
        self._rounds.judged[index] = judged.model_copy(update={"feedback": feedback.text})
        return feedback

    def _judge(self, answer: str, *, returned: bool = False) -> int:
        # The same text is a new round only if the model wrote it again.
        index = self._rounds.find(answer)
        is_latest = index == len(self._rounds.judged) - 1
        if index is not None and (self._calls_judged == self._meter.usage.calls or (returned and not is_latest)):
            return index
        self._calls_judged = self._meter.usage.calls
        with self.recorder.step("verify", {"answer": answer}) as outputs:
            source = self._meter.source_of(answer) or Reply(answer, answer, "", None)
            try:
                index = self._rounds.judge(answer, source.raw, source.reasoning, shortfall=source.shortfall)
            except SystemFault as fault:
                self._verifier_fault = fault
                raise
            judged = self._rounds.judged
            noticed = self.activity.notices[sum(len(each.notices) for each in judged) :]
            judged[index] = judged[index].model_copy(update={"notices": tuple(noticed)})
            outputs.update(judged[index].verdict.model_dump(mode="json", exclude_defaults=True))
        return index

    def _fault(self) -> Record | None:
        """A fault counts even if the strategy caught it and went on."""
        of_answers = self._answers_meter.fault or self._dialogue.fault
        for fault in (self._meter.fault, of_answers):
            if isinstance(fault, InputError | OutOfBudget):
                raise fault
        # Beside the endpoint, a call can fail only at writing down its reply or its price.
        of_call = self._meter.fault.cause if isinstance(self._meter.fault, EndpointFault) else "STORAGE"
        faults = {of_call: self._meter.fault, "VERIFIER": self._verifier_fault, "TOOL": self.activity.fault}
        for cause, fault in (faults | {"RESPONDENT": of_answers}).items():
            if fault:
                return self._rounds.broken(cause, fault, self._meter.usage)
        return None

    def _cut_short(self, cause: str) -> Record:
        """Asking again would end the same way, so the attempt is scored: on its last answer, if it gave one."""
        if self._rounds.judged:
            return self._rounds.scored(len(self._rounds.judged) - 1, self._meter.usage, cause)
        return self._rounds.unanswered(self._domain.stages[0], cause, self._meter.usage)
