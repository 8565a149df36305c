"""All that a comparison says of one arm."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

import numpy as np

from refine.analysis.comparison import AllRight, ArmResult, Convergence, Percentiles, Rate
from refine.analysis.intervals import pass_at, wilson
from refine.analysis.study import Study, StudyArm
from refine.analysis.summary import summarize_arm
from refine.records.slim import SlimRecord

_KS = (1, 2, 3, 5, 10, 20, 50, 100)

Counts = Mapping[str, tuple[int, int]]
"""Each task's passes and samples."""


def arm_result(study: Study, arm: StudyArm) -> ArmResult:
    domain = arm.run.domain
    summary = summarize_arm(
        arm.settings, arm.slim_records, arm.run.stages, arm.run.tasks.values(), domain.optional_stage
    )
    scored = [record for slim_records in arm.scored.values() for record in slim_records]
    counts = _counts(arm)
    rejected = sum(summary.stages.get(stage, 0) for stage in domain.hidden_stages)
    accepted = sum(domain.satisfied_key(record.outcome, record.stage) for record in scored)
    called = [record for record in scored if record.usage.calls]
    cost = summary.usage.cost
    return ArmResult(
        **dict(summary.model_copy(update={"name": arm.name})),
        run=next(index for index, run in enumerate(study.runs) if run is arm.run),
        settings=arm.settings,
        shared=_rate(counts, study.shared) if 0 < len(study.shared) < len(counts) else None,
        pass_at=_pass_at(counts),
        pass_at_without_last=_pass_at(_counts(arm, domain.optional_stage)) if domain.optional_stage else {},
        all_right=_all_right(counts),
        groups={
            kind: {name: _rate(counts, tasks) for name, tasks in groups.items()}
            for kind, groups in _groups(study, arm).items()
        },
        judged_by_key=accepted + rejected,
        rejected_by_key=rejected,
        convergence=_convergence(arm.scored.values()) if summary.first_round_rate is not None else None,
        cost_per_solved=cost / summary.passed if cost is not None and summary.passed else None,
        model_seconds=_percentiles([record.usage.seconds for record in called]),
        attempt_seconds=_percentiles([record.seconds for record in called]),
        optimization={fit: tuple(candidates) for fit, candidates in arm.fits.items()},
    )


def _counts(arm: StudyArm, without: str | None = None) -> Counts:
    return {task: (sum(each.passes_without(without) for each in own), len(own)) for task, own in arm.scored.items()}


def _pass_at(counts: Counts) -> dict[int, Rate]:
    most = max((samples for _, samples in counts.values()), default=0)
    return {k: _rate(counts, counts, k) for k in sorted({*_KS, most}) if 0 < k <= most}


def _all_right(counts: Counts) -> AllRight | None:
    """A task with fewer samples would find it easier, so it is left out."""
    most = max((samples for _, samples in counts.values()), default=0)
    if most < 2:
        return None
    whole = [passes == most for passes, samples in counts.values() if samples == most]
    rate = sum(whole) / len(whole)
    return AllRight(samples=most, tasks=len(whole), rate=rate, ci=wilson(rate, len(whole)))


def _rate(counts: Counts, tasks: Iterable[str], k: int = 1) -> Rate:
    chosen = [counts[task] for task in tasks if counts[task][1] >= k]
    rate, ci = pass_at(k, chosen)
    return Rate(tasks=len(chosen), rate=rate, ci=ci)


def _groups(study: Study, arm: StudyArm) -> dict[str, dict[str, list[str]]]:
    """A task counts under each of its services and tags."""
    kinds: dict[str, dict[str, list[str]]] = {}
    for name in arm.scored:
        task = study.tasks[name]
        headings = {
            "difficulty": [] if task.difficulty is None else [str(task.difficulty)],
            "service": map(arm.run.domain.service_of, task.resources),
            "tag": task.tags,
        }
        for kind, values in headings.items():
            for value in dict.fromkeys(values):
                kinds.setdefault(kind, {}).setdefault(value, []).append(name)
    return kinds


def _convergence(tasks: Iterable[Sequence[SlimRecord]]) -> Convergence:
    """An attempt is solved in its first passing round, and only if the answer that it returned passes."""
    attempts: Counter[int | None] = Counter()
    shares: dict[int | None, float] = {}
    count = rounds = 0
    for slim_records in tasks:
        count += 1
        for record in slim_records:
            passing = (index for index, each in enumerate(record.rounds) if each.verdict.outcome == "pass")
            solved = next(passing, 0) if record.outcome == "pass" else None
            attempts[solved] += 1
            shares[solved] = shares.get(solved, 0) + 1 / len(slim_records)
            rounds = max(rounds, len(record.rounds))
    return Convergence(
        solved_by_round=tuple(total / count for total in accumulate(shares.get(index, 0) for index in range(rounds))),
        first_answer=attempts[0],
        first_retry=attempts[1],
        later=attempts.total() - attempts[0] - attempts[1] - attempts[None],
        never=attempts[None],
    )


def _percentiles(seconds: Sequence[float]) -> Percentiles | None:
    return Percentiles(p50=np.percentile(seconds, 50), p90=np.percentile(seconds, 90)) if any(seconds) else None
