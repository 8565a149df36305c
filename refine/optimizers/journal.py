"""All that an optimization has paid for. A resume runs the seeded optimizer again, and answers it from here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from refine.core.console import notice
from refine.core.durable import append_line, drop_torn_line, locked, replace_text, whole_lines
from refine.core.errors import InputError
from refine.core.usage import Usage
from refine.core.values import Value, parse_stored
from refine.optimizers.steps import Step
from refine.records.manifest import changes, other_rules
from refine.records.optimization import Pins
from refine.records.record import Key, Record
from refine.runner.replays import Replays

_OUR_FILES = ("journal.jsonl", "program.json", "fold-*.json", "candidates.json", "result.json", "run.json", "test")


class Entry(Value):
    """A line of `journal.jsonl`: a rollout, which has a record, or a reflection."""

    format: Literal[1] = 1
    fit: str
    key: str
    usage: Usage
    record: Record | None = None
    steps: dict[str, Step] = {}
    reflection: dict[str, JsonValue] | None = None

    @property
    def is_finished(self) -> bool:
        """The others are kept so that the next try is another draw."""
        return self.record.outcome != "error" if self.record else self.reflection is not None


def rollout_key(fit: str, key: str, task: str, sample: int) -> Key:
    """Under which a rollout's replies are kept."""
    return Key(f"{fit} {key}", task, sample)


class Journal:
    def __init__(self, folder: Path) -> None:
        """Reads it, and writes nothing."""
        self.folder, self._file = folder, folder / "journal.jsonl"
        self.entries = [parse_stored(Entry, line, f"{self._file}:{number}") for number, line in whole_lines(self._file)]
        self.replays = Replays(folder)
        self.kept = self.replays.among(
            (rollout_key(entry.fit, entry.key, entry.record.task, entry.record.sample), entry.record)
            for entry in self.entries
            if entry.record
        )

    def check(self, pins: Pins) -> None:
        """Refuses pins under which the work that is paid for would not have been done."""
        folder, file = self.folder, self.folder / "optimization.json"
        if not file.exists():
            for name in _OUR_FILES:
                for found in folder.glob(name):
                    raise InputError(f"{folder} holds {found.name} but no optimization.json. Choose another --out")
            return
        stored = parse_stored(Pins, file.read_bytes(), str(file))
        if not (paid := [entry for entry in self.entries if entry.is_finished]):
            return
        if stored.verdict_version != pins.verdict_version:
            raise InputError(f"cannot resume {folder}: {other_rules(folder)}")
        before, now = stored.settings, pins.settings
        if not any(entry.reflection for entry in paid):  # A model that never gave a reply may be replaced.
            before, now = ({k: v for k, v in each.items() if not k.startswith("reflection_")} for each in (before, now))
        split = ["the split has changed"] if stored.splits != pins.splits else []
        for change in (*changes(before, now), *split):
            raise InputError(f"cannot resume {folder}: {change}. Choose another --out")

    def finished(self, fit: str) -> dict[str, Entry]:
        return {entry.key: entry for entry in self.entries if entry.fit == fit and entry.is_finished}

    def append(self, entry: Entry) -> None:
        append_line(self._file, entry.model_dump_json(exclude_defaults=True))
        self.entries.append(entry)


@contextmanager
def opened(folder: Path, pins: Pins, check: Callable[[Journal], None] = lambda journal: None) -> Iterator[Journal]:
    """Start the optimization or resume it, as the one process that writes to its folder. `check` may refuse it."""
    with locked(folder):
        journal = Journal(folder)
        journal.check(pins)
        check(journal)
        if drop_torn_line(file := folder / "journal.jsonl"):
            notice(f"The last line of {file} was half written; its work is done again.")
        if paid := [entry for entry in journal.entries if entry.is_finished]:
            notice(f"Resuming {folder}: {sum(entry.record is not None for entry in paid)} rollouts are done.")
        replace_text(folder / "optimization.json", f"{pins.model_dump_json(indent=2)}\n")
        yield journal
