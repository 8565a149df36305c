"""A comparison's figures. They use neither pyplot nor `rcParams`, since a run draws them on a background thread."""

import io
import re

from matplotlib.figure import Figure

from refine.analysis.comparison import Comparison
from refine.analysis.figures import curves, metrics, pairs, scores

_DRAWN = (
    scores.intervals,
    scores.stages,
    pairs.significance,
    pairs.flow,
    curves.convergence,
    curves.cost,
    curves.optimizer,
    metrics.metrics,
    metrics.rounds,
)
FIGURE_FILES = tuple(f"{draw.__name__}.{kind}" for draw in _DRAWN for kind in ("svg", "pdf"))


def figures(comparison: Comparison) -> dict[str, Figure]:
    return {draw.__name__: figure for draw in _DRAWN if (figure := draw(comparison))}


def as_svg(figure: Figure) -> str:
    """Its random ids are numbered: the only other way to the same bytes is a global setting."""
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None})
    ids: dict[str, str] = {}
    random_id = r'(?:(?<=id=")|(?<=#))[mph][0-9a-f]{10}(?=[")])'
    return re.sub(random_id, lambda found: ids.setdefault(found[0], f"n{len(ids)}"), text.getvalue())


def figure_files(comparison: Comparison) -> dict[str, bytes]:
    files = {}
    for name, figure in figures(comparison).items():
        files[f"{name}.svg"] = as_svg(figure).encode()
        figure.savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
        files[f"{name}.pdf"] = pdf.getvalue()
    return files
