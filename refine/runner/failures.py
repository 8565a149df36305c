"""What a finished run's `repair` arm left failing at a hidden stage, and the means to go on from there."""

from collections.abc import Collection
from dataclasses import dataclass

from refine import strategies, verifiers
from refine.console import notice
from refine.errors import InputError, unknown
from refine.optimizing.saved import read
from refine.runner.folder import RunFolder
from refine.runner.manifest import VERDICT_VERSION, Arm, Manifest, other_rules
from refine.runner.records import read_records
from refine.runner.source import settings_of, suite_of
from refine.strategy_files import SavedFile
from refine.task import Suite
from refine.verifiers.settings import VerifierSettings


@dataclass(frozen=True)
class Failures:
    folder: RunFolder
    manifest: Manifest
    arm: Arm
    answers: dict[tuple[str, int], str]
    """The last reply, by task and sample."""

    @classmethod
    def of(cls, folder: RunFolder, name: str | None) -> "Failures":
        if not folder.arms():
            raise InputError(f"{folder.path} is not a run's folder: it has no run.json")
        manifest = folder.manifest()
        if manifest.verdict_version != VERDICT_VERSION:
            raise InputError(f"cannot go on from {folder.path}: {other_rules(folder.path)}")
        if not (domain := verifiers.domain(manifest.domain)).has_policies:
            raise InputError(f"inject shows a model its task's policy, and {domain.name} tasks have none")
        arm, hidden = _repair_arm(manifest, name), domain.hidden_stages
        left = {task.id for task in folder.tasks().values() if task.left}
        answers, unscored, tasks = {}, set(), set(folder.tasks()) - left
        for record in (each for each in read_records(folder.records, arm.name) if each.task not in left):
            tasks.discard(record.task)
            if record.outcome == "error":
                unscored.add(record.task)
            elif record.outcome == "fail" and record.stage in hidden and record.scored_round is not None:
                answers[record.task, record.sample] = record.rounds[record.scored_round].reply
        if unfinished := len(unscored | tasks):
            notice(f"Tasks that {arm.name} has not finished: {unfinished}. Only its scored attempts are retried.")
        return cls(folder, manifest, arm, answers)

    def suite(self, given: str | None) -> Suite:
        """The failing tasks, which must be unchanged."""
        suite = suite_of(self.manifest, given, [task for task, _ in self.answers])
        stored = self.folder.tasks()
        for task in suite.tasks:
            if task.digest() != stored[task.id].hash:
                raise InputError(f"task {task.id} has changed since the run in {self.folder.path}")
        return suite

    def verifier(self, given: VerifierSettings) -> VerifierSettings:
        return settings_of(self.manifest, given)


def _repair_arm(manifest: Manifest, name: str | None) -> Arm:
    arms = {arm.name: arm for arm in manifest.arms if _is_repair(arm) and arm.feedback != "policy" and not arm.retries}
    if not arms:
        raise InputError(f"the run {manifest.name} has no repair arm from which the policy was hidden")
    if name is not None:
        if name not in arms:
            raise unknown("repair arm", name, arms)
        return arms[name]
    # At the level `build`, an arm never retried a policy's failure, so it is taken only if there is no other.
    told: Collection[str] = [name for name, arm in arms.items() if arm.feedback != "build"] or arms
    if len(told) > 1:
        raise InputError(f"choose a repair arm with --arm: {', '.join(map(repr, told))}")
    return arms[next(iter(told))]


def _is_repair(arm: Arm) -> bool:
    """Also where a saved program stands for it."""
    spec = strategies.parse(arm.strategy)
    if (file := SavedFile.named(spec.name)) and (spec.inner or file.path.is_file()):
        spec = spec.inner[0] if spec.inner else strategies.parse(read(file.path).strategy)
    return spec.name == "repair"
