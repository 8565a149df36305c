"""What the attempts that a folder lacks would use."""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from refine.analysis.summary import total_usage
from refine.answering.choice import ORACLE
from refine.console import notice
from refine.errors import SystemFault
from refine.estimating.reach import check_reach
from refine.estimating.rehearsal import rehearse
from refine.models.prices import price_of
from refine.models.settings import ModelSettings
from refine.models.usage import Usage
from refine.optimizing.candidates import folder_of_arm, read_candidates
from refine.runner.briefs import Brief, read_briefs
from refine.runner.experiment import Experiment
from refine.runner.planning import Planned, Way, planned
from refine.values import Value

ENOUGH_RECORDS = 5
_REHEARSED_TASKS = 8
# Three examples with their answers and feedback, and a new instruction.
_REFLECTION = Usage(calls=1, input_tokens=5000, output_tokens=1000)


class ArmEstimate(Value):
    name: str
    attempts: int
    """Still to be made."""
    rollouts: int
    """The most that its optimizer may still make. They are in `low` and `high`."""
    basis: Literal["records", "rehearsal"]
    low: Usage | None
    """If every first answer passes. None if the strategy could not be rehearsed."""
    high: Usage | None
    """If every round and step is used. It is no limit: a model may write far more than a reference holds."""


class Estimate(Value):
    done: int
    """Attempts that the folder already has."""
    arms: tuple[ArmEstimate, ...]
    low: Usage | None
    high: Usage | None


def estimate_experiment(experiment: Experiment, out: Path | None) -> Estimate:
    with planned(experiment, out) as plan:
        resumes = plan.folder.contents_after(plan.work.contents) is not None
        plan.work.check()
        models = [*(model for way in plan.ways.values() for model in way.models), *plan.work.panel.models]
        for model in {(model.model, model.api_base): model for model in models}.values():
            check_reach(model)
        _try_the_verifier(plan)
        plan.bench.prepare(way.program for way in plan.ways.values())
        briefs = read_briefs(plan.folder.records) if resumes else {}
        scored = {arm: [brief for brief in each if brief.outcome != "error"] for arm, each in briefs.items()}
        done = {brief.key for each in scored.values() for brief in each}
        keys = [key for batch in plan.work.batches for key in batch.keys]
        left = Counter(key.arm for key in keys if key not in done)
        arms = tuple(_arm(plan, name, left[name], scored.get(name, [])) for name in plan.ways)
    if plan.work.panel.models:
        notice("The judge's calls, one for each attempt, are not in the estimate.")
    if any(way.arm.answers not in (None, ORACLE) for way in plan.ways.values()):
        notice("The calls of the model that answers questions are not in the estimate.")
    low, high = _total([arm.low for arm in arms]), _total([arm.high for arm in arms])
    return Estimate(done=len(keys) - left.total(), arms=arms, low=low, high=high)


def _try_the_verifier(plan: Planned) -> None:
    if task := next((task for task in plan.work.tasks if task.reference), None):
        verdict = plan.bench.verifier.verify(task, task.reference or "")
        if verdict.outcome == "error":
            raise SystemFault(f"the verifier broke: {' '.join(map(str, verdict.diagnostics))}")


def _arm(plan: Planned, name: str, attempts: int, scored: Sequence[Brief]) -> ArmEstimate:
    way, rollouts, reflections = plan.ways[name], 0, Usage()
    if way.search and attempts:
        finished = read_candidates(folder_of_arm(plan.folder.path, name))
        left = [fit.optimizer for fit in way.search.fits if fit.name not in finished]
        rollouts = sum(each.rollouts for each in left)
        if reflecting := way.search.reflecting:
            reflections = _scaled(_priced(_REFLECTION, reflecting), sum(each.reflections for each in left))
    has_records = len(scored) >= ENOUGH_RECORDS
    low: Usage | None
    high: Usage | None
    if has_records or not attempts:
        low = high = _scaled(total_usage(scored), (attempts + rollouts) / max(1, len(scored))) + reflections
    else:
        low, high = (_rehearsed(plan, way, attempts + rollouts, reflections, passes=each) for each in (True, False))
    basis: Literal["records", "rehearsal"] = "records" if has_records or not attempts else "rehearsal"
    return ArmEstimate(name=name, attempts=attempts, rollouts=rollouts, basis=basis, low=low, high=high)


def _rehearsed(plan: Planned, way: Way, attempts: int, besides: Usage, *, passes: bool) -> Usage | None:
    tasks = random.Random(0).sample(plan.work.tasks, min(_REHEARSED_TASKS, len(plan.work.tasks)))
    total = _total([rehearse(way, task, plan.bench, passes=passes) for task in tasks])
    return total and _priced(_scaled(total, attempts / len(tasks)), way.model) + besides


def _priced(usage: Usage, model: ModelSettings) -> Usage:
    price = price_of(model)
    cost = price and (usage.input_tokens or 0) * price.input + (usage.output_tokens or 0) * price.output
    return usage.model_copy(update={"cost": cost})


def _scaled(usage: Usage, factor: float) -> Usage:
    counts = usage.model_dump(include={"calls", "input_tokens", "output_tokens"}, exclude_none=True)
    cost = None if usage.cost is None else usage.cost * factor
    return Usage(**{name: round(count * factor) for name, count in counts.items()}, cost=cost)


def _total(parts: Sequence[Usage | None]) -> Usage | None:
    return None if None in parts else sum(filter(None, parts), Usage())
