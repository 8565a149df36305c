"""The arms of some runs, loaded side by side and named by what differs among them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from refine.analysis.comparison import RunInfo
from refine.analysis.summary import left_the_suite, without_tasks
from refine.core import domains
from refine.core.console import notice
from refine.core.domains import Domain
from refine.core.errors import InputError, unknown
from refine.records.differences import differing, mark
from refine.records.folder import RunFolder
from refine.records.manifest import Arm, TaskEntry
from refine.records.optimization import Fits, folder_of_arm, read_candidates
from refine.records.record import Record, read_records
from refine.records.slim import SlimRecord, read_slim_records


@dataclass(frozen=True)
class LoadedRun:
    info: RunInfo
    records: Path
    stages: tuple[str, ...]
    domain: Domain
    tasks: dict[str, TaskEntry]
    """The tasks, by the id in the records. It is empty for a run that has only records."""
    idle: tuple[str, ...] = ()
    """Its arms that have no record."""
    untried: int = 0
    """How many of its tasks no arm has a record of."""
    left: tuple[str, ...] = ()
    """The tasks that have left its suite. They are in neither `tasks` nor its arms' records."""


@dataclass(frozen=True)
class LoadedArm:
    name: str
    """A name that is unique in the run set. `settings.name` is the one in its records."""
    settings: Arm
    run: LoadedRun
    slim_records: Sequence[SlimRecord]
    """All its records, including errors."""
    labels: dict[str, str]
    """It maps a task's id in the records to the task's name in the run set."""
    fits: Fits

    @property
    def attempts(self) -> list[tuple[str, SlimRecord]]:
        """The scored records, each with its task's name in the run set."""
        return [(task, record) for task, records in self.scored.items() for record in records]

    @cached_property
    def scored(self) -> dict[str, list[SlimRecord]]:
        """The records that are not errors, by the task's name in the run set, in order of sample."""
        tasks: dict[str, list[SlimRecord]] = {}
        for record in sorted(self.slim_records, key=lambda record: record.sample):
            if record.outcome != "error":
                tasks.setdefault(self.labels[record.task], []).append(record)
        return tasks


@dataclass(frozen=True)
class RunSet:
    runs: tuple[LoadedRun, ...]
    arms: tuple[LoadedArm, ...]
    tasks: dict[str, TaskEntry]
    """The tasks by name. A task's name is its id, unless two runs give that id to different requests."""

    @cached_property
    def stages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(stage for run in self.runs for stage in run.stages))

    @cached_property
    def shared(self) -> list[str]:
        """The tasks that every arm scored. An arm that scored none would leave nothing to compare."""
        arms = [arm for arm in self.arms if arm.scored]
        return [task for task in self.tasks if arms and all(task in arm.scored for arm in arms)]

    def records(self) -> Iterator[tuple[LoadedArm, Record]]:
        """Yields the whole records with their arms, read again from disk one at a time."""
        for run in self.runs:
            arms = {arm.settings.name: arm for arm in self.arms if arm.run is run}
            counting = (record for record in read_records(run.records) if record.task not in run.left)
            yield from ((arms[record.arm], record) for record in counting if record.arm in arms)


def load_runs(paths: Sequence[Path], only: Sequence[str] = ()) -> RunSet:
    """Loads the folders of runs or optimizations, or files of records. `only` chooses and orders arms."""
    if not paths:
        raise InputError("name a run's folder")
    files = {_records_of(path).resolve(): path for path in paths}
    if len(files) < len(paths):
        raise InputError("the same run is given twice")
    places = _places(list(files.values()))
    loaded = [_load(_records_of(path), path, place) for path, place in zip(files.values(), places, strict=True)]
    taken = Counter(name for _, _, slim_records in loaded for name in slim_records)
    tasks: dict[str, TaskEntry] = {}
    arms = []
    for (run, settings, slim_records), place in zip(loaded, places, strict=True):
        ids = dict.fromkeys([*run.tasks, *(record.task for each in slim_records.values() for record in each)])
        labels = {task: _label(run.tasks.get(task), task, tasks) for task in ids}
        for name, arm in settings.items():
            if name in slim_records:
                shown = name if taken[name] == 1 else f"{place}: {name}"
                arms.append(LoadedArm(shown, arm, run, slim_records[name], labels, _fits(run, name)))
    if only:
        arms = _chosen(arms, only)
    used = {arm.labels[record.task] for arm in arms for record in arm.slim_records}
    runs = tuple(run for run, _, _ in loaded if any(arm.run is run for arm in arms))
    return RunSet(runs, tuple(arms), {name: task for name, task in tasks.items() if name in used})


def _records_of(path: Path) -> Path:
    if path.is_file():
        return path.with_name("records.jsonl") if path.name == "run.json" else path
    if not path.is_dir():
        raise InputError(f"{path} does not exist")
    file = RunFolder(path / "test" if (path / "optimization.json").is_file() else path).records
    if not file.is_file():
        inside = next(path.glob("*/records.jsonl"), None)
        hint = f"; did you mean {inside.parent}?" if inside else ""
        raise InputError(f"{path} holds no records.jsonl{hint}")
    return file


def _places(paths: Sequence[Path]) -> list[str]:
    """Returns the shortest tails of the paths that tell them apart."""
    whole = [(path.parent if path.name in ("records.jsonl", "run.json") else path).resolve().parts for path in paths]
    for size in range(1, max(map(len, whole))):
        if len(set(tails := ["/".join(parts[-size:]) for parts in whole])) == len(paths):
            return tails
    return [str(Path(*parts)) for parts in whole]


def _load(file: Path, given: Path, place: str) -> tuple[LoadedRun, dict[str, Arm], dict[str, list[SlimRecord]]]:
    if not (slim_records := read_slim_records(file)):
        raise InputError(f"{given} holds no record")
    folder, info = RunFolder(file.parent), RunInfo(name=place, folder=file.parent)
    settings, tasks = {}, {}
    seen = dict.fromkeys(record.stage for each in slim_records.values() for record in each if record.stage)
    known = domains.domain_with(seen)
    domain, stages = known or domains.default_domain(), known.stages if known else tuple(seen)
    if file == folder.records and folder.arms():
        manifest = folder.manifest()
        info = RunInfo(folder=file.parent, **manifest.model_dump(include=set(RunInfo.model_fields)))
        domain, stages = domains.domain(manifest.domain), manifest.stages
        settings, tasks = {arm.name: arm for arm in manifest.arms}, folder.tasks()
    if left := tuple(task.id for task in tasks.values() if task.left):
        notice(left_the_suite(given, left))
        tasks = {name: task for name, task in tasks.items() if not task.left}
        if not (slim_records := without_tasks(slim_records, left)):
            raise InputError(f"{given} holds no record of a task that is still in its suite")
    for name, (first, *_) in slim_records.items():
        settings.setdefault(name, first.as_arm())
    idle = tuple(name for name in settings if name not in slim_records)
    untried = tasks.keys() - {record.task for each in slim_records.values() for record in each}
    return LoadedRun(info, file, stages, domain, tasks, idle, len(untried), left), settings, slim_records


def _label(entry: TaskEntry | None, task: str, known: dict[str, TaskEntry]) -> str:
    """Returns the task's name in the run set. Many suites have a `task-1`, so both id and request identify it."""
    entry = entry or TaskEntry(id=task, hash="", prompt="")
    name, other = task, 1
    while (first := known.setdefault(name, entry)).prompt and entry.prompt and first.prompt != entry.prompt:
        other += 1
        name = f"{task} ({other})"
    if not first.prompt:
        known[name] = entry
    return name


def _fits(run: LoadedRun, arm: str) -> Fits:
    folder = run.info.folder
    is_test = arm == "optimized" and (folder.parent / "optimization.json").is_file()
    return read_candidates(folder.parent if is_test else folder_of_arm(folder, arm))


def _chosen(arms: Sequence[LoadedArm], names: Sequence[str]) -> list[LoadedArm]:
    chosen: dict[str, LoadedArm] = {}
    for name in names:
        if not (found := {arm.name: arm for arm in arms if name in (arm.name, arm.settings.name)}):
            raise unknown("arm", name, [arm.name for arm in arms])
        chosen |= found
    return list(chosen.values())


def load_named_runs(paths: Sequence[Path], only: Sequence[str] = ()) -> RunSet:
    """Loads the runs and renames their arms. `only` chooses and orders arms, by shown names or recorded ones."""
    run_set = load_runs(paths)
    names = _names(run_set.arms)
    if only:
        loaded = {shown: name for name, shown in names.items()}
        run_set = load_runs(paths, [name if name in names else loaded.get(name, name) for name in only])
    return replace(run_set, arms=tuple(replace(arm, name=names[arm.name]) for arm in run_set.arms))


def _names(arms: Sequence[LoadedArm]) -> dict[str, str]:
    everyone = [arm.settings for arm in arms]
    settings, has_levels = differing(everyone), len({arm.level for arm in everyone if arm.level}) > 1
    names = {}
    for arm in arms:
        own = arm.settings
        is_model_named = _has(arm.name, own.model or "")
        suffixes = [mark(each, own, everyone) for each in settings if not (each == "model" and is_model_named)]
        suffixes += [f"level {own.level}"] if has_levels and own.level else []
        names[arm.name] = _with(arm.name, [each for each in suffixes if each and not _has(arm.name, each)])
    taken = Counter(names.values())
    for number, arm in enumerate(arms, 1):
        if taken[names[arm.name]] > 1:
            names[arm.name] = f"{arm.run.info.folder.name} #{number}: {names[arm.name]}"
    return names


def _has(name: str, said: str) -> bool:
    return bool(re.search(rf"( \[|, ){re.escape(said)}(, |\]$)", name))


def _with(name: str, suffixes: Sequence[str]) -> str:
    if not suffixes:
        return name
    opened = f"{name[:-1]}, " if name.endswith("]") and " [" in name else f"{name} ["
    return f"{opened}{', '.join(suffixes)}]"
