"""The respondents of one command. Only they hold a reference on a strategy's behalf."""

import threading
from contextlib import ExitStack
from functools import partial

import dspy

from refine.core.claims import Claim, facts_of
from refine.core.console import notice
from refine.core.dialogue import Answer, Question, Respondent
from refine.core.domains import Domain, Verifier
from refine.core.errors import InputError
from refine.core.task import Task
from refine.models.budget import Budget
from refine.models.connection import connect
from refine.models.meter import Meter
from refine.models.settings import ModelEntry
from refine.strategy.answering.choice import ORACLE, PERSON, other_model
from refine.strategy.answering.model import model_respondent
from refine.strategy.answering.person import person


class Respondents:
    """Any thread may use it."""

    def __init__(self, domain: Domain, verifier: Verifier, budget: Budget) -> None:
        self._domain, self._verifier, self._budget = domain, verifier, budget
        self._truths: dict[str, frozenset[Claim]] = {}
        self._models: dict[str, dspy.LM] = {}
        self._running, self._lock = ExitStack(), threading.Lock()

    def of(self, answers: str | None, task: Task, own: dspy.LM, meter: Meter) -> Respondent | None:
        """`own` is the arm's model."""
        if answers in (None, PERSON):
            return person if answers else None
        if answers == ORACLE:
            return partial(self._oracle, task)
        return partial(model_respondent, task, self._other(answers or "") or own.copy(temperature=0), meter)

    def _oracle(self, task: Task, question: Question) -> tuple[Answer, None]:
        if question.claim is None:
            raise InputError("the oracle cannot answer a question in free words; give --answers model")
        if task.id not in self._truths:
            specify, outline = self._domain.specify, self._domain.outline
            if not specify or not outline:
                raise InputError(f"there is no oracle for {self._domain.name}; give --answers model")
            if (truth := specify(self._verifier, task, task.reference or "")) is None:
                notice(f"The reference of {task.id} does not plan, so the oracle answers from its text.")
            self._truths[task.id] = facts_of(truth or outline(task.reference or ""))
        return "yes" if question.claim in self._truths[task.id] else "no", None

    def _other(self, answers: str) -> dspy.LM | None:
        with self._lock:
            if answers not in self._models and (settings := other_model(answers)):
                model = ModelEntry(**dict(settings))
                connection = connect(model.settings, model.calls_at_once, self._budget)
                lm = self._running.enter_context(connection).lm
                self._models[answers] = lm.copy(temperature=0) if model.temperature is None else lm
            return self._models.get(answers)

    def close(self) -> None:
        self._running.close()
