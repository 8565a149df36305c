"""Metrics for finished runs, from their folders alone. Nothing is written into them."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from refine.analysis.setting import Setting
from refine.analysis.study import Study, StudyArm, StudyRun
from refine.core import domains as verifiers
from refine.core.console import notice
from refine.core.domains import Verifier
from refine.core.task import Suite
from refine.metrics.metric import Choice, MetricContext, choose
from refine.metrics.metric_set import MetricSet, open_metrics
from refine.models.budget import Budget, Limits
from refine.records.record import read_records


def measured(study: Study, specs: Sequence[str], limits: Limits, suite: Suite | None = None) -> Study:
    """The study with these metrics in its briefs, and their pins in its runs. `limits` are for this call alone.

    Stored scores are kept only under the same pin. A fault that would recur, or a limit, is raised.
    """
    if not (choices := choose(specs)):
        return study
    budget = Budget(limits)
    runs, arms = [], {}

    def verifier() -> Verifier:
        return setting.verifier()  # That of the run being measured.

    with ExitStack() as running:
        domains = dict.fromkeys(map(_domain, study.runs))
        panels = {name: _metric_set(choices, name, budget, verifier, running) for name in domains}
        for run in study.runs:
            metric_set = panels[_domain(run)]
            runs.append(replace(run, info=run.info.model_copy(update={"metrics": run.info.metrics | metric_set.pins})))
            with closing(Setting(run, suite)) as setting:
                for arm in _measured([arm for arm in study.arms if arm.run is run], run, metric_set, setting):
                    arms[arm.name] = replace(arm, run=runs[-1])
        for metric_set in panels.values():
            metric_set.report("To fill them in, repeat the command.")
    return replace(study, runs=tuple(runs), arms=tuple(arms[arm.name] for arm in study.arms))


def _domain(run: StudyRun) -> str:
    return run.domain.name


def _metric_set(
    choices: Sequence[Choice], domain: str, budget: Budget, verifier: Callable[[], Verifier], running: ExitStack
) -> MetricSet:
    metric_set = open_metrics(choices, MetricContext(verifiers.domain(domain), budget, verifier), running)
    if metric_set.models:
        budget.check(metric_set.models)
    return metric_set


def _measured(arms: Sequence[StudyArm], run: StudyRun, metric_set: MetricSet, setting: Setting) -> list[StudyArm]:
    stale = {name for name, pin in metric_set.pins.items() if run.info.metrics.get(name) != pin}
    for name in sorted(stale & run.info.metrics.keys()):
        notice(f"{run.info.name} holds {name} under other settings, so it is measured again.")

    def kept(scores: Mapping[str, float]) -> dict[str, float]:
        return {name: score for name, score in scores.items() if re.split("[.@]", name)[0] not in stale}

    task_of = setting.task if metric_set.plans else setting.recalled
    slim_records = {slim.key: slim for arm in arms for slim in arm.slim_records}
    scores = {key: kept(slim.metrics) for key, slim in slim_records.items()}
    if lacking := {key for key, slim in slim_records.items() if metric_set.lacks(slim.outcome, scores[key])}:
        wanted = (record for record in read_records(run.records) if record.key in lacking)
        records = (record.model_copy(update={"metrics": scores[record.key]}) for record in wanted)
        scores |= {record.key: record.metrics for record in metric_set.amended(records, len(lacking), task_of)}
    for fault in metric_set.stopped.values():
        raise fault  # Figures from whichever attempts came first would mislead.
    return [
        replace(arm, slim_records=[replace(slim, metrics=scores[slim.key]) for slim in arm.slim_records])
        for arm in arms
    ]
