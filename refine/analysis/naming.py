"""Names each arm of some runs by all that differs among them. A stored name reflects only the start of its own run."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from refine.analysis.study import LoadedArm, RunSet, load_study
from refine.records.differences import differing, mark


def named_study(paths: Sequence[Path], only: Sequence[str] = ()) -> RunSet:
    """Loads the runs and renames their arms. `only` chooses and orders arms, by shown names or recorded ones."""
    run_set = load_study(paths)
    names = _names(run_set.arms)
    if only:
        loaded = {shown: name for name, shown in names.items()}
        run_set = load_study(paths, [name if name in names else loaded.get(name, name) for name in only])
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
