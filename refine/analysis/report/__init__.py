"""The report: one HTML file that makes no request, and runs no script but its own."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from refine.analysis.comparison import Comparison
from refine.analysis.figures import as_svg, curves, metrics, pairs, style
from refine.analysis.paired import ALPHA
from refine.analysis.report.attempts import attempts
from refine.analysis.sheet import text_of
from refine.analysis.sheets import sheets
from refine.analysis.study import Study
from refine.core import formatting as wording

_SCRIPTS = ("page.js", "flow.js", "code.js", "dialogue.js", "layers.js", "graphs.js", "detail.js", "grid.js")
_CURVES = {"Convergence": curves.convergence, "Cost against pass rate": curves.cost, "Optimizer": curves.optimizer}
# Each figure with the tables that stand beside it, and not at the bottom.
_SECTIONS = {
    "Further metrics": (metrics.metrics, ("metric-pairs", "agreement", "marks", "metrics")),
    "Questions, and what they bought": (metrics.rounds, ("questions", "rounds")),
}
_OPEN = {"metric-pairs", "agreement", "marks", "questions"}


def render_report(study: Study, comparison: Comparison) -> str:
    static = files(__name__) / "static"
    script = "\n".join((static / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    widest = pairs.widest(comparison)
    data = {
        **attempts(study),
        "arms": [" · ".join([arm.name, *style.flags(arm)]) for arm in comparison.arms],
        "names": [arm.name for arm in comparison.arms],
        "colours": list(style.colours(comparison).items()),
        "unmarked": wording.UNMARKED,
        "first_flow": widest and [widest.a, widest.b][:: -1 if (widest.difference or 0) > 0 else 1],
        "flows": [(pair.a, pair.b, pair.flow) for pair in comparison.pairs],
    }
    drawn = {title: figure for title, draw in _CURVES.items() if (figure := draw(comparison))}
    tables = {sheet.name: sheet for sheet in sheets(comparison)}
    sections = [
        (title, _encoded(draw(comparison)), own)
        for title, (draw, names) in _SECTIONS.items()
        if (own := [tables.pop(name) for name in names if name in tables])
    ]
    templates = Environment(loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("report.html").render(
        c=comparison,
        pairs={(pair.a, pair.b): pair for pair in comparison.pairs},
        curves={title: _encoded(figure) for title, figure in drawn.items()},
        sections=sections,
        sheets=tables.values(),
        opened=_OPEN,
        data=data,
        css=(static / "report.css").read_text(encoding="utf-8"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        alpha=ALPHA,
        style=style,
        words=wording,
        text_of=text_of,
    )


def _encoded(figure: Figure | None) -> str | None:
    return base64.b64encode(as_svg(figure).encode()).decode() if figure else None
