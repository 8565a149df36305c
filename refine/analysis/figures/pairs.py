"""Figures of how arms differ from one another."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from refine.analysis.comparison import Comparison, PairResult
from refine.analysis.figures.style import canvas, colours, label, plain
from refine.analysis.paired import ALPHA
from refine.core.formatting import p_value, points

_MOST_ARMS = 16
_BETTER, _WORSE, _UNCLEAR = "#b5d9f0", "#f5c9a6", "#f4f5f7"
_GAP = 0.06


def significance(comparison: Comparison) -> Figure | None:
    """None for more arms than a page can hold."""
    names = [arm.name for arm in comparison.arms]
    if len(names) > _MOST_ARMS or not any(pair.tasks for pair in comparison.pairs):
        return None
    figure, axes = canvas(0.9 + 0.48 * len(names))
    figure.set_figwidth(2.8 + 0.75 * len(names))
    for pair in comparison.pairs:
        a, b, is_real = names.index(pair.a), names.index(pair.b), pair.p_holm < ALPHA
        if pair.difference is not None:
            for row, column, lead in ((a, b, pair.difference), (b, a, 0 - pair.difference)):
                colour = _UNCLEAR if not is_real else _BETTER if lead > 0 else _WORSE
                axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, facecolor=colour, edgecolor="white"))
                text, weight = f"{points(lead)}\n{p_value(pair.p_holm)}", "bold" if is_real else "normal"
                axes.text(column, row, text, ha="center", va="center", size=8, weight=weight)
    axes.set_xticks(range(len(names)), [str(n + 1) for n in range(len(names))])
    axes.set_yticks(range(len(names)), [f"{n + 1}. {label(arm)}" for n, arm in enumerate(comparison.arms)])
    axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(len(names) - 0.5, -0.5))
    axes.spines[:].set_visible(False)
    figure.supxlabel(f"Row minus column in points, and Holm’s p. Bold: p < {ALPHA:g}", size=8)
    return figure


def widest(comparison: Comparison) -> PairResult | None:
    """The pair whose pass rates differ most."""
    return max((p for p in comparison.pairs if p.tasks), key=lambda p: abs(p.difference or 0), default=None)


def flow(comparison: Comparison) -> Figure | None:
    """Of the widest pair, from its weaker arm to its stronger."""
    if not (pair := widest(comparison)):
        return None
    colour, names = colours(comparison), [pair.a, pair.b]
    ends = list(colour)
    moved = np.array([[pair.flow.get(start, {}).get(end, 0) for end in ends] for start in ends]) / pair.tasks
    if (pair.difference or 0) > 0:
        moved, names = moved.T, names[::-1]
    figure, axes = canvas(3.6)
    tops = []
    for x, sizes in enumerate((moved.sum(axis=1), moved.sum(axis=0))):
        taken = sizes + _GAP * (sizes > 0)
        tops.append(taken.cumsum() - taken)
        for at in sizes.nonzero()[0]:
            axes.bar(x, sizes[at], 0.03, bottom=tops[x][at], color=colour[ends[at]], zorder=2)
            text = f"{plain(ends[at])} {sizes[at] * pair.tasks:.1f}".removesuffix(".0")
            middle = tops[x][at] + sizes[at] / 2
            axes.text(1.06 * x - 0.03, middle, text, ha=("right", "left")[x], va="center", size=8)
    along = np.linspace(0, 1, 40)
    for start, end in zip(*moved.nonzero(), strict=True):
        upper = tops[0][start] + (tops[1][end] - tops[0][start]) * along**2 * (3 - 2 * along)
        axes.fill_between(along, upper, upper + moved[start, end], color=colour[ends[end]], alpha=0.55, linewidth=0)
        tops[0][start] += moved[start, end]
        tops[1][end] += moved[start, end]
    arms = {arm.name: arm for arm in comparison.arms}
    axes.set(xlim=(-0.3, 1.3), yticks=[])
    axes.set_xticks((0, 1), [label(arms[name]) for name in names])
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    return figure
