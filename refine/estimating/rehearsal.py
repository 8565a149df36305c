"""A strategy against stand-ins for the model and the verifier, to count the calls and prompts that it would send."""

import json
from dataclasses import dataclass
from itertools import count

from dspy.clients.lm15_boundary import history_messages
from dspy.lm15 import Message, Request, Response
from dspy.lm15 import Usage as Reported

from refine.budgets import CHARACTERS_A_TOKEN
from refine.models.lm import ConfiguredLM
from refine.models.settings import ModelSettings
from refine.models.usage import Usage
from refine.runner.bench import Bench
from refine.runner.planning import Way
from refine.runner.rollout import Rollout
from refine.task import Task
from refine.verdict import Diagnostic, Verdict

_WITH_NO_REFERENCE = "word " * 250
_FAULT = Diagnostic(summary="Unsupported argument", detail="word " * 60)


def rehearse(way: Way, task: Task, bench: Bench, *, passes: bool) -> Usage | None:
    """Every answer is as long as the reference, and all pass or all fail. None if the strategy sees through it."""
    model = _Model(task, bench, way.arm.max_tokens, searches=not passes)
    # A failure that every feedback level reveals.
    stage = [each for each in bench.domain.stages[:2] if each not in bench.domain.hidden_stages][-1]
    verifier = _Verifier(None if passes else stage, bench.verifier.pins)
    lm = ConfiguredLM(ModelSettings(model="stand-in", temperature=way.arm.temperature), model)
    means = bench.domain, verifier, bench.corpus, bench.servers
    record = Rollout(way.arm, task, 0, *means, respondent=lambda *_: lambda _: ("no", None)).run(way.program, lm)
    if way.arm.answers and not passes:
        return None
    return None if record.scored_round is None else model.usage


class _Model:
    def __init__(self, task: Task, bench: Bench, max_tokens: int | None, *, searches: bool) -> None:
        self._task, self._bench, self._max_tokens, self._searches = task, bench, max_tokens, searches
        self._numbers = count()
        self.usage = Usage()

    def __deepcopy__(self, memo: object) -> "_Model":
        return self

    def complete(self, request: Request) -> Response:
        prompt = "".join(str(message.get("content")) for message in history_messages(request))
        reply = self._reply(prompt, next(self._numbers))
        written = len(reply) // CHARACTERS_A_TOKEN
        tokens = len(prompt) // CHARACTERS_A_TOKEN, min(written, self._max_tokens or written)
        self.usage += Usage(calls=1, input_tokens=tokens[0], output_tokens=tokens[1])
        return Response(None, request.model, Message.assistant(reply), "stop", Reported())

    def _reply(self, prompt: str, number: int) -> str:
        """No two are the same, since strategies stop at a repeat."""
        if self._searches and "finish()" in prompt and (tools := self._bench.corpus().tools):
            return f"{tools[0].__name__}({json.dumps(f'{self._task.prompt[:200]} {number}')})"
        return f"```{self._bench.domain.fence}\n{self._task.reference or _WITH_NO_REFERENCE}\n# {number}\n```"


@dataclass(frozen=True)
class _Verifier:
    failing_stage: str | None
    pins: dict[str, str]
    jobs: int = 1

    def verify(self, task: Task, reply: str) -> Verdict:
        if self.failing_stage is None:
            return Verdict(outcome="pass", code=reply)
        return Verdict(outcome="fail", stage=self.failing_stage, diagnostics=(_FAULT, _FAULT), code=reply)

    def close(self) -> None:
        pass
