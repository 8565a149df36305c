"""What a reader must know before believing the score of an arm that holds a saved program."""

import platform
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from refine.core.console import notice
from refine.core.domains import Verifier, domain
from refine.core.redaction import one_line
from refine.core.settings import VerifierSettings, deciding
from refine.core.spec import parse_spec
from refine.core.task import Suite, Task
from refine.records.manifest import VERDICT_VERSION, Arm, Manifest, TaskEntry, suite_hash
from refine.strategy.saved import Saved, read

_LIBRARIES = ("refine", "dspy", "litellm", "mlflow")


def describe(name: str, suite: Suite, settings: VerifierSettings, verifier: Verifier, arms: Sequence[Arm]) -> Manifest:
    """Every run passes through here, so none can use a saved program without saying what that has seen."""

    kind = domain(suite.domain)
    return Manifest(
        id=uuid.uuid4().hex,
        name=name,
        created=datetime.now(UTC),
        suite=suite.name,
        suite_hash=suite_hash([TaskEntry.of(task) for task in suite.tasks]),
        domain=suite.domain,
        stages=kind.stages,
        verdict_version=VERDICT_VERSION,
        verifier=deciding(settings, kind.settings),
        tools=verifier.pins,
        libraries={"python": platform.python_version(), **{library: version(library) for library in _LIBRARIES}},
        arms=tuple(disclosed(arm, suite) for arm in arms),
    )


def disclosed(arm: Arm, suite: Suite) -> Arm:
    """The arm, marked with what its saved programs have seen."""
    # `score` has no model, and its strategy is only a label.
    files = parse_spec(arm.named_now or arm.strategy).saved() if arm.model else []
    programs = {file.path: read(file.path) for file in files}
    for path, saved in programs.items():
        if differences := _differences(saved, arm, suite):
            notice(one_line(f"{path} was optimized {' and '.join(differences)}, so its gain may not carry over."))
    requests = [request for saved in programs.values() for request in saved.trained_on.values()]
    trained_on = tuple(sorted({*arm.trained_on, *_repeats(requests, suite.tasks)}))
    saw_answer_key = arm.saw_answer_key or any(saved.saw_answer_key for saved in programs.values())
    return arm.model_copy(update={"trained_on": trained_on, "saw_answer_key": saw_answer_key})


def _differences(saved: Saved, arm: Arm, suite: Suite) -> list[str]:
    differences = []
    if saved.domain != suite.domain:
        differences.append(f"for {saved.domain}, not {suite.domain}")
    if saved.model != arm.model:
        differences.append(f"for {saved.model}, not {arm.model}")
    if saved.level and arm.level and saved.level != arm.level:
        differences.append(f"at level {saved.level}, not {arm.level}")
    if saved.corpus != arm.corpus:
        differences.append("with another --corpus" if saved.corpus else "without this --corpus")
    return differences


def _repeats(requests: Sequence[str], tasks: Sequence[Task]) -> list[str]:
    """Ids prove nothing: `task-1` is in many suites, and a copied task may have any name."""
    if not requests:
        return []
    from refine.core.duplicates import similar_groups

    # A task that was trained on at one level is not held out at another.
    asked = (Task(id=task.id, prompt=text) for task in tasks for text in {task.prompt, *task.levels.values()})
    groups = similar_groups([*(Task(id="", prompt=request) for request in requests), *asked])
    return [task.id for group in groups if not group[0].id for task in group if task.id]
