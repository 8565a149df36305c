"""A run's folder, and the one process that may write to it."""

import os
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from refine.core.console import notice
from refine.core.durable import append_line, drop_torn_line, locked, replace_text, whole_lines
from refine.core.errors import InputError
from refine.core.values import parse_stored
from refine.records.manifest import Arm, Manifest, TaskEntry
from refine.records.record import Record
from refine.records.resuming import Contents, resumed


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def named(cls, name: str) -> "RunFolder":
        """A folder that no other run has."""
        stem = re.sub(r"[^\w.]+", "-", name).strip("-.")[:60]
        return cls(Path("mlruns", "runs", f"{stem}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"))

    @property
    def records(self) -> Path:
        return self.path / "records.jsonl"

    @property
    def ledger(self) -> Path:
        return self.path / "spent.jsonl"

    def manifest(self) -> Manifest:
        return parse_stored(Manifest, (self.path / "run.json").read_bytes(), str(self.path / "run.json"))

    def arms(self) -> tuple[Arm, ...]:
        """Empty for a run that has not begun."""
        return self.manifest().arms if (self.path / "run.json").is_file() else ()

    def metrics(self) -> dict[str, str]:
        """The pins. Empty for a run that has not begun."""
        return self.manifest().metrics if (self.path / "run.json").is_file() else {}

    def tasks(self) -> dict[str, TaskEntry]:
        file = self.path / "tasks.jsonl"
        entries = (parse_stored(TaskEntry, line, str(file)) for _, line in whole_lines(file))
        return {entry.id: entry for entry in entries}

    def contents(self) -> Contents:
        return Contents(self.manifest(), list(self.tasks().values()))

    def append(self, record: Record) -> None:
        append_line(self.records, record.model_dump_json())

    def contents_after(self, now: Contents) -> Contents | None:
        """What the folder would hold if it were resumed, or None if it would start afresh. It writes nothing."""
        nearest = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(
                f"cannot use {self.path} as the run's folder: {nearest} is not a folder that can be written"
            )
        if (self.path / "run.json").exists():
            return resumed(self.contents(), now, self.records)
        if self.records.exists() or (self.path / "tasks.jsonl").exists():
            raise InputError(f"{self.path} holds records.jsonl or tasks.jsonl but no run.json. Choose another --out")
        return None

    @contextmanager
    def writing(
        self,
        manifest: Manifest,
        tasks: Sequence[TaskEntry],
        in_suite: frozenset[str] | None = None,
        check: Callable[[], None] = lambda: None,
    ) -> Iterator[Manifest]:
        """Start the run or resume it, and yield the manifest that now stands. A run with no record leaves no files."""
        is_new, now = not self.path.exists(), Contents(manifest, tasks, in_suite)
        with locked(self.path):
            joined = self.contents_after(now)
            check()
            if not joined:
                self.records.unlink(missing_ok=True)
            elif drop_torn_line(self.records):
                notice(f"The last line of {self.records} was half written; its attempt is made again.")
            now = joined or now
            # `run.json` is the first to come and the last to go, so that a crash leaves a folder that is known as ours.
            replace_text(self.path / "run.json", f"{now.manifest.model_dump_json(indent=2)}\n")
            replace_text(self.path / "tasks.jsonl", "".join(f"{task.model_dump_json()}\n" for task in now.tasks))
            try:
                yield now.manifest
            finally:
                if not self.records.exists():
                    for name in ("tasks.jsonl", "run.json", ".lock"):
                        (self.path / name).unlink(missing_ok=True)
                    if is_new and not any(self.path.iterdir()):
                        self.path.rmdir()
