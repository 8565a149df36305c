"""`refine run`."""

from pathlib import Path
from typing import Any

import click

import refine
from refine.cli.ending import conclude
from refine.cli.options import (
    answers_option,
    corpus_option,
    feedback_option,
    given,
    memory_option,
    metric_option,
    record_options,
    suite_options,
    sweep_options,
    verifier_options,
)
from refine.cli.printing import draw, echo_json


@click.command("run")
@click.argument("experiment", required=False, type=click.Path(path_type=Path), metavar="[EXPERIMENT.toml]")
@click.option("--suite", metavar="S", help="A path, or a name such as iac-eval [default: starter].")
@click.option(
    "--strategy",
    "strategies",
    multiple=True,
    metavar="NAME|FILE",
    help="An arm, such as direct (default), rag, my.py or 'repair(react, rounds=3)'. Repeat it to compare.",
)
@click.option(
    "--level",
    "levels",
    multiple=True,
    type=click.IntRange(1, 3),
    metavar="N",
    help="The prompts' level of detail, where a suite has levels [default: 2]. Repeat it to compare.",
)
@feedback_option()
@answers_option
@memory_option
@corpus_option
@click.option("--samples", type=int, metavar="N", help="Attempts at each task [default: 1].")
@metric_option
@click.option("--dry-run", is_flag=True, help="Check everything and estimate the spend, but ask no model.")
@suite_options
@sweep_options
@record_options
@verifier_options
def command(experiment: Path | None, out: Path | None, as_json: bool, dry_run: bool, **settings: Any) -> None:
    """Ask a model to solve a suite in several ways, and compare the verdicts.

    Options override the experiment file.

    \b
    Examples:
      refine run --suite starter --strategy direct --strategy repair --model openai/gpt-4o-mini
      refine run --suite iac-eval --model openai/my-model --api-base http://localhost:8000/v1 --out runs/mine
    """
    if not dry_run:
        conclude(refine.run(experiment, out=out, **given(settings)), as_json)
        return
    estimate = refine.estimate(experiment, out=out, **given(settings))
    from refine.cli.estimate_table import render

    if as_json:
        echo_json(estimate)
    else:
        draw(render(estimate))
