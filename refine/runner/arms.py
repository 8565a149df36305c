"""The axes along which arms differ, and the short names that say so. A stored name never changes."""

from collections.abc import Collection, Iterator, Sequence

from refine.core.errors import InputError
from refine.core.feedback import FeedbackLevel
from refine.core.spec import parse_spec
from refine.core.task import Suite
from refine.records.differences import FURTHER, SETTINGS, differing, mark
from refine.records.manifest import Arm


def labelled(wanted: Sequence[Arm], stored: Sequence[Arm], level: FeedbackLevel) -> list[Arm]:
    """`wanted` with names. `level` is the experiment's own, which a name leaves out.

    An arm that takes the place of a stored one takes its name too, so that the folder refuses the changed setting.
    """
    axes = _varying(wanted) | _varying(stored)
    for index, arm in enumerate(wanted):
        if any(_place(arm, axes) == _place(other, axes) and arm.strategy == other.strategy for other in wanted[:index]):
            name = _name(arm.strategy, arm, _varying(wanted), level, wanted)
            raise InputError(f"the arm {name} is named twice; to repeat it, use --samples")
    known = _known(wanted, stored, axes)
    taken = {arm.name for arm in known.values()}
    arms = []
    for index, arm in enumerate(wanted):
        if old := known.get(index):
            moved = {"strategy": old.strategy, "named_now": arm.strategy} if old.strategy != arm.strategy else {}
            # The tasks that a resume leaves out still have their records.
            trained_on = old.trained_on if old.file_hash == arm.file_hash else ()
            arms.append(
                arm.model_copy(update={"name": old.name, **moved, "trained_on": (*trained_on, *arm.trained_on)})
            )
            continue
        closed = taken | {old.name for old in stored if not _replaces(arm, old, axes)}
        name = next(name for name in _candidates(arm, [*wanted, *stored], axes, level) if name not in closed)
        taken.add(name)
        arms.append(arm.model_copy(update={"name": name}))
    return arms


def _known(wanted: Sequence[Arm], stored: Sequence[Arm], axes: Collection[str]) -> dict[int, Arm]:
    """The stored arm that each wanted one is, by its index. The same file by another path is the same strategy."""
    known: dict[int, Arm] = {}
    for same in (lambda arm: arm.strategy, lambda arm: (_short(arm), arm.file_hash)):
        for index, arm in enumerate(wanted):
            for old in stored:
                is_free = index not in known and old not in known.values()
                if is_free and _place(old, axes) == _place(arm, axes) and same(old) == same(arm):
                    known[index] = old
    return known


def _replaces(arm: Arm, old: Arm, axes: Collection[str]) -> bool:
    return arm.strategy == old.strategy and all(getattr(arm, axis) == getattr(old, axis) for axis in axes)


def _candidates(arm: Arm, others: Sequence[Arm], axes: Collection[str], level: FeedbackLevel) -> Iterator[str]:
    shares_file_name = any(_short(other) == _short(arm) and other.strategy != arm.strategy for other in others)
    strategy = arm.strategy if shares_file_name and not _is_stored(arm, others) else _short(arm)
    yield _name(strategy, arm, axes, level, others)
    yield _name(strategy, arm, axes, None, others)
    yield _name(f"{strategy} #{arm.digest()[:6]}", arm, axes, level, others)


def _is_stored(arm: Arm, others: Sequence[Arm]) -> bool:
    return any(other.name == _short(arm) and other.strategy == arm.strategy for other in others)


def _name(strategy: str, arm: Arm, axes: Collection[str], level: FeedbackLevel | None, others: Sequence[Arm]) -> str:
    marks = [
        *(mark(setting, arm, others) for setting in SETTINGS if setting in axes),
        f"level {arm.level}" if "level" in axes and arm.level else None,
        f"answers={arm.answers}" if "answers" in axes and arm.answers else None,
        "memory" if arm.memory else None,
        arm.feedback if arm.feedback != level else None,
    ]
    return f"{strategy} [{', '.join(filter(None, marks))}]" if any(marks) else strategy


def _varying(arms: Sequence[Arm]) -> set[str]:
    levels, answers = {arm.level for arm in arms if arm.model}, {arm.answers for arm in arms if arm.answers}
    return {*differing(arms), *(axis for axis, some in (("level", levels), ("answers", answers)) if len(some) > 1)}


def _place(arm: Arm, axes: Collection[str]) -> tuple[object, ...]:
    """A further setting tells arms apart only where the run varies it. Elsewhere a new value is a changed arm."""
    further = (getattr(arm, setting) for setting in FURTHER if setting in axes)
    return arm.model, arm.temperature, arm.level, arm.feedback, arm.answers, arm.memory, *further


def _short(arm: Arm) -> str:
    return parse_spec(arm.strategy).short()


def levels_for(given: Sequence[int], whole: Suite, chosen: Suite) -> tuple[int | None, ...]:
    """Those given, which every chosen task must have. Else the one that the suite's usual prompts are at, if any."""
    for level in given:
        if not any(task.levels for task in whole.tasks):
            raise InputError(f"the suite {whole.name} has one prompt for each task, and no levels; leave out --level")
        if lacking := [task.id for task in chosen.tasks if level not in task.levels]:
            raise InputError(f"{len(lacking)} of the tasks have no prompt at level {level}, such as {lacking[0]}")
    if given:
        return tuple(given)
    first = whole.tasks[0].levels if whole.tasks else {}
    return (next((level for level in first if all(t.levels.get(level) == t.prompt for t in whole.tasks)), None),)


def memory_for(wanted: bool, suite: Suite) -> bool | None:
    """None for a suite in which there is nothing to remember."""
    if any(task.earlier for task in suite.tasks):
        return wanted
    if wanted:
        raise InputError(f"the suite {suite.name} has no follow-up questions; leave out --memory")
    return None


def following(earlier: str, answer: str, request: str) -> str:
    """It goes into the request, which is the one input that every strategy takes."""
    return f"Earlier, you were asked:\n{earlier}\n\nYou answered:\n{answer.strip() or '(nothing)'}\n\nNow:\n{request}"
