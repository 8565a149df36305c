"""Figures with a row for each arm."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from refine.analysis.comparison import Comparison
from refine.analysis.figures.style import BLUE, canvas, colours, ends, label, plain
from refine.core.formatting import percent


def _rows(comparison: Comparison, title: str) -> tuple[Figure, Axes]:
    names = [label(arm) for arm in comparison.arms]
    figure, axes = canvas(1.2 + len(names) * (0.2 + 0.14 * max(name.count("\n") + 1 for name in names)))
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=title)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure, axes


def intervals(comparison: Comparison) -> Figure:
    figure, axes = _rows(comparison, "Pass rate, with its 95% interval")
    for row, arm in enumerate(comparison.arms):
        if arm.rate is not None and arm.ci:
            axes.hlines(row, *arm.ci, color=BLUE)
            axes.plot(arm.rate, row, "o", color=BLUE, clip_on=False)
            axes.annotate(percent(arm.rate), (arm.ci[1], row), (5, -3), textcoords="offset points", size=8)
    axes.set_xlim(0, min(1, axes.get_xlim()[1]))
    return figure


def stages(comparison: Comparison) -> Figure:
    figure, axes = _rows(comparison, "Attempts, by where they ended")
    left, bars = [0.0] * len(comparison.arms), {}
    for end, colour in colours(comparison).items():
        counts = [ends(arm).get(end, 0) for arm in comparison.arms]
        shares = [count / (arm.n or 1) for count, arm in zip(counts, comparison.arms, strict=True)]
        bar = axes.barh(range(len(left)), shares, 0.65, left=left, color=colour, edgecolor="white")
        bars[plain(end)] = bar[0]
        texts = [str(count) if share > 0.05 else "" for count, share in zip(counts, shares, strict=True)]
        axes.bar_label(bar, texts, label_type="center", size=8, color="white" if end == "pass" else "black")
        left = [a + b for a, b in zip(left, shares, strict=True)]
    axes.set_xlim(0, 1)
    figure.legend(list(bars.values()), list(bars), loc="outside upper right", ncols=7, frameon=False, fontsize=8)
    return figure
