"""The one summary of a run's records, behind the table, `--json` and MLflow."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from refine import verifiers
from refine.analysis.intervals import pass_rate
from refine.analysis.means import Mark, Mean, marks, means
from refine.analysis.questions import Questions, questions
from refine.analysis.wording import counted, listed
from refine.feedback import Level
from refine.models.usage import Usage
from refine.runner.briefs import Brief, read_briefs
from refine.runner.differences import RECORDED
from refine.runner.folder import RunFolder
from refine.runner.manifest import Arm, TaskEntry
from refine.values import Value


class SoundSummary(Value):
    """An arm's score over the tasks that an audit covers and does not mark unsound."""

    tasks: int
    n: int
    passed: int
    rate: float | None
    ci: tuple[float, float] | None


class WithoutLast(Value):
    """An arm's score if the last stage, which its domain calls optional, is not asked for."""

    stage: str
    n: int
    passed: int
    rate: float | None
    ci: tuple[float, float] | None


class ArmSummary(Value):
    name: str
    strategy: str
    model: str | None
    temperature: float | None = None
    level: int | None = None
    feedback: Level | None
    """None for an arm that never asked for any."""
    used_answer_key: bool = False
    """Whether the strategy learnt in this run how the key judged its answers, as it does at every level but `build`."""
    saw_answer_key: bool = False
    """In this run, at the feedback level `policy`; or while it was optimized."""
    trained_on: tuple[str, ...] = ()
    """The scored tasks that it was optimized on, or that repeat one. If there are any, the rate is not held out."""
    tasks: int
    n: int
    """Attempts that were scored: passed, failed or undecided. Errors are never scored."""
    passed: int
    rate: float | None
    ci: tuple[float, float] | None
    without_last: WithoutLast | None = None
    """None in a domain whose every stage counts."""
    stages: dict[str, int]
    """Failures, by the stage at which they stopped."""
    undecided: int
    errors: int
    causes: dict[str, int]
    """Of failed and undecided attempts, the most common first."""
    truncated: int
    lifted_pins: int = 0
    """Scored answers that were judged without a version pin of theirs."""
    warned: int = 0
    """Scored answers that a policy warned of."""
    notices: dict[str, int] = {}
    """What the strategy reported of itself, and the verifier of an answer, with the number of attempts for each."""
    first_round_rate: float | None
    """None where no attempt had a second round or asked for feedback."""
    calls_per_task: float | None
    """Model calls of a scored attempt, on average."""
    usage: Usage
    last_error: str | None
    sound: SoundSummary | None = None
    """None where the run has no audit."""
    metrics: dict[str, Mean] = {}
    """With `NAME@k` for the drafts after k answers, where an attempt that stopped sooner keeps its last value."""
    marks: dict[str, Mark] = {}
    questions: Questions | None = None

    @property
    def key_use(self) -> str | None:
        """What must be said of the answer key wherever the arm is ranked."""
        return "saw the answer key" if self.saw_answer_key else "used the answer key" if self.used_answer_key else None


class Summary(Value):
    name: str
    suite: str
    folder: Path
    arms: tuple[ArmSummary, ...]
    unsound: tuple[str, ...] | None = None
    """The tasks that the run's audit marks, if it has one."""
    left: tuple[str, ...] = ()
    """The tasks that have left the suite. Their records are in no figure."""

    @property
    def errors(self) -> int:
        return sum(arm.errors for arm in self.arms)


def summarize(folder: RunFolder) -> Summary:
    manifest, entries = folder.manifest(), folder.tasks().values()
    tasks, left = [task for task in entries if not task.left], tuple(task.id for task in entries if task.left)
    briefs = without_tasks(read_briefs(folder.records), left)
    arms = {arm.name: arm for arm in manifest.arms}
    for name, (first, *_) in briefs.items():
        arms.setdefault(name, first.as_arm())
    stages, optional = manifest.stages, verifiers.domain(manifest.domain).optional_stage
    audited = [task for task in tasks if task.unsound is not None]
    return Summary(
        name=manifest.name,
        suite=manifest.suite,
        folder=folder.path,
        arms=tuple(summarize_arm(arm, briefs.get(name, ()), stages, tasks, optional) for name, arm in arms.items()),
        unsound=tuple(task.id for task in audited if task.unsound) if audited else None,
        left=left,
    )


def without_tasks(briefs: Mapping[str, Sequence[Brief]], tasks: Collection[str]) -> dict[str, list[Brief]]:
    """An arm that has no other record is left out too."""
    gone = set(tasks)
    return {arm: kept for arm, each in briefs.items() if (kept := [one for one in each if one.task not in gone])}


def left_the_suite(folder: Path, tasks: Sequence[str]) -> str:
    return f"Every figure of {folder} leaves out {counted(len(tasks), 'task')} that left the suite: {listed(tasks)}."


def summarize_arm(
    arm: Arm, briefs: Sequence[Brief], stages: Sequence[str], tasks: Collection[TaskEntry], optional: str | None = None
) -> ArmSummary:
    scored = [brief for brief in briefs if brief.outcome != "error"]
    n, outcomes = len(scored), Counter(brief.outcome for brief in briefs)
    samples = Counter(brief.task for brief in scored)
    passes = Counter(brief.task for brief in scored if brief.outcome == "pass")
    rate, ci = pass_rate([(passes[task], count) for task, count in samples.items()]) if n else (None, None)
    firsts = Counter(brief.task for brief in scored if brief.rounds and brief.rounds[0].verdict.outcome == "pass")
    causes = Counter(brief.cause for brief in scored if brief.outcome != "pass" and brief.cause)
    is_audited = any(task.unsound is not None for task in tasks)
    sound = [(passes[task.id], samples[task.id]) for task in tasks if task.unsound is False and task.id in samples]
    feedback = arm.feedback if any(brief.got_feedback for brief in briefs) else None
    notices = Counter(said for brief in scored for said in {*brief.notices, *brief.verdict.notices})
    return ArmSummary(
        **arm.model_dump(include={"name", "strategy", "model", "temperature", "level"}),
        feedback=feedback,
        used_answer_key=feedback not in (None, "build"),
        saw_answer_key=arm.saw_answer_key or feedback == "policy",
        trained_on=tuple(task for task in arm.trained_on if task in samples),
        tasks=len(samples),
        n=n,
        passed=outcomes["pass"],
        rate=rate,
        ci=ci,
        without_last=_without(optional, scored) if optional else None,
        stages=dict.fromkeys(stages, 0)
        | Counter(each.stage for each in scored if each.outcome == "fail" and each.stage),
        undecided=outcomes["undecided"],
        errors=outcomes["error"],
        causes=dict(sorted(causes.items(), key=lambda item: (-item[1], item[0]))),
        truncated=sum(brief.truncated for brief in scored),
        lifted_pins=sum(bool(brief.verdict.lifted_pins) for brief in scored),
        warned=sum(bool(brief.verdict.warnings) for brief in scored),
        notices=dict(sorted(notices.items())),
        first_round_rate=(
            fmean(firsts[task] / count for task, count in samples.items())
            if any(brief.has_rounds for brief in scored)
            else None
        ),
        calls_per_task=sum(brief.usage.calls for brief in scored) / n
        if n and arm.model and arm.strategy != RECORDED
        else None,
        usage=total_usage(briefs),
        last_error=next((brief.error for brief in reversed(briefs) if brief.outcome == "error"), None),
        sound=_over(sound) if is_audited else None,
        metrics=means(scored),
        marks=marks(scored),
        questions=questions(arm, scored),
    )


def total_usage(briefs: Iterable[Brief]) -> Usage:
    used = [brief.usage for brief in briefs if brief.usage.calls]
    parts = {name: [getattr(usage, name) for usage in used] for name in Usage.model_fields}
    return Usage(**{name: sum(values) for name, values in parts.items() if values and None not in values})


def _without(stage: str, scored: Sequence[Brief]) -> WithoutLast:
    passes = Counter(brief.task for brief in scored if brief.passes_without(stage))
    score = _over([(passes[task], count) for task, count in Counter(brief.task for brief in scored).items()])
    return WithoutLast(stage=stage, **score.model_dump(exclude={"tasks"}))


def _over(counts: Sequence[tuple[int, int]]) -> SoundSummary:
    rate, ci = pass_rate(counts) if counts else (None, None)
    passed, n = (sum(count[column] for count in counts) for column in (0, 1))
    return SoundSummary(tasks=len(counts), n=n, passed=passed, rate=rate, ci=ci)
