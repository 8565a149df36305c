"""`refine score`."""

from pathlib import Path
from typing import Any

import click

import refine
from refine.cli.ending import conclude
from refine.cli.options import (
    level_option,
    limit_options,
    metric_option,
    record_options,
    suite_options,
    verifier_options,
)


@click.command("score")
@click.argument("suite")
@click.argument("outputs", type=click.Path(path_type=Path))
@level_option
@metric_option
@limit_options
@suite_options
@record_options
@verifier_options
def command(suite: str, outputs: Path, as_json: bool, **settings: Any) -> None:
    """Judge replies that were made elsewhere.

    OUTPUTS is JSON Lines with `task` and `output`, or the CSV that the IaC-Eval harness writes. A `model` or
    `strategy` column makes an arm of each value.

    \b
    Example:
      refine score iac-eval replies.jsonl --out runs/mine
    """
    conclude(refine.score(suite, outputs, **settings), as_json)
