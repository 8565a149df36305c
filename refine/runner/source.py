"""An earlier run as the source of a new one: its suite, its verifier's settings and its records."""

from collections.abc import Sequence
from pathlib import Path

from refine.core.errors import InputError
from refine.core.settings import VerifierSettings
from refine.core.suites import load_suite, select
from refine.core.task import Suite
from refine.core.values import parse_stored
from refine.records.folder import RunFolder
from refine.records.manifest import Manifest
from refine.records.record import Key, Record


def suite_of(manifest: Manifest, given: str | Path | None, tasks: Sequence[str]) -> Suite:
    """A run's folder holds no policy, so its tasks are read again."""
    try:
        return select(load_suite(given or manifest.suite), tasks)
    except InputError as error:
        raise InputError(f"{error}. Give the run's suite with --suite") from None


def settings_of(manifest: Manifest, given: VerifierSettings) -> VerifierSettings:
    """The run's settings, under those given."""
    stored = {**manifest.verifier, "toolchain": manifest.tools.get("toolchain")}
    if manifest.verdict_version == 1:  # Pins were kept there unless the user lifted them, so that was no choice.
        stored.pop("ignore_pins", None)
    return VerifierSettings.model_validate({**stored, **given.model_dump(exclude_unset=True)}, extra="ignore")


class RecordIndex:
    """The records that stand, checked at once and then read from disk by key. Any thread may read."""

    def __init__(self, folder: RunFolder) -> None:
        self._file = folder.records
        self._places: dict[Key, tuple[int, bool]] = {}
        if self._file.exists():
            with self._file.open("rb") as lines:
                for number, line in enumerate(lines, 1):
                    if line.endswith(b"\n") and line.strip():
                        record = parse_stored(Record, line, place := f"{self._file}:{number}")
                        if record.scored_round not in (None, *range(len(record.rounds))):
                            raise InputError(f"{place} is damaged: its scored round is not among its rounds")
                        self._places[record.key] = lines.tell() - len(line), record.outcome == "error"
        left = {task.id for task in folder.tasks().values() if task.left}
        self._places = {key: place for key, place in self._places.items() if key.task not in left}
        self.scored = [key for key, (_, is_error) in self._places.items() if not is_error]
        self.errors = [key for key, (_, is_error) in self._places.items() if is_error]

    def __getitem__(self, key: Key) -> Record:
        with self._file.open("rb") as lines:
            lines.seek(self._places[key][0])
            return parse_stored(Record, lines.readline(), str(self._file))
