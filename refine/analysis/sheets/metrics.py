"""The further scores that records hold, and how far they can stand in for a verdict."""

from refine.analysis.comparison import Comparison
from refine.analysis.means import is_score
from refine.analysis.sheet import Rows, Sheet
from refine.analysis.sheets.cells import label, labels, number, p, rate, share, span
from refine.core.formatting import UNMARKED

_AMONG = {"all": "all decided attempts", "judged_by_key": "those that reached the answer key"}


def means(comparison: Comparison) -> Sheet:
    names = dict.fromkeys(name for arm in comparison.arms for name in arm.metrics if is_score(name))
    rows: Rows = tuple(
        (name, label(arm), number(found.mean, ".3f"), span(found.ci, ".3f"), number(found.tasks))
        for name in names
        for arm in comparison.arms
        if (found := arm.metrics.get(name))
    )
    return Sheet("metrics", "Further metrics", ("metric", "arm", "mean", "95% interval", "tasks"), rows)


def marks(comparison: Comparison) -> Sheet:
    rows: Rows = tuple(
        (
            name.partition(".")[0],
            UNMARKED.get(name, f"are marked {name.partition('.')[2]}"),
            label(arm),
            number(found.n - found.true if name in UNMARKED else found.true),
            number(found.n),
        )
        for name in dict.fromkeys(name for arm in comparison.arms for name in arm.marks)
        for arm in comparison.arms
        if (found := arm.marks.get(name))
    )
    return Sheet("marks", "How the scores were made", ("metric", "scores that", "arm", "number", "of"), rows)


def differences(comparison: Comparison) -> Sheet:
    name = labels(comparison)
    rows = [
        (
            metric,
            name[pair.a],
            name[pair.b],
            number(found.tasks),
            number(found.difference, "+.3f"),
            span(found.ci, "+.3f"),
            p(found.p),
            p(found.p_holm),
        )
        for pair in comparison.pairs
        for metric, found in pair.metrics.items()
    ]
    columns = ("metric", "A", "B", "tasks", "A − B", "95% interval", "p", "Holm p")
    by_metric = tuple(sorted(rows, key=lambda row: row[0]))
    note = "Paired t-tests over tasks. No p is below what an exact test could give for so many tasks that differ."
    return Sheet("metric-pairs", "Further metrics, by pair", columns, by_metric, note)


def agreement(comparison: Comparison) -> Sheet:
    is_binary = any(each.precision is not None or each.recall is not None for each in comparison.agreement)
    rows: Rows = tuple(
        (
            each.metric,
            _AMONG[each.among],
            number(each.n),
            share(each.n - each.passed, each.n),
            number(each.auc, ".2f"),
            span(each.ci, ".2f"),
            *((rate(each.precision), rate(each.recall)) if is_binary else ()),
        )
        for each in comparison.agreement
    )
    columns = ("metric", "among", "attempts", "failed", "AUC", "95% interval", *(("precision", "recall") * is_binary))
    note = "AUC: the chance that a passing attempt outscores a failing one. At 0.5 the metric says nothing."
    return Sheet("agreement", "Metrics against the verdict", columns, rows, note)
