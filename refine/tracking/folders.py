"""The runs and optimizations below a folder, read in full before MLflow is touched. Nothing is written to them."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from refine.analysis.optimization import Result
from refine.analysis.summary import Summary, summarize
from refine.core.errors import InputError
from refine.core.values import parse_stored
from refine.records.folder import RunFolder
from refine.records.manifest import Manifest
from refine.records.optimization import SHIPPED, Fits, Pins, folder_of_arm, read_candidates
from refine.records.slim import read_slim_records
from refine.strategy.saved import read


@dataclass(frozen=True)
class StoredRun:
    folder: RunFolder
    manifest: Manifest
    summary: Summary
    ended: int
    """In milliseconds."""
    covers_its_tasks: bool


@dataclass(frozen=True)
class StoredOptimization:
    name: str
    folder: Path
    pins: Pins
    fits: Fits
    program: Path | None
    result: Result | None
    dates: tuple[int, int]


def below(top: Path, unreadable: Callable[[OSError], None]) -> Iterator[Path]:
    for parent, folders, files in os.walk(top, onerror=unreadable):
        # MLflow keeps a copy of run.json among its artifacts, and no records beside it.
        if "optimization.json" in files or "records.jsonl" in files:
            yield Path(parent)
        folders[:] = sorted(name for name in folders if not name.startswith("."))


def read_folder(path: Path) -> StoredRun | StoredOptimization:
    """Raises InputError or OSError for one that is damaged."""
    return _optimization(path) if (path / "optimization.json").is_file() else _run(RunFolder(path))


def _run(folder: RunFolder) -> StoredRun:
    if not folder.arms():
        raise InputError(f"{folder.path} has records but no run.json")
    manifest, summary, slim_records = folder.manifest(), summarize(folder), read_slim_records(folder.records)
    # A copy has a new file date, so the attempts' own times bound it.
    longest = manifest.created.timestamp() + sum(record.seconds for each in slim_records.values() for record in each)
    ended = int(min(folder.records.stat().st_mtime, longest) * 1000)
    # Replies made elsewhere need not cover the suite.
    tasks, asked = folder.tasks().keys(), [arm.name for arm in manifest.arms if arm.model]
    covered = all(tasks <= {record.task for record in slim_records.get(arm, ())} for arm in asked)
    return StoredRun(folder, manifest, summary, ended, covered)


def _optimization(folder: Path) -> StoredOptimization:
    file, program, result_file = folder / "optimization.json", folder / f"{SHIPPED}.json", folder / "result.json"
    pins, name = parse_stored(Pins, file.read_bytes(), str(file)), folder.absolute().name
    began, result = file.stat().st_mtime, None
    run, test = RunFolder(folder.absolute().parent.parent), RunFolder(folder / "test")
    if test.arms():
        name, began = test.manifest().name.removesuffix("-test"), min(began, test.manifest().created.timestamp())
    elif folder.absolute().parent.name == "optimized":
        for arm in run.arms():
            if folder_of_arm(run.path, arm.name) == folder.absolute():
                name, began = f"{run.manifest().name} {arm.name}", min(began, run.manifest().created.timestamp())
    if result_file.is_file():
        result = parse_stored(Result, result_file.read_bytes(), str(result_file))
        read(program)
    # A copy has lost the files' dates, and with them the length.
    last = max(each.stat().st_mtime for each in folder.glob("*.json")) if began == file.stat().st_mtime else began
    dates = int(began * 1000), int(last * 1000)
    return StoredOptimization(name, folder, pins, read_candidates(folder), program if result else None, result, dates)
