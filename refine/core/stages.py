"""A stage is one named check of an answer, and a verifier runs its domain's stages in order."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from refine.core.domains import Domain, installed
from refine.core.errors import unknown
from refine.core.task import Task
from refine.core.verdict import Verdict


@dataclass
class Answer:
    """An answer on its way through the stages. A domain's subclass holds what else its stages make, such as a plan."""

    task: Task
    reply: str
    files: dict[str, str] = field(default_factory=dict)
    """The program's files by their paths, once the first stage has read them from the reply."""


@dataclass(frozen=True)
class Stage:
    name: str
    check: Callable[[Any], Verdict | None]
    """Takes the domain's `Answer`. It returns None if all is well, or a `pass` if it also has something to report."""


def load_stages(domain: Domain) -> list[Stage]:
    """Return a domain's stages in order. Each is an entry point with a name such as `terraform.plan`."""
    known, names = installed("refine.stages"), [f"{domain.name}.{stage}" for stage in domain.stages]
    for name in names:
        if name not in known.names:
            raise unknown("stage", name, known.names)
    return [known[name].load() for name in names]


def run_stages(stages: Iterable[Stage], answer: Answer) -> Verdict:
    """Return the verdict of the first stage that doesn't pass, together with what the earlier stages reported."""
    verdict = Verdict(outcome="pass")
    for stage in stages:
        if found := stage.check(answer):
            fields = {name: getattr(found, name) for name in found.model_fields_set}
            fields |= {"notices": verdict.notices + found.notices, "warnings": verdict.warnings + found.warnings}
            if found.outcome in ("fail", "undecided"):
                fields["stage"] = found.stage or stage.name
            verdict = verdict.model_copy(update=fields)
        if verdict.outcome != "pass":
            break
    return verdict
