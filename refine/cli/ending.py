"""How a command that writes records ends."""

import shlex
from typing import TYPE_CHECKING

from refine.cli.printing import draw, echo_json, notice

if TYPE_CHECKING:
    from refine.analysis.summary import Summary


def conclude(summary: "Summary", as_json: bool) -> None:
    """Print the result, and exit with status 3 if errors remain."""
    if as_json:
        echo_json(summary)
    else:
        show(summary)
    point_to_records(summary)


def show(summary: "Summary") -> None:
    from refine.analysis.summary_table import render

    draw(render(summary))


def point_to_records(summary: "Summary") -> None:
    """Say where the records are, and exit with status 3 if errors remain."""
    notice(f"\nRecords are in {summary.folder}.{mlflow_hint('the run')}")
    if summary.errors:
        notice(f"To retry the errors, repeat the command with --out {shlex.quote(str(summary.folder))}")
        raise SystemExit(3)


def mlflow_hint(what: str) -> str:
    from refine.tracking.store import is_on

    return f" To see {what} in MLflow: refine ui" if is_on() else ""
