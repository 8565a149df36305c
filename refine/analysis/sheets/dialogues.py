"""What each arm asked, and what the answers bought."""

from refine.analysis.comparison import Comparison
from refine.analysis.questions import FREE
from refine.analysis.sheet import Rows, Sheet
from refine.analysis.sheets.cells import label, number, rate, span
from refine.core.claims import AXES


def rounds(comparison: Comparison) -> Sheet:
    rows: Rows = tuple(
        (name, label(arm), number(at), number(found.mean, ".3f"), span(found.ci, ".3f"), number(found.tasks))
        for name, curves in comparison.curves().items()
        for arm, points in curves
        for at, found in points.items()
    )
    note = (
        "Of the strategy's draft after so many answers, not of its final code. An attempt that stops asking keeps its "
        "last value."
    )
    return Sheet(
        "rounds", "Metrics by round", ("metric", "arm", "answers", "mean", "95% interval", "tasks"), rows, note
    )


def questions(comparison: Comparison) -> Sheet:
    axes = (*AXES, FREE)
    rows: Rows = tuple(
        (
            label(arm),
            number(asked.asked),
            number(asked.per_attempt, ".2f"),
            *(number(asked.by_axis[axis], ".2f") for axis in axes),
            rate(asked.yes),
        )
        for arm in comparison.arms
        if (asked := arm.questions)
    )
    note = "The axes divide up the mean for an attempt. Free: not made from specifications, so on no axis."
    return Sheet("questions", "Questions asked", ("arm", "asked", "an attempt", *axes, "answered yes"), rows, note)
