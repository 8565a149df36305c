"""`refine compare`."""

from pathlib import Path
from typing import Any

import click

import refine
from refine.cli.options import json_option
from refine.cli.printing import draw, echo_json, notice


@click.command("compare")
@click.argument("runs", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="RUN...")
@click.option("--arm", "arms", multiple=True, metavar="NAME", help="Only this arm. Repeat it.")
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    help="Also measure structure, attributes, bleu, 'judge(model=M)' or another, against the verdicts.",
)
@click.option(
    "--suite", metavar="PATH", help="The runs' suite, if a metric must plan its tasks and it is not built in."
)
@click.option("--max-cost", type=float, metavar="USD", help="A hard limit on what a judge may spend.")
@click.option("--token-budget", type=int, metavar="N", help="The same, in tokens.")
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), help="Write the report: one file, for offline use."
)
@click.option(
    "--export",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write tables (Markdown, LaTeX, CSV), figures (SVG, PDF) and a methods paragraph.",
)
@json_option("the comparison")
def command(runs: tuple[Path, ...], as_json: bool, **settings: Any) -> None:
    """Compare the arms of one or more runs: intervals, paired tests, stages, causes and costs.

    \b
    Example:
      refine compare runs/first runs/second --html report.html --export paper/
    """
    comparison = refine.compare(*runs, **settings)
    from refine.analysis.terminal import render

    if as_json:
        echo_json(comparison)
        for warning in comparison.warnings:
            notice(f"Warning: {warning.text}")
    else:
        draw(render(comparison))
    for written in filter(None, (settings["html"], settings["export"])):
        notice(f"Wrote {written}")
