"""Answers for the audit: a `refine.domains.ops.audit.Answers`."""

from collections.abc import Callable

from pydantic import JsonValue

from refine.core.task import Task
from refine.domains.ops.questions import QUESTIONS
from refine.domains.ops.questions.oracle import Oracle
from refine.domains.ops.questions.readings import Readings


def by_chain(task: Task, call: Callable[..., str]) -> JsonValue:
    """Rounded as the question asks."""
    question = QUESTIONS[task.id]
    value = question.answer(Readings(call))
    return round(value, question.shape.decimals or None) if isinstance(value, float) else value


def of_seed(task: Task, seed: int) -> JsonValue:
    return QUESTIONS[task.id].answer(Oracle(seed))
