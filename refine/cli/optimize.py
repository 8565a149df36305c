"""`refine optimize`."""

import shlex
from pathlib import Path
from typing import Any

import click

import refine
from refine.cli.ending import mlflow_hint
from refine.cli.options import (
    FEEDBACK_LEVELS,
    Installed,
    answers_option,
    corpus_option,
    feedback_option,
    given,
    header_option,
    json_option,
    level_option,
    memory_option,
    model_options,
    sampling_options,
    suite_options,
    verifier_options,
)
from refine.cli.printing import draw, echo_json, notice


@click.command("optimize")
@click.argument("optimizer", type=Installed("refine.optimizers"))
@click.option("--suite", metavar="S", help="A path, or a name such as iac-eval [default: starter].")
@click.option("--strategy", metavar="NAME|FILE", help="The seed, such as direct (default), react or 'repair(rag)'.")
@click.option(
    "--rollouts",
    type=int,
    metavar="N",
    help="A hard limit on runs of the strategy, for each fold [default: gepa 80, simba 600, bootstrap 40].",
)
@click.option("--folds", type=int, metavar="K", help="Give every task a held-out verdict, then refit on all tasks.")
@click.option("--pass-fail", flag_value=True, default=None, help="Give no credit for the stage that a failure reached.")
@feedback_option()
@click.option(
    "--learn-from",
    type=FEEDBACK_LEVELS,
    help="How much of a training task's verdict the optimizer may see [default: rules].",
)
@click.option(
    "--show-references", flag_value=True, default=None, help="Show the reflection model a failed task's reference."
)
@click.option("--reflection-model", metavar="M", help="The model that writes instructions [default: --model].")
@click.option(
    "--reflection-api-base",
    metavar="URL|provider",
    help="Its server, or its provider's own API [default: --api-base, if the two models have the same prefix].",
)
@click.option("--reflection-max-tokens", type=int, help="Of one reflection [default: the server's; 1024 for local/].")
@click.option("--reflection-temperature", type=float, help="[default: 1]")
@sampling_options("reflection-")
@header_option("reflection-", "--header, on the same server")
@level_option
@answers_option
@memory_option
@corpus_option
@suite_options
@model_options
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for program.json and the test. The same one resumes [default: a new one in mlruns/runs].",
)
@json_option()
@verifier_options
def command(optimizer: str, out: Path | None, as_json: bool, **settings: Any) -> None:
    """Improve a strategy's prompts, and test the result on tasks that the optimizer never saw.

    gepa rewrites instructions from the verifier's feedback. simba adds demonstrations and rules from the model's better
    samples. bootstrap adds its first passing answers as demonstrations.

    \b
    Examples:
      refine optimize gepa --suite iac-eval-v2 --strategy rag --model openai/gpt-4o-mini --folds 3 --out runs/tuned
      refine run --suite starter --strategy runs/tuned/program.json --model openai/gpt-4o-mini
    """
    optimized = refine.optimize(optimizer, out=out, **given(settings))
    from refine.analysis.optimization import render

    if as_json:
        echo_json(optimized)
    else:
        draw(render(optimized))
    notice(f"\nThe program is {optimized.program}.{mlflow_hint('its candidates')}")
    if optimized.conclusion == "incomplete":
        notice(f"To retry the errors, repeat the command with --out {shlex.quote(str(optimized.folder))}")
        raise SystemExit(3)
