"""What one run of `ansible-playbook` said, as diagnostics."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from pydantic import ValidationError

from refine.core.values import Value
from refine.core.verdict import Diagnostic
from refine.domains.ansible.worker.wire import PROJECT

PASSED_ON = "The rescue then stopped the play"
_HAPPENED = {
    "changed": "The task made a change again",
    "unreachable": "The host was unreachable",
    "passed on": PASSED_ON,
}
_MOST = 20
_ERROR = re.compile(r"^\[ERROR\]: (.*?)(?=^\[(?:ERROR|WARNING|DEPRECATION WARNING)\]|\Z)", re.MULTILINE | re.DOTALL)
_PLACE = re.compile(rf"{PROJECT}/([^:\n]+):(\d+)")
# The controller's and the hosts' temporary names differ from run to run.
_BY_CHANCE = re.compile(r"(ansible-(?:tmp|local)-|\.ansible_tmp|_payload_|/tmp/crontab)[\w.-]+")


class Event(Value):
    event: str
    host: str = ""
    task: str = ""
    module: str = ""
    place: str | None = None
    message: str = ""
    hosts: dict[str, dict[str, int]] = {}


@dataclass(frozen=True)
class Run:
    status: int
    limit: str | None
    events: tuple[Event, ...]
    text: str
    """All else that it printed."""

    @classmethod
    def of(cls, status: int, limit: str | None, output: str) -> "Run":
        events, lines = [], []
        for line in _BY_CHANCE.sub(r"\1*", output).split("\n"):
            if line.startswith("refine-event "):
                with suppress(ValidationError):
                    events.append(Event.model_validate_json(line.partition(" ")[2]))
            else:
                lines.append(line)
        return cls(status, limit, tuple(events), "\n".join(lines))

    @property
    def totals(self) -> dict[str, dict[str, int]]:
        """The counts of results by host. They are empty if no play matched one."""
        return next((event.hosts for event in reversed(self.events) if event.event == "totals"), {})

    @property
    def changes(self) -> list[Event]:
        return [event for event in self.events if event.event == "changed"]

    @property
    def unmatched(self) -> list[str]:
        """The patterns of the plays that had no host."""
        return [event.message for event in self.events if event.event == "unmatched"]

    def failures(self, files: Mapping[str, str]) -> list[Diagnostic]:
        """Return the failure that ended each host, but none that a block rescued, or else Ansible's own errors."""
        last: dict[tuple[str, bool], int] = {}
        for number, event in enumerate(self.events):
            if event.event in ("failed", "unreachable", "passed on"):
                # A `fail` in a rescue only passes on the failure before it, so both are told.
                last.pop((event.host, True), None)
                last[event.host, event.event == "passed on"] = number
        ended = {host for host, counts in self.totals.items() if counts.get("failures") or counts.get("unreachable")}
        if found := about((self.events[n] for n in sorted(last.values()) if self.events[n].host in ended), files):
            return found
        errors = [_error(text, files) for text in _ERROR.findall(self.text)[:_MOST]]
        return errors or [
            Diagnostic(summary=f"ansible-playbook ended with status {self.status}", detail=self.text[-500:].strip())
        ]


def about(events: Iterable[Event], files: Mapping[str, str]) -> list[Diagnostic]:
    """Return a diagnostic for each task and message, with its hosts, in the order in which the tasks ran."""
    alike: dict[tuple[str | None, ...], list[Event]] = {}
    for event in events:
        alike.setdefault((event.place, event.task, "" if event.event == "changed" else event.message), []).append(event)
    found = [
        Diagnostic(
            summary=f"{_HAPPENED.get(event.event, 'The task failed')} on {_hosts([event, *others])}",
            detail="" if event.event == "changed" else event.message.replace(f"{PROJECT}/", ""),
            context=f'task "{event.task}" ({event.module})',
            **_place(event.place or "", files),
        )
        for event, *others in alike.values()
    ]
    places = list(dict.fromkeys((each.file, each.line) for each in found))
    return sorted(found, key=lambda each: (places.index((each.file, each.line)), each.summary))[:_MOST]


def _hosts(events: Iterable[Event]) -> str:
    return ", ".join(sorted({event.host for event in events}))


def _error(text: str, files: Mapping[str, str]) -> Diagnostic:
    summary, _, rest = text.replace(f"{PROJECT}/", "").strip().partition("\n")
    advice = [
        line for line in rest.split("\n") if line.strip() and not re.match(r"Origin: |\s*\d+ |\s*\^|\s*\d+$", line)
    ]
    return Diagnostic(summary=summary[:1000], detail="\n".join(advice)[:1000], **_place(text, files))


def _place(text: str, files: Mapping[str, str]) -> dict:
    if not (found := _PLACE.search(text)):
        return {}
    line = int(found[2])
    source = files.get(found[1], "").split("\n")[line - 1 : line]
    return {"file": found[1], "line": line, "source": source[0] if source else None}
