"""How each pair of arms differs."""

from refine.analysis.comparison import Comparison
from refine.analysis.sheet import Number, Rows, Sheet
from refine.analysis.sheets.cells import labels, number, p, span
from refine.core.formatting import points


def pairs(comparison: Comparison) -> Sheet:
    name = labels(comparison)
    rows: Rows = tuple(
        (
            name[pair.a],
            name[pair.b],
            *map(number, (pair.tasks, pair.only_a, pair.only_b)),
            Number(points(pair.difference), pair.difference),
            span(pair.ci, "+.1f", 100),
            p(pair.p),
            p(pair.p_holm),
            Number(points(pair.detectable).removeprefix("+"), pair.detectable),
        )
        for pair in comparison.pairs
        if pair.tasks
    )
    columns = ("A", "B", "tasks", "only A", "only B", "A − B", "95% interval", "p", "Holm p", "detectable")
    note = (
        "Differences are in points. Only A: tasks that A passed more often than B. Detectable: the smallest true "
        "difference that these tasks would show four times in five, before Holm's correction."
    )
    return Sheet("pairs", "Every pair", columns, rows, note)


def flow(comparison: Comparison) -> Sheet:
    name = labels(comparison)
    rows: Rows = tuple(
        (name[pair.a], name[pair.b], start, end, Number(f"{tasks:,.1f}".removesuffix(".0"), tasks))
        for pair in comparison.pairs
        for start, ends in pair.flow.items()
        for end, tasks in sorted(ends.items(), key=lambda item: -item[1])
    )
    note = "With several samples, a task is split evenly among them."
    return Sheet("flow", "Where tasks moved", ("A", "B", "in A", "in B", "tasks"), rows, note)
