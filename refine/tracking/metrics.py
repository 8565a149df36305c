"""Each arm's figures under MLflow's names. They are the same in every arm, so that its charts line them up."""

import re
from collections.abc import Iterator, Sequence

from refine.analysis.comparison import ArmResult, Interval
from refine.analysis.means import carried, is_score
from refine.analysis.summary import ArmSummary

Points = dict[tuple[str, int], float]
"""By name and step."""
_Point = tuple[str, int, float | None]


def totals(arm: ArmSummary, among: Sequence[ArmSummary]) -> dict[str, float]:
    """What only others of `among` met is 0. What is unknown is left out."""
    low, high = arm.ci or (None, None)
    values = {
        "pass_rate": arm.rate,
        "pass_rate_low": low,
        "pass_rate_high": high,
        **arm.model_dump(include={"tasks", "n", "passed", "undecided", "errors", "truncated", "calls_per_task"}),
        **arm.usage.model_dump(exclude={"seconds"}),
        **{f"failed_{legal(stage)}": arm.stages.get(stage, 0) for each in among for stage in each.stages},
        **{f"cause/{legal(cause)}": arm.causes.get(cause, 0) for each in among for cause in each.causes},
    }
    if any(each.first_round_rate is not None for each in among):
        values["first_round_rate"] = arm.rate if arm.first_round_rate is None else arm.first_round_rate
    for name in ("lifted_pins", "warned"):
        if any(getattr(each, name) for each in among):
            values[name] = getattr(arm, name)
    if any(each.trained_on for each in among):
        values["trained_on"] = len(arm.trained_on)
    for name, mark in arm.marks.items():
        values[f"mark/{legal(name)}"] = mark.true / mark.n
    if axes := [axis for each in among if each.questions for axis in each.questions.by_axis]:
        asked = arm.questions
        values["questions/per_attempt"] = asked.per_attempt if asked else 0
        values["questions/answered_yes"] = asked.yes if asked else None
        values |= {f"questions/{axis}": asked.by_axis[axis] if asked else 0 for axis in axes}
    if found := arm.without_last:
        name, (low, high) = f"without_{legal(found.stage)}/pass_rate", found.ci or (None, None)
        values |= {name: found.rate, f"{name}_low": low, f"{name}_high": high}
        values[f"without_{legal(found.stage)}/passed"] = found.passed
    if sound := arm.sound:
        low, high = sound.ci or (None, None)
        values |= {"sound/pass_rate": sound.rate, "sound/pass_rate_low": low, "sound/pass_rate_high": high}
        values |= {"sound/tasks": sound.tasks, "sound/n": sound.n, "sound/passed": sound.passed}
    return {name: value for name, value in values.items() if value is not None}


def analysed(arm: ArmResult, among: Sequence[ArmResult]) -> Points:
    return {(name, step): value for name, step, value in _points(arm, among) if value is not None}


def _points(arm: ArmResult, among: Sequence[ArmResult]) -> Iterator[_Point]:
    for k, rate in arm.pass_at.items():
        yield from _with_interval(f"pass_at_{k}", 0, rate.rate, rate.ci)
    if found := arm.without_last:
        for k, rate in arm.pass_at_without_last.items():
            yield from _with_interval(f"without_{legal(found.stage)}/pass_at_{k}", 0, rate.rate, rate.ci)
    if arm.all_right:
        yield from _with_interval("all_right", 0, arm.all_right.rate, arm.all_right.ci)
    for tag, rate in arm.groups.get("tag", {}).items():
        yield from _with_interval(f"tag/{legal(tag)}/pass_rate", 0, rate.rate, rate.ci)
    yield "cost_per_solved", 0, arm.cost_per_solved
    for name, seconds in (("model_seconds", arm.model_seconds), ("attempt_seconds", arm.attempt_seconds)):
        if seconds:
            yield from ((f"{name}_p50", 0, seconds.p50), (f"{name}_p90", 0, seconds.p90))
    # An arm that stops answering stays where it is, so every curve is as long as the longest.
    solved = arm.convergence.solved_by_round if arm.convergence else (arm.rate,)
    rounds = max((len(each.convergence.solved_by_round) for each in among if each.convergence), default=0)
    for step in range(1, rounds + 1):
        yield "solved_by_round", step, solved[min(step, len(solved)) - 1]
    for name in filter(is_score, arm.metrics):
        yield from _with_interval(f"metric/{legal(name)}", 0, arm.metrics[name].mean, arm.metrics[name].ci)
    for name, points in carried([each.metrics for each in (arm, *among)])[0].items():
        for step, mean in points.items():
            yield from _with_interval(f"metric_by_round/{legal(name)}", step, mean.mean, mean.ci)


def _with_interval(name: str, step: int, value: float, ci: Interval | None) -> Iterator[_Point]:
    yield name, step, value
    if ci:
        yield from ((f"{name}_low", step, ci[0]), (f"{name}_high", step, ci[1]))


def legal(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[:200]
