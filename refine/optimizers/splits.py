"""Which tasks an optimizer learns from, which choose among its candidates, and which it never sees."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence

from refine.core.console import notice
from refine.core.duplicates import similar_groups
from refine.core.errors import InputError
from refine.core.task import Suite, Task
from refine.records.optimization import Split

Group = tuple[Task, ...]
"""Duplicates and near-duplicates, which stay on one side."""

_PARTS = ("train", "validation", "test")


def split(suite: Suite, seed: int) -> Split:
    """The suite's own split, else thirds. No part is empty."""
    groups = similar_groups(suite.tasks)
    if any(task.split for task in suite.tasks):
        return _own(suite, groups, seed)
    _need(3, groups, suite, "train, validation and test")
    return _split(suite, *_deal(groups, 3, seed))


def folds(suite: Suite, k: int, seed: int) -> tuple[Split, ...]:
    """Every task is a test task of just one fold. A fold's other tasks are halved into train and validation."""
    if k < 2:
        raise InputError(f"--folds must be at least 2, not {k}")
    groups = similar_groups(suite.tasks)
    _need(4 if k == 2 else k, groups, suite, f"{k} folds")
    if any(task.split for task in suite.tasks):
        notice(f"Folds set aside the split that {suite.name} gives: its test tasks are trained on too.")
    # Two folds could otherwise be one large group and all the rest, and one group cannot be halved.
    parts = _deal(groups, k, seed, least=2 if k == 2 else 1)
    others = ([group for other in parts if other is not test for group in other] for test in parts)
    return tuple(_split(suite, *_deal(rest, 2, seed), test) for rest, test in zip(others, parts, strict=True))


def refit(suite: Suite, seed: int) -> Split:
    """All tasks, halved into train and validation."""
    groups = similar_groups(suite.tasks)
    _need(2, groups, suite, "train and validation")
    train, validation = _deal(groups, 2, seed)
    return _split(suite, train, validation, [])


def _own(suite: Suite, groups: Sequence[Group], seed: int) -> Split:
    """An unmarked task follows its duplicates, else fills the parts that the suite left out, else trains."""
    parts: dict[str, list[Group]] = {part: [] for part in _PARTS}
    unmarked, separated = [], []
    for group in groups:
        sides = [part for part in _PARTS if any(task.split == part for task in group)]
        for side in sides:
            parts[side].append(tuple(task for task in group if (task.split or sides[-1]) == side))
        unmarked += [] if sides else [group]
        separated += [group] if sides[1:] else []
    if separated:
        example = " and ".join(f"{task} ({side})" for side, task in _one_a_side(separated[0]).items())
        notice(
            f"The split of {suite.name} separates duplicates or near-duplicates in {len(separated)} of its groups, "
            f"such as {example}. It is kept, but a gain on such tasks is not held out."
        )
    lacking = [part for part in _PARTS if not parts[part]] or ["train"]
    for part, dealt in zip(lacking, _deal(unmarked, len(lacking), seed), strict=True):
        parts[part] += dealt
    if count := sum(task.split is None for task in suite.tasks):
        notice(f"{count} tasks of {suite.name} name no split. They join their duplicates, or {' or '.join(lacking)}.")
    if not parts["validation"] and parts["train"][1:] and parts["test"]:
        notice(f"{suite.name} has no validation tasks, so half of its training tasks serve as those.")
        parts["train"], parts["validation"] = _deal(parts["train"], 2, seed)
    for part in ("test", "train", "validation"):
        if not parts[part]:
            raise InputError(f'the split of {suite.name} leaves no task for {part}; give some split = "{part}"')
    return _split(suite, *parts.values())


def _one_a_side(group: Group) -> dict[str, str]:
    return {task.split: task.id for task in group if task.split}


def _deal(groups: Sequence[Group], count: int, seed: int, least: int = 1) -> list[list[Group]]:
    """Each group goes to the part with the fewest tasks of its difficulty, once every part has `least` groups."""

    def order(group: Group) -> tuple[int, str, bytes]:
        first = min(group, key=lambda task: task.id)
        # Large groups go first, so that single tasks even out what they leave uneven.
        return -len(group), str(first.difficulty), hashlib.sha256(f"{seed} {first.id}".encode()).digest()

    parts: list[list[Group]] = [[] for _ in range(count)]
    held: list[Counter[int | None]] = [Counter() for _ in range(count)]
    for group in sorted(groups, key=order):
        levels = [task.difficulty for task in group]
        loads = [
            (min(len(part), least), sum(has[level] for level in levels), has.total())
            for part, has in zip(parts, held, strict=True)
        ]
        lightest = loads.index(min(loads))
        parts[lightest].append(group)
        held[lightest].update(levels)
    return parts


def _need(least: int, groups: Sequence[Group], suite: Suite, purpose: str) -> None:
    if len(groups) < least:
        merged = " once duplicates count as one (see `refine audit`)" if len(groups) < len(suite.tasks) else ""
        raise InputError(f"{purpose} need at least {least} tasks, and {suite.name} has {len(groups)}{merged}")


def _split(suite: Suite, *parts: Iterable[Group]) -> Split:
    sides = [{task.id for group in part for task in group} for part in parts]
    train, validation, test = (tuple(task.id for task in suite.tasks if task.id in side) for side in sides)
    return Split(train=train, validation=validation, test=test)
