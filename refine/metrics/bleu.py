"""BLEU-4 of an answer's code against the reference, on words split at white space, as IaC-Eval computes it."""

from sacrebleu.metrics import BLEU

from refine.core.task import Task
from refine.core.values import Value
from refine.metrics.metric import Metric, MetricContext
from refine.records.record import Record


class Bleu(Metric):
    def __init__(self, settings: Value, context: MetricContext) -> None:
        self._bleu = BLEU(tokenize="none", smooth_method="exp")
        self._score("", "")  # sacrebleu signs only once it has seen how many references there are.
        self.pin = f"sacrebleu {self._bleu.get_signature()}"

    def scores(self, task: Task, record: Record) -> dict[str, float]:
        return {"bleu": self._score(record.code, task.reference or "")}

    def _score(self, code: str, reference: str) -> float:
        # A corpus of one: `sentence_score` computes the same, but logs advice at every call.
        return min(self._bleu.corpus_score([code], [[reference]]).score / 100, 1.0)


METRIC = Bleu
