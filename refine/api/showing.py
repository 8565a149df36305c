"""Each round of an attempt on standard error, as it is judged."""

from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import indent
from typing import Any

from refine.core.console import notice
from refine.core.domains import rule_at
from refine.core.verdict import Verdict
from refine.strategy.recorder import Recorder

_DIAGNOSTICS_SHOWN = 5


class RoundShower(Recorder):
    def __init__(self) -> None:
        super().__init__()
        self._rounds = 0

    @contextmanager
    def step(self, name: str, inputs: dict[str, Any]) -> Iterator[dict[str, Any]]:
        with super().step(name, inputs) as outputs:
            yield outputs
        if name == "verify":
            self._rounds += 1
            notice(_described(self._rounds, Verdict.model_validate(outputs)))


def _described(number: int, verdict: Verdict) -> str:
    if verdict.outcome == "pass":
        return f"Round {number}: pass"
    noun = rule_at(verdict.stage)
    details = [*map(str, verdict.diagnostics), *(f"Failed {noun}: {rule}" for rule in verdict.failed_rules)]
    if len(details) > _DIAGNOSTICS_SHOWN:
        details[_DIAGNOSTICS_SHOWN:] = [f"({len(details) - _DIAGNOSTICS_SHOWN} more)"]
    heading = f"Round {number}: {verdict.outcome} at {verdict.stage}: {verdict.cause}"
    return "\n".join([heading, *(indent(detail, "  ") for detail in details)])
