"""The further scores that records hold, such as BLEU, against the verifier's verdict."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from refine.analysis.comparison import Agreement
from refine.analysis.means import is_score
from refine.analysis.study import Study
from refine.records.slim import SlimRecord

RESAMPLES = 1000

Attempts = Sequence[tuple[str, SlimRecord]]
"""Each with its task."""


def agreement(study: Study) -> Iterator[Agreement]:
    """Over the attempts of all arms together."""
    decided, reached = [], []
    for arm in study.arms:
        own = [
            (task, b)
            for task, slim_records in arm.scored.items()
            for b in slim_records
            if b.metrics and b.outcome != "undecided"
        ]
        decided += own
        reached += [(task, b) for task, b in own if b.outcome == "pass" or b.stage in arm.run.domain.from_key_on]
    for name in dict.fromkeys(name for _, record in decided for name in record.metrics if is_score(name)):
        is_binary = all(record.metrics.get(name, 0) in (0, 1) for _, record in decided)
        yield from _agreement(name, "all", decided, is_binary)
        yield from _agreement(name, "judged_by_key", reached, is_binary)


def _agreement(
    name: str, among: Literal["all", "judged_by_key"], attempts: Attempts, is_binary: bool
) -> Iterator[Agreement]:
    if not (rows := [(task, b.metrics[name], b.outcome == "pass") for task, b in attempts if name in b.metrics]):
        return
    tasks, scores, passed = map(np.array, zip(*rows, strict=True))
    area, ci = auc(scores, passed, tasks)
    hits = float(scores[passed].sum())
    yield Agreement(
        metric=name,
        among=among,
        n=len(rows),
        passed=int(passed.sum()),
        auc=area,
        ci=ci,
        precision=hits / scores.sum() if is_binary and scores.any() else None,
        recall=hits / passed.sum() if is_binary and passed.any() else None,
    )


def auc(scores: NDArray, passed: NDArray, tasks: NDArray) -> tuple[float | None, tuple[float, float] | None]:
    """Ties count half. The interval is a seeded bootstrap's, which draws whole tasks."""
    from scipy.stats import mannwhitneyu

    if passed.all() or not passed.any():
        return None, None
    area = float(
        mannwhitneyu(scores[passed], scores[~passed], method="asymptotic").statistic / passed.sum() / (~passed).sum()
    )
    (levels, level), (names, task) = np.unique(scores, return_inverse=True), np.unique(tasks, return_inverse=True)
    random, drawn = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        weights = np.bincount(random.integers(len(names), size=len(names)), minlength=len(names))[task]
        good, bad = (np.bincount(level, weights * side, len(levels)) for side in (passed, ~passed))
        if good.any() and bad.any():
            drawn.append(good @ (bad.cumsum() - bad / 2) / good.sum() / bad.sum())
    low, high = np.percentile(drawn, [2.5, 97.5])
    # With few tasks on one side, every draw may agree, and that proves nothing.
    return area, (float(low), float(high)) if len(drawn) > 0.95 * RESAMPLES and low < high else None
