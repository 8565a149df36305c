"""`refine inject`: does a task fail because of the model, or because its request leaves out what its policy wants?"""

import copy
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import dspy
from pydantic import Field

from refine import strategies
from refine.analysis.paired import Pair, paired
from refine.analysis.summary import Summary
from refine.errors import InputError
from refine.models.pace import Pace
from refine.models.purse import Limits
from refine.models.routes import address_of
from refine.models.settings import ModelSettings
from refine.runner.bench import Bench, revision_of
from refine.runner.experiment import ModelEntry, NameOrPath, Sources
from refine.runner.experiment_file import checked
from refine.runner.failures import Failures
from refine.runner.folder import RunFolder
from refine.runner.manifest import Arm, describe
from refine.runner.planning import plain_arm
from refine.runner.records import Key, read_records
from refine.runner.schedule import Work, carry_out
from refine.values import Value
from refine.verifiers.settings import VerifierSettings

SHOWN, CONTROL = "policy shown", "control"


class InjectionSettings(Limits, Pace):
    arm: str | None = None
    suite: NameOrPath | None = None
    corpus: Sources = ()
    concurrency: int | None = Field(default=None, ge=1, le=1024)
    headers: Any = Field(default=None, repr=False)
    """A run stores none, so they are given again."""
    verifier: VerifierSettings = Field(default={}, validate_default=True)


class Injection(Value):
    arm: str
    """The arm whose failures were retried."""
    pair: Pair
    """`a` saw the policy, and `b` is the control."""
    summary: Summary | None = None
    """None if nothing was left to retry."""


def inject_policy(run: Path, settings: InjectionSettings, out: Path | None) -> Injection:
    failures = Failures.of(RunFolder(run), settings.arm)
    source, name = failures.arm, f"{failures.manifest.name} injection"
    if not failures.answers:
        return Injection(arm=source.name, pair=paired([], SHOWN, CONTROL))
    folder, arms = RunFolder(out) if out else RunFolder.named(name), _arms(failures)
    if any(arm.retries != arms[SHOWN].retries for arm in folder.arms()):
        raise InputError(f"{folder.path} holds another run, and the retries need a folder of their own")
    spec = strategies.parse(source.strategy)
    repair, suite = strategies.build(spec), failures.suite(settings.suite)
    given = settings.model_dump(include={"concurrency", "headers", *Pace.model_fields})
    model = checked(ModelEntry, given | source.model_dump(include=set(ModelSettings.model_fields)))
    verifier = failures.verifier(settings.verifier)
    with ExitStack() as running:
        bench = Bench(suite, verifier, settings.corpus, settings, folder)
        running.callback(bench.close)
        bench.purse.check([model.settings])
        if bench.corpus_digest != source.corpus:
            read = "other documentation" if source.corpus else "only the built-in corpus"
            raise InputError(f"give --corpus as the run did: {source.name} read {read}")
        pins = plain_arm(spec, repair).model_dump(include={"prompt_hash", "file_hash"})
        now = source.model_copy(update={**pins, "revision": revision_of(model), "address": address_of(model.settings)})
        manifest = describe(name, suite, verifier, bench.verifier, list(arms.values()))
        for difference in failures.manifest.differences(manifest.model_copy(update={"arms": (now,)})):
            raise InputError(f"cannot go on from {run}: {difference}")

        def program(key: Key) -> dspy.Module:
            return _one_more_round(repair, failures.answers[key.task, key.sample])

        keys = [Key(arm, task, sample) for task, sample in failures.answers for arm in arms]
        batch = bench.batch(model, arms, keys, program)
        work = Work(manifest, suite.tasks, [batch], stop=running.close, prepare=lambda: bench.prepare([repair]))
        summary = carry_out(work, folder)
    return Injection(arm=source.name, pair=paired(read_records(folder.records), SHOWN, CONTROL), summary=summary)


def _arms(failures: Failures) -> dict[str, Arm]:
    source = failures.arm
    # At `build` the failure would look like a pass, and the control would not retry.
    levels = {SHOWN: "policy", CONTROL: "verdict" if source.feedback == "build" else source.feedback}
    retries = f"{failures.manifest.id}/{source.name}"
    return {
        name: source.model_copy(update={"name": name, "feedback": level, "retries": retries})
        for name, level in levels.items()
    }


def _one_more_round(repair: dspy.Module, answer: str) -> dspy.Module:
    """The run's own `repair` words the retry, so that the two arms differ by the feedback level alone."""
    program = copy.copy(repair)
    program.inner, program.rounds = _Recorded(answer, repair.inner), 2
    return program


class _Recorded(dspy.Module):
    """Gives the recorded answer, until notes ask for another."""

    def __init__(self, answer: str, inner: dspy.Module) -> None:
        self.answer, self.inner = answer, inner

    def forward(self, request: str, notes: str = "") -> dspy.Prediction:
        return self.inner(request=request, notes=notes) if notes else dspy.Prediction(answer=self.answer)
