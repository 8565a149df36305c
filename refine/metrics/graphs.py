"""What `structure` and `attributes` share: which two specifications are compared."""

from abc import abstractmethod

from refine.core.errors import InputError, SystemFault
from refine.core.specification import Specification
from refine.core.task import Task
from refine.core.values import Value
from refine.metrics.alignment import WORK
from refine.metrics.metric import Metric, MetricContext, NoScore, Recalled
from refine.metrics.similarity import Score
from refine.records.record import Record

METHOD = f"specifications 1, unit costs, work {WORK}"
"""The number goes up with any change to how programs are read or aligned."""


class GraphMetric(Metric):
    name: str
    plans = True
    threads = 4

    def __init__(self, settings: Value, context: MetricContext) -> None:
        specify, outline = context.domain.specify, context.domain.outline
        if not specify or not outline:
            raise InputError(f"the metric {self.name} compares graphs of resources, and {context.domain.name} has none")
        self._context, self._specify, self._outline = context, specify, outline

    @abstractmethod
    def compare(self, answer: Specification, reference: Specification) -> Score: ...

    def scores(self, task: Task, record: Record) -> dict[str, float]:
        # Attempts that need no plan are refused with the rest, or a mean would be of the failures alone.
        if isinstance(task, Recalled):
            raise NoScore("the task's files are needed, and its suite is not here or has changed; give --suite")
        if not self._context.verifier:
            raise NoScore("there is no verifier to plan with")
        verifier, code = self._context.verifier(), task.reference or ""
        may_plan = bool(record.code.strip()) and (record.outcome != "fail" or self._has_planned(record))

        def plan(text: str) -> Specification | None:
            return self._context.plans.of(self._specify, verifier, task, text)

        wanted = plan(code) if may_plan or record.drafts else None
        built = plan(record.code) if may_plan and wanted else None
        if wanted and not built and self._has_planned(record):
            raise SystemFault("an answer that planned when it was judged does not plan now")
        written = self._outline(code)
        pair = (built, wanted) if built and wanted else (self._outline(record.code), written)
        found = {self.name: self._score(*pair)}
        for answers, draft in enumerate(record.drafts):
            found[f"{self.name}@{answers}"] = self._score(draft, wanted or written)
        return {name: score.value for name, score in found.items()} | {
            f"{self.name}.exact": float(all(score.exact for score in found.values())),
            f"{self.name}.planned": float(built is not None),
        }

    def _has_planned(self, record: Record) -> bool:
        return record.outcome == "pass" or record.stage in self._context.domain.hidden_stages

    def _score(self, answer: Specification | None, reference: Specification) -> Score:
        if not reference.resources:
            raise NoScore("the reference declares no resource")
        return self.compare(answer, reference) if answer and answer.resources else Score(0.0, True)
