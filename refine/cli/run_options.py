"""The options of commands that read a suite, call a model or write records."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def _ids(context: click.Context, option: click.Parameter, lists: tuple[str, ...]) -> tuple[str, ...]:
    ids = tuple(name.strip() for text in lists for name in text.split(",") if name.strip())
    if lists and not ids:
        raise click.BadParameter("it names no task")
    return ids


suite_options = _together(
    click.option("--tasks", multiple=True, metavar="ID,...", callback=_ids, help="Only these tasks."),
    click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N tasks."),
)

_MODEL = "PROVIDER/NAME, local/NAME, or openai/NAME with --api-base."

limit_options = _together(
    click.option(
        "--max-cost", type=float, metavar="USD", help="A hard limit on all that is spent, any resumes included."
    ),
    click.option("--token-budget", type=int, metavar="N", help="The same, in tokens of prompts and replies."),
)

call_options = _together(
    click.option("--concurrency", type=int, help="Model calls at once [default: 8; 2 for local/]."),
    click.option("--rpm", type=float, metavar="N", help="At most N requests a minute to a model."),
    click.option("--tpm", type=int, metavar="N", help="At most N tokens a minute, of prompts and replies."),
    click.option("--timeout", type=float, metavar="SECONDS", help="For the whole of one model call [default: 600]."),
    limit_options,
)


def header_option(prefix: str = "", default: str = "none") -> Callable[[Command], Command]:
    return click.option(
        f"--{prefix}header",
        f"{prefix.replace('-', '_')}headers",
        multiple=True,
        metavar="'NAME=$VARIABLE'",
        help=f"Sent with each request, and never stored. Repeat it [default: {default}].",
    )


def sampling_options(prefix: str = "") -> Callable[[Command], Command]:
    """`prefix` is for a second model's, such as `reflection-`."""
    return _together(
        click.option(f"--{prefix}top-p", type=float, metavar="X", help="[default: the server's]"),
        click.option(f"--{prefix}stop", multiple=True, metavar="TEXT", help="End a reply at this text. Repeat it."),
        click.option(
            f"--{prefix}reasoning-effort", metavar="LEVEL", help="Such as low or high [default: the server's]."
        ),
        click.option(f"--{prefix}extra-body", metavar="JSON", help="An object to merge into the body of each request."),
    )


_shared_by_models = _together(
    click.option("--api-base", metavar="URL", help="An OpenAI-compatible server. Its key, if any: REFINE_API_KEY."),
    click.option("--seed", type=int, help="Each task, sample and call gets its own seed, derived from this one."),
    click.option("--max-tokens", type=int, help="Of one reply [default: the server's; 1024 for local/]."),
    sampling_options(),
    header_option(),
    call_options,
)

model_options = _together(
    click.option("--model", metavar="M", help=_MODEL),
    click.option("--temperature", type=float, help="[default: the server's]"),
    _shared_by_models,
)

sweep_options = _together(
    click.option("--model", "models", multiple=True, metavar="M", help=f"{_MODEL} Repeat it to compare."),
    click.option(
        "--temperature", "temperatures", multiple=True, type=float, help="Repeat it to compare [default: the server's]."
    ),
    _shared_by_models,
)


cluster_options = _together(
    click.option("--kubeconfig", type=click.Path(path_type=Path), metavar="FILE", help="Your own cluster's."),
    click.option("--prometheus", metavar="URL", help="Your own Prometheus. With neither address, the fixture is used."),
    click.option(
        "--load-tests", type=click.Path(path_type=Path), metavar="FILE", help="A CSV table, for capacity planning."
    ),
)


def domain_option(default: str = "terraform", shown: str | None = None) -> Callable[[Command], Command]:
    """A domain that is not `shown` is refused by the command, which can say what to use instead."""
    domains = click.Choice(["terraform", "ansible", "ops"])
    return click.option("--domain", type=domains, metavar=shown, help=f"The kind of answer [default: {default}].")


task_option = click.option(
    "--task",
    type=click.Path(path_type=Path),
    metavar="FILE.yaml",
    help="An Ansible task: the hosts' starting state, and assertions on their end state.",
)

level_option = click.option(
    "--level", type=click.IntRange(1, 3), metavar="N", help="The prompts' level of detail, where a suite has levels."
)

FEEDBACK_LEVELS = click.Choice(["build", "verdict", "rules", "policy"])


def feedback_option(default: str = "build, which hides the answer key") -> Callable[[Command], Command]:
    return click.option(
        "--feedback", type=FEEDBACK_LEVELS, help=f"How much of a verdict the strategy may see [default: {default}]."
    )


answers_option = click.option(
    "--answers",
    metavar="WHO",
    help="Who answers a strategy's questions from the reference: model (default), 'model(model=M)' or oracle.",
)

memory_option = click.option(
    "--memory", flag_value=True, default=None, help="Ask a follow-up's earlier question first, and keep it in view."
)

corpus_option = click.option(
    "--corpus", multiple=True, metavar="DIR", help="Documentation to retrieve from, beside the built-in corpus."
)

metric_option = click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    help="A score beside the verdict: structure, attributes, bleu, 'judge(model=M)' and more. Repeat it.",
)

out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The run's folder. The same one resumes [default: a new one in mlruns/runs].",
)

record_options = _together(
    out_option,
    click.option(
        "--audit",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="A saved `refine audit --json`: also report the rate without the tasks that it marks unsound.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON."),
)


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that the user gave."""
    return {name: value for name, value in options.items() if value not in (None, ())}
