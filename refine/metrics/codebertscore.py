"""CodeBERTScore (Zhou et al., 2023): the F1 of matching each token with its nearest in the other program."""

import functools
import string

import numpy as np
from pydantic import Field

from refine.core.task import Task
from refine.core.values import Value
from refine.metrics.encoder import Encoder, locate
from refine.metrics.metric import Metric, MetricContext, NoScore
from refine.records.record import Record
from refine.retrieval.embedding import Vectors

# Arithmetic and logical operators carry meaning, so the method keeps them.
_MASKED = frozenset(string.punctuation + string.whitespace) - frozenset("+-*/&|~")


class Settings(Value):
    model: str = Field(min_length=1)
    """A folder, or a repository on Hugging Face."""
    revision: str | None = None
    layer: int | None = Field(default=None, ge=1)
    """None for the last."""
    window: int = Field(default=512, ge=16, le=32768)


class CodeBertScore(Metric):
    def __init__(self, settings: Settings, context: MetricContext) -> None:
        files = locate(settings.model, settings.revision)
        self._encoder = Encoder(files, settings.layer, settings.window)
        self.pin = f"F1, model={files.name}, layer={settings.layer or 'last'}, window={settings.window}"
        # The arms of a run reach a task together, and share its reference.
        self._vectors = functools.lru_cache(maxsize=32)(self._encode)

    def scores(self, task: Task, record: Record) -> dict[str, float]:
        if not len(reference := self._vectors(task.prompt, task.reference or "")):
            raise NoScore("the task's reference is all punctuation")
        if not record.code.strip() or not len(answer := self._vectors(task.prompt, record.code)):
            return {"codebertscore": 0.0}
        return {"codebertscore": greedy_f1(answer, reference)}

    def _encode(self, request: str, code: str) -> Vectors:
        """The request is read before the code, as its context, and is not matched."""
        context = f"{request.strip()} \n"
        text = context + code.strip()
        vectors, spans = self._encoder.tokens(text)
        return vectors[[not _MASKED.issuperset(text[max(start, len(context)) : end]) for start, end in spans]]


def greedy_f1(answer: Vectors, reference: Vectors) -> float:
    """Of unit vectors, a row for each token."""
    cosines = answer @ reference.T
    precision, recall = (float(np.clip(cosines.max(axis=axis).mean(), 0, 1)) for axis in (1, 0))
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


METRIC = CodeBertScore
