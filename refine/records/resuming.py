"""What a resume may change, and what the folder then says of itself."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from refine.core.console import notice
from refine.core.errors import InputError
from refine.records.manifest import Manifest, TaskEntry, other_rules, suite_hash
from refine.records.record import Key, read_heads, read_records


@dataclass(frozen=True)
class Contents:
    """Of `run.json` and `tasks.jsonl`."""

    manifest: Manifest
    tasks: Sequence[TaskEntry]
    in_suite: frozenset[str] | None = None
    """The ids of the whole suite as it is now, where they are known."""


def resumed(stored: Contents, now: Contents, records: Path) -> Contents | None:
    """Both together, or None if the run starts afresh. It writes nothing, and refuses what would mix results."""
    heads, known = read_heads(records), {task.id: task for task in stored.tasks}
    scored = {key.arm for key, head in heads.items() if head.outcome != "error"}
    if stored.manifest.verdict_version != now.manifest.verdict_version and scored:
        raise InputError(f"cannot resume {records.parent}: {other_rules(records.parent)}")
    before = _binding(stored.manifest, now.manifest, scored, tried={key.arm for key in heads})
    before = before.model_copy(update={"metrics": _binding_metrics(before, now.manifest, records)})
    changed = [f"task {task.id} has changed" for task in now.tasks if known.get(task.id, task).hash != task.hash]
    if not (differences := [*before.differences(now.manifest), *changed]):
        tasks = list((known | {task.id: _still_audited(task, known) for task in now.tasks}).values())
        if now.in_suite is not None:
            tasks = [task.model_copy(update={"left": task.id not in now.in_suite}) for task in tasks]
        return Contents(_joined(before, now.manifest, tasks), tasks)
    if scored:
        more = f" (and {len(differences) - 1} more)" if differences[1:] else ""
        raise InputError(f"cannot resume {records.parent}: {differences[0]}{more}. Choose another --out")
    notice(f"Nothing in {records.parent} was scored, so it starts afresh with the new settings.")
    return None


def is_finished_under_other_rules(stored: Contents, now: Contents, records: Path, keys: Iterable[Key]) -> bool:
    """Whether another release made every attempt that is asked for. Showing its table then mixes nothing."""
    if stored.manifest.verdict_version == now.manifest.verdict_version:
        return False
    heads, known = read_heads(records), {task.id: task for task in stored.tasks}
    if not all(key in heads and heads[key].outcome != "error" for key in keys):
        return False
    # The same command meant other defaults there, and told the model no target.
    was = {arm.name: arm.model_dump(include={"feedback", "target", "address"}) for arm in stored.manifest.arms}
    arms = (
        arm.model_copy(update=was.get(arm.name, {}) | ({} if arm.feedback == "build" else {"feedback": arm.feedback}))
        for arm in now.manifest.arms
    )
    verifier = now.manifest.verifier | {k: v for k, v in stored.manifest.verifier.items() if k == "ignore_pins"}
    same = {"arms": tuple(arms), "verifier": verifier, "verdict_version": stored.manifest.verdict_version}
    return (
        not any(stored.manifest.differences(now.manifest.model_copy(update=same)))
        and (now.in_suite is None or known.keys() <= now.in_suite)
        and now.manifest.metrics.keys() <= stored.manifest.metrics.keys()
        and all(task.id in known and _is_as_stored(task, known[task.id]) for task in now.tasks)
    )


def _binding_metrics(stored: Manifest, now: Manifest, records: Path) -> dict[str, str]:
    """A mistake in a judge's name can be mended: a metric that has scored no code may change."""
    unused = {name for name, pin in stored.metrics.items() if now.metrics.get(name, pin) != pin}
    if unused:
        unused -= {name for record in read_records(records) if record.code.strip() for name in record.metrics}
    return {name: pin for name, pin in stored.metrics.items() if name not in unused}


def _binding(stored: Manifest, now: Manifest, scored: set[str], tried: set[str]) -> Manifest:
    """A mistake in a sweep's later model can be mended: an arm with no score may change, and one never tried may go."""
    if not scored:
        return stored
    wanted = {arm.name: arm for arm in now.arms}
    kept = [arm for arm in stored.arms if arm.name in tried or arm.name in wanted]
    arms = tuple(arm if arm.name in scored else wanted.get(arm.name, arm) for arm in kept)
    return stored.model_copy(update={"arms": arms})


def _is_as_stored(task: TaskEntry, stored: TaskEntry) -> bool:
    return task.unsound is None or task == stored


def _still_audited(task: TaskEntry, known: Mapping[str, TaskEntry]) -> TaskEntry:
    """A resume with no audit keeps what the last one said."""
    return task.model_copy(update={"unsound": known.get(task.id, task).unsound}) if task.unsound is None else task


def _joined(stored: Manifest, now: Manifest, tasks: Sequence[TaskEntry]) -> Manifest:
    for library, version in now.libraries.items():
        if stored.libraries.get(library, version) != version:
            notice(f"This run began with {library} {stored.libraries[library]}, and goes on with {version}.")
    arms = {arm.name: arm for arm in (*stored.arms, *now.arms)}
    grown = {"arms": tuple(arms.values()), "suite_hash": suite_hash(tasks), "metrics": stored.metrics | now.metrics}
    return stored.model_copy(update=grown)
