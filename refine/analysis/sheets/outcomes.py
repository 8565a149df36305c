"""How often each arm passed, and where it failed."""

from collections import Counter

from natsort import natsorted

from refine.analysis.comparison import Comparison, Rate
from refine.analysis.sheet import Cell, Rows, Sheet
from refine.analysis.sheets.cells import interval, label, number, rate, share
from refine.core.formatting import UNEVEN, percent


def scores(comparison: Comparison) -> Sheet:
    arms = comparison.arms
    columns: dict[str, list[Cell]] = {
        "arm": [label(arm) for arm in arms],
        "pass@1": [rate(arm.rate) for arm in arms],
        "95% interval": [interval(arm.ci) for arm in arms],
        "passed": [number(arm.passed) for arm in arms],
        "of": [number(arm.n) for arm in arms],
    }
    if any(arm.n != arm.tasks for arm in arms):
        columns["tasks"] = [number(arm.tasks) for arm in arms]
    if any(arm.shared for arm in arms):
        columns["on shared tasks"] = [rate(arm.shared.rate if arm.shared else arm.rate) for arm in arms]
    if any(arm.sound for arm in arms):
        columns["on sound tasks"] = [rate(arm.sound.rate if arm.sound else None) for arm in arms]
    if any(arm.convergence for arm in arms):
        columns["first round"] = [rate(arm.first_round_rate) for arm in arms]
        columns["calls a task"] = [number(arm.calls_per_task, ".1f") for arm in arms]
    if len({arm.level for arm in arms}) > 1 and not all(f"level {arm.level}" in arm.name for arm in arms):
        columns["level"] = [number(arm.level) for arm in arms]
    if any(arm.lifted_pins for arm in arms):
        columns["pins lifted"] = [number(arm.lifted_pins) for arm in arms]
    if any(arm.feedback for arm in arms):
        columns["feedback"] = [arm.feedback or "-" for arm in arms]
    rows: Rows = tuple(zip(*columns.values(), strict=True))
    note = "Undecided attempts count as not passing."
    if any(arm.n and percent(arm.rate) != percent(arm.passed / arm.n) for arm in arms):
        note += f" An arm's {UNEVEN}."
    return Sheet("scores", "Pass rates", tuple(columns), rows, note)


def without_last(comparison: Comparison) -> Sheet:
    rows: Rows = tuple(
        (label(arm), rate(arm.rate), rate(found.rate), interval(found.ci), number(found.passed), number(found.n))
        for arm in comparison.arms
        if (found := arm.without_last)
    )
    stage = _optional(comparison)
    columns = ("arm", "pass@1", f"without {stage}", "95% interval", "passed", "of")
    note = f"An attempt counts here if it cleared every stage before {stage}."
    return Sheet("without-last", f"Pass rates without the stage {stage}", columns, rows, note)


def _optional(comparison: Comparison) -> str | None:
    return next((arm.without_last.stage for arm in comparison.arms if arm.without_last), None)


def pass_at_k(comparison: Comparison) -> Sheet:
    stage = _optional(comparison)

    def without(found: Rate | None) -> tuple[Cell, ...]:
        return (rate(found.rate if found else None), interval(found.ci if found else None)) if stage else ()

    rows: Rows = tuple(
        (
            *(label(arm), number(k), rate(found.rate), interval(found.ci)),
            *without(arm.pass_at_without_last.get(k)),
            number(found.tasks),
        )
        for arm in comparison.arms
        for k, found in arm.pass_at.items()
        if any(len(each.pass_at) > 1 for each in comparison.arms)
    )
    note = "The chance that at least one of k samples passes, over the tasks that have k."
    more = (f"without {stage}", "its 95% interval") if stage else ()
    return Sheet("pass-at-k", "pass@k", ("arm", "k", "pass@k", "95% interval", *more, "tasks"), rows, note)


def all_right(comparison: Comparison) -> Sheet:
    rows: Rows = tuple(
        (label(arm), number(found.samples), rate(found.rate), interval(found.ci), number(found.tasks))
        for arm in comparison.arms
        if (found := arm.all_right)
    )
    columns = ("arm", "samples", "all right", "95% interval", "tasks")
    note = "The share of tasks whose every sample passed, over the tasks that have that many."
    return Sheet("all-right", "Right every time", columns, rows, note)


def stages(comparison: Comparison) -> Sheet:
    rows: Rows = tuple(
        (
            label(arm),
            *(number(arm.stages.get(stage)) for stage in comparison.stages),
            *map(number, (arm.passed, arm.undecided, arm.errors)),
            share(arm.rejected_by_key, arm.judged_by_key),
        )
        for arm in comparison.arms
    )
    columns = ("arm", *comparison.stages, "pass", "undecided", "errors", "rejected")
    note = (
        "By the first stage that failed. Rejected: of attempts that reached the answer key, the share that it failed."
    )
    return Sheet("stages", "Where attempts stopped", columns, rows, note)


def causes(comparison: Comparison) -> Sheet:
    totals = sum((Counter(arm.causes) for arm in comparison.arms), Counter[str]())
    rows: Rows = tuple(
        (cause, *(number(arm.causes.get(cause, 0)) for arm in comparison.arms)) for cause, _ in totals.most_common()
    )
    return Sheet("causes", "Causes", ("cause", *map(label, comparison.arms)), rows, "Of failed and undecided attempts.")


def groups(comparison: Comparison, kind: str) -> Sheet:
    found = [arm.groups.get(kind, {}) for arm in comparison.arms]
    sizes = {name: [each[name].tasks for each in found if name in each] for own in found for name in own}
    order = natsorted(sizes) if kind == "difficulty" else sorted(sizes, key=lambda name: (-max(sizes[name]), name))
    rows: Rows = tuple(
        (name, number(max(sizes[name])), *(rate(each[name].rate if name in each else None) for each in found))
        for name in order
    )
    note = "Small groups are noisy." if kind == "difficulty" else f"A task counts under each {kind} that it has."
    if any(len(set(each)) > 1 for each in sizes.values()):
        note += " Some arms scored fewer tasks than are given."
    return Sheet(kind, f"Pass rates by {kind}", (kind, "tasks", *map(label, comparison.arms)), rows, note)
