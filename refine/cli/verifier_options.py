"""The options of every command that verifies."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _by_host(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in each for each in given):
        raise click.BadParameter("write it as web1=alpine.tar")
    return dict(each.split("=", 1) for each in given) or None


_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "jobs": (
        "--jobs",
        {"type": click.IntRange(1), "help": "Verifiers at once, on a machine [default: what cores and memory allow]."},
    ),
    "engine": (
        "--engine",
        {"type": click.Choice(["warm", "stock"]), "help": "Same verdicts; warm (default) is faster."},
    ),
    "toolchain": ("--toolchain", {"help": "current, iac-eval-v1 or opentofu [default: the suite's]."}),
    "policy_rule": (
        "--policy-rule",
        {"type": click.Choice(["strict", "iac-eval"]), "help": "How a policy's result is read [default: strict]."},
    ),
    "ignore_pins": (
        "--ignore-pins/--keep-pins",
        {"help": "Judge a program that pins other versions, or leave it undecided [default: --ignore-pins]."},
    ),
    "policies": (
        "--policies",
        {
            "multiple": True,
            "metavar": "DIR|URL",
            "help": "Add your organisation's policies: a folder or an OPA server.",
        },
    ),
    "modules": ("--modules", {"type": _FOLDER, "help": "A folder of registry modules, as `refine fetch` fills it."}),
    "providers": ("--providers", {"type": _FOLDER, "help": "A mirror of further providers."}),
    "roots": (
        "--root",
        {
            "multiple": True,
            "metavar": "HOST=TAR",
            "callback": _by_host,
            "help": "For Ansible: a root file system of your own for a host, in place of Debian.",
        },
    ),
    "time_limit": (
        "--time-limit",
        {"type": click.FloatRange(0, min_open=True), "help": "Seconds for one tool command [default: 120]."},
    ),
    "memory_limit": (
        "--memory-limit",
        {"type": click.IntRange(1024), "help": "MiB for one process; for Ansible, for all [default: 4096]."},
    ),
    "sandbox": ("--no-sandbox", {"flag_value": False, "help": "Run generated code with access to your files."}),
    "cache": ("--no-verdict-cache", {"flag_value": False, "help": "Judge every program afresh."}),
    "executor": (
        "--executor",
        {"type": click.Choice(["local", "ray"]), "help": "Where verdicts are made [default: local]."},
    ),
    "ray_address": (
        "--ray-address",
        {"metavar": "HOST:PORT", "help": "The Ray cluster's head [default: a private cluster on this machine]."},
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

    for name, (flag, settings) in reversed(_OPTIONS.items()):
        hidden = verb in _ON_THIS_MACHINE and name in ("executor", "ray_address")
        click.option(flag, name, default=None, hidden=hidden, **settings)(with_settings)
    return with_settings
