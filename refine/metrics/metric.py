"""What a metric is, and how one is found by its specification."""

import importlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pydantic import ValidationError

from refine.core.domains import Domain, Verifier
from refine.core.errors import InputError, unknown
from refine.core.spec import Spec, parse_spec
from refine.core.task import Task
from refine.core.values import Value
from refine.metrics.plans import Plans
from refine.models.budget import Budget
from refine.models.settings import ModelSettings
from refine.records.manifest import TaskEntry
from refine.records.record import Record

# Each module has `Settings`, a Value, and `METRIC`, which is called with those settings and the means.
_METRICS = {
    "attributes": "refine.metrics.attributes",
    "bleu": "refine.metrics.bleu",
    "codebertscore": "refine.metrics.codebertscore",
    "judge": "refine.metrics.judge",
    "structure": "refine.metrics.structure",
}


@dataclass(frozen=True)
class MetricContext:
    domain: Domain
    budget: Budget
    verifier: Callable[[], Verifier] | None = None
    """The run's own, which whoever gives it also closes."""
    plans: Plans = field(default_factory=Plans)


class Recalled(Task):
    """A task as a run's folder has it: without the policy and the files that it may have had."""

    @classmethod
    def of(cls, entry: TaskEntry) -> "Recalled":
        return cls(**dict(entry.task()))


class NoScore(Exception):
    """This attempt cannot be scored, though nothing broke. The message is a reason that many attempts may share."""


class Metric(ABC):
    """Making one checks its settings and calls no model."""

    pin: str
    """All that decides a score. Scores under different pins are never mixed."""
    needs_reference = True
    plans = False
    """Whether it needs the verifier, and the files of a task."""
    models: Sequence[ModelSettings] = ()
    """Those that it pays for."""
    threads = 1
    """How many attempts are worth measuring at once."""

    @abstractmethod
    def scores(self, task: Task, record: Record) -> dict[str, float]:
        """The main score under the metric's name, and any others as `name.part` or `name@round`.

        Any thread may call it.
        """

    def close(self) -> None:  # noqa: B027 (most hold nothing)
        """Calls under way may fail."""


@dataclass(frozen=True)
class Choice:
    """A metric that the user named, with settings that have been checked."""

    name: str
    settings: Value

    def open(self, context: MetricContext) -> Metric:
        if not context.domain.has_programs:
            raise InputError(f"the metric {self.name} scores programs, and {context.domain.name} has none")
        metric: Metric = importlib.import_module(_METRICS[self.name]).METRIC(self.settings, context)
        return metric


def parse(text: str) -> Spec:
    try:
        return parse_spec(text)
    except InputError:
        advice = "Write it as bleu or judge(model=openai/x), with quotes around a value that holds a space"
        shown = re.sub(r"(?is)(header\w*).*", r"\1...", text)  # What follows may be a credential.
        raise InputError(f"cannot read the metric {shown!r}. {advice}") from None


def choose(texts: Sequence[str]) -> list[Choice]:
    chosen: dict[str, Choice] = {}
    for spec in map(parse, texts):
        choice = _checked(spec)
        if chosen.setdefault(choice.name, choice) != choice:
            raise InputError(f"the metric {choice.name} is given twice, with different settings; choose one")
    return list(chosen.values())


def _checked(spec: Spec) -> Choice:
    if spec.name not in _METRICS:
        raise unknown("metric", spec.name, _METRICS)
    kind: type[Value] = importlib.import_module(_METRICS[spec.name]).Settings
    if (spec.inner or spec.settings) and not kind.model_fields:
        raise InputError(f"the metric {spec.name} has no settings")
    if spec.inner:
        raise InputError(f"the metric {spec.name} takes only named settings, such as {next(iter(kind.model_fields))}=")
    for key in dict(spec.settings).keys() - kind.model_fields:
        raise unknown(f"{spec.name} setting", key, kind.model_fields)
    try:
        return Choice(spec.name, kind.model_validate(dict(spec.settings)))
    except ValidationError as error:
        problem = error.errors()[0]
        key, message = str(problem["loc"][0]), problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "missing":
            raise InputError(f"the metric {spec.name} needs a {key}: write '{spec.name}({key}=...)'") from None
        raise InputError(f"the metric {spec.name}: {key}: {message}") from None
