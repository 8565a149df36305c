"""The options that several commands share."""

import functools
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


class Installed(click.Choice):
    """A choice among the names in an entry-point group. They are looked up when first needed, and nothing is loaded."""

    def __init__(self, group: str) -> None:
        self._group, self.case_sensitive = group, True

    @functools.cached_property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from importlib.metadata import entry_points

        return tuple(dict.fromkeys(each.name for each in entry_points(group=self._group)))


def json_option(what: str = "the result") -> Callable[[Command], Command]:
    return click.option("--json", "as_json", is_flag=True, help=f"Print {what} as JSON.")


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
    """Return the options for sampling. A `prefix`, such as `reflection-`, makes them a second model's."""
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
    domains = Installed("refine.domains")
    return click.option("--domain", type=domains, metavar=shown, help=f"The kind of answer [default: {default}].")


policy_options = _together(
    click.option("--policy", type=click.Path(path_type=Path), help="A .rego file, or a folder of them."),
    click.option("--query", help="The Rego query that is the policy's verdict, such as data.terraform.allow."),
)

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
    json_option("the summary"),
)


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return only the options that the user gave."""
    return {name: value for name, value in options.items() if value not in (None, ())}


_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def pairs(example: str) -> Callable[..., dict[str, str] | None]:
    """Return the callback that reads a repeated KEY=VALUE option as a dictionary, or as None if it is not given."""

    def read(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
        if not all("=" in each for each in given):
            raise click.BadParameter(f"write it as {example}")
        return dict(each.split("=", 1) for each in given) or None

    return read


def _option(flag: str, **settings: Any) -> Callable[..., Callable[[Command], Command]]:
    return functools.partial(click.option, flag, default=None, **settings)


_OPTIONS = {
    "jobs": _option(
        "--jobs", type=click.IntRange(1), help="Verifiers at once, on a machine [default: what cores and memory allow]."
    ),
    "engine": _option(
        "--engine", type=click.Choice(["warm", "stock"]), help="Same verdicts; warm (default) is faster."
    ),
    "toolchain": _option("--toolchain", help="current, iac-eval-v1 or opentofu [default: the suite's]."),
    "policy_rule": _option(
        "--policy-rule",
        type=click.Choice(["strict", "iac-eval"]),
        help="How a policy's result is read [default: strict].",
    ),
    "ignore_pins": _option(
        "--ignore-pins/--keep-pins",
        help="Judge a program that pins other versions, or leave it undecided [default: --ignore-pins].",
    ),
    "policies": _option(
        "--policies",
        multiple=True,
        metavar="DIR|URL",
        help="Add your organisation's policies: a folder or an OPA server.",
    ),
    "modules": _option("--modules", type=_FOLDER, help="A folder of registry modules, as `refine fetch` fills it."),
    "providers": _option("--providers", type=_FOLDER, help="A mirror of further providers."),
    "roots": _option(
        "--root",
        multiple=True,
        metavar="HOST=TAR",
        callback=pairs("web1=alpine.tar"),
        help="For Ansible: a root file system of your own for a host, in place of Debian.",
    ),
    "time_limit": _option(
        "--time-limit", type=click.FloatRange(0, min_open=True), help="Seconds for one tool command [default: 120]."
    ),
    "memory_limit": _option(
        "--memory-limit", type=click.IntRange(1024), help="MiB for one process; for Ansible, for all [default: 4096]."
    ),
    "sandbox": _option("--no-sandbox", flag_value=False, help="Run generated code with access to your files."),
    "cache": _option("--no-verdict-cache", flag_value=False, help="Judge every program afresh."),
    "executor": _option(
        "--executor", type=click.Choice(["local", "ray"]), help="Where verdicts are made [default: local]."
    ),
    "ray_address": _option(
        "--ray-address",
        metavar="HOST:PORT",
        help="The Ray cluster's head [default: a private cluster on this machine].",
    ),
}
_ON_THIS_MACHINE = {"audit", "generate", "mcp", "verify"}


def verifier_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and pass them as `verifier`: a VerifierSettings in which only those given are set."""
    verb = command.__module__.rpartition(".")[2]

    @functools.wraps(command)
    def with_settings(**arguments: Any) -> Any:
        from refine.core.settings import VerifierSettings, on_this_machine

        given = {name: value for name in _OPTIONS if (value := arguments.pop(name)) not in (None, ())}
        settings = VerifierSettings(**given)
        return command(verifier=on_this_machine(settings, verb) if verb in _ON_THIS_MACHINE else settings, **arguments)

    for name, option in reversed(_OPTIONS.items()):
        option(name, hidden=verb in _ON_THIS_MACHINE and name in ("executor", "ray_address"))(with_settings)
    return with_settings
