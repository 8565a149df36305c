"""From an experiment to its arms and their attempts. All that can be refused before a model call is refused here."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import dspy

from refine.api.experiment import Experiment
from refine.core import domains
from refine.core.console import notice
from refine.core.spec import Spec, parse_spec
from refine.core.suites import load_suite, select
from refine.core.task import Suite
from refine.metrics.metric import MetricContext, choose
from refine.metrics.metric_set import open_metrics
from refine.models.connection import revision_of
from refine.models.routes import address_of
from refine.models.settings import ModelEntry, ModelSettings
from refine.optimizers.journal import Journal, opened
from refine.optimizers.search import Search, optimized_arm, plan
from refine.records.audits import read_audit
from refine.records.folder import RunFolder
from refine.records.manifest import Arm, Manifest
from refine.records.optimization import folder_of_arm
from refine.records.record import Key, read_records
from refine.runner.arms import labelled, levels_for, memory_for
from refine.runner.disclosure import describe
from refine.runner.replays import Replayer, Replays
from refine.runner.runner import Runner
from refine.runner.schedule import Work
from refine.strategy import loading
from refine.strategy.answering.choice import answers_for, other_model
from refine.tracking.optimization_tracker import track


@dataclass(frozen=True)
class PlannedArm:
    """An arm, with what it runs."""

    arm: Arm
    model: ModelEntry
    program: dspy.Module
    search: Search | None
    """For an optimized arm, whose `program` is only the seed."""

    @property
    def models(self) -> list[ModelSettings]:
        """All that it calls."""
        own = self.search.models if self.search else [self.model.settings]
        return [*own, *filter(None, [other_model(self.arm.answers)])]


@dataclass(frozen=True)
class Planned:
    folder: RunFolder
    runner: Runner
    planned_arms: dict[str, PlannedArm]
    work: Work


@contextmanager
def planned(experiment: Experiment, out: Path | None) -> Iterator[Planned]:
    """Writes nothing to the folder."""
    specs = [parse_spec(entry.strategy) for entry in experiment.strategies]
    metrics = choose(experiment.metrics)
    whole = load_suite(experiment.suite)
    programs = [loading.build(spec, domains.domain(whole.domain).wording) for spec in specs]
    suite = select(whole, experiment.tasks, experiment.limit)
    levels = levels_for(experiment.levels, whole, suite)
    memories = [memory_for(experiment.memory if e.memory is None else e.memory, whole) for e in experiment.strategies]
    audit = read_audit(experiment.audit, suite) if experiment.audit else None
    if experiment.samples > 1 and any(model.temperature == 0 for model in experiment.models):
        notice(f"At temperature 0, the {experiment.samples} samples of a task will be nearly the same.")
    name = experiment.name or suite.name
    folder = RunFolder(out) if out else RunFolder.named(name)
    with ExitStack() as running:
        runner = Runner(suite, experiment.verifier, experiment.corpus, experiment, folder)
        running.callback(runner.close)
        metric_set = open_metrics(
            metrics, MetricContext(runner.domain, runner.budget, lambda: runner.local), running, folder.metrics()
        )
        wanted = list(
            _planned_arms(experiment, list(zip(specs, programs, memories, strict=True)), levels, suite, runner)
        )
        runner.budget.check([*(model for planned_arm in wanted for model in planned_arm.models), *metric_set.models])
        arms = {
            arm.name: arm
            for arm in labelled([planned_arm.arm for planned_arm in wanted], folder.arms(), experiment.feedback)
        }
        planned_arms = dict(zip(arms, wanted, strict=True))
        fitted: dict[tuple[str, str], dspy.Module] = {}

        def program_for(key: Key) -> dspy.Module:
            return fitted.get((key.arm, key.task), planned_arms[key.arm].program)

        def prepare() -> None:
            searches = {arm: planned_arm.search for arm, planned_arm in planned_arms.items() if planned_arm.search}
            for search in searches.values():
                search.announce()
            runner.prepare(programs)
            fitted.update(fit_arms(searches, runner, manifest, folder.path))

        def check() -> None:
            kept = replays.among((record.key, record) for record in read_records(folder.records))
            # A task that this command leaves out may have changed, and a replay of it would blame the strategy.
            stored = folder.tasks() if kept else {}
            tasks = {
                task.id: task for task in whole.tasks if task.id in stored and stored[task.id].hash == task.digest()
            }
            for arm, planned_arm in planned_arms.items():
                if planned_arm.search:
                    journal = Journal(folder_of_arm(folder.path, arm))
                    journal.check(planned_arm.search.pins(manifest))
                    planned_arm.search.check_replays(runner, journal)
                else:
                    build = partial(loading.build, parse_spec(planned_arm.arm.strategy), runner.domain.wording)
                    replayer = Replayer(runner, planned_arm.model, arms[arm], planned_arm.program, build)
                    replayer.check((each for each in kept if each.record.arm == arm), tasks, folder.path)

        batches, replays = [], Replays(folder.path)
        for model in experiment.models:
            own = [arm for arm, planned_arm in planned_arms.items() if planned_arm.model is model]
            # A model's arms take turns, so that a run stopped early still compares them on the same tasks.
            keys = [Key(arm, task.id, n) for n in range(experiment.samples) for task in suite.tasks for arm in own]
            batches.append(runner.batch(model, arms, keys, program_for, replays))
        manifest = describe(name, suite, experiment.verifier, runner.verifier, list(arms.values()))
        unsound = audit.unsound_in(manifest) if audit else None
        in_suite = frozenset(task.id for task in whole.tasks)
        work = Work(
            manifest,
            suite.tasks,
            batches,
            running.close,
            unsound,
            prepare,
            metric_set=metric_set,
            in_suite=in_suite,
            check=check,
        )
        yield Planned(folder, runner, planned_arms, work)


def _planned_arms(
    experiment: Experiment,
    built: list[tuple[Spec, dspy.Module, bool | None]],
    levels: Sequence[int | None],
    suite: Suite,
    runner: Runner,
) -> Iterator[PlannedArm]:
    for model in experiment.models:
        settings = {**model.settings.stored, "revision": revision_of(model), "corpus": runner.corpus_digest}
        settings |= {"target": runner.target, "address": address_of(model.settings)}
        for level, (entry, (spec, program, memory)) in product(levels, zip(experiment.strategies, built, strict=True)):
            answers = answers_for(program, entry.answers or experiment.answers, suite)
            own = {"level": level, "feedback": entry.feedback or experiment.feedback, "answers": answers}
            arm, search = plain_arm(spec, program).model_copy(update={**settings, **own, "memory": memory}), None
            if method := entry.optimize:
                search = Search(method, model, arm, program, suite, plan(method, suite, model.seed or 0, refit=False))
            yield PlannedArm(optimized_arm(search) if search else arm, model, program, search)


def plain_arm(spec: Spec, program: dspy.Module) -> Arm:
    """What an arm pins of its strategy. It has no model yet, and no name."""
    prompts = [(each.signature.instructions, [dict(demo) for demo in each.demos]) for each in program.predictors()]
    prompt_hash = hashlib.sha256(json.dumps(prompts, default=str).encode()).hexdigest()[:16]
    return Arm(name="", strategy=str(spec), prompt_hash=prompt_hash, file_hash=spec.file_hash())


def fit_arms(
    searches: Mapping[str, Search], runner: Runner, manifest: Manifest, run: Path
) -> dict[tuple[str, str], dspy.Module]:
    """By arm and task, the program of the fold that held that task out. Finished folds cost nothing again."""
    programs: dict[tuple[str, str], dspy.Module] = {}
    for arm, search in searches.items():
        folder = folder_of_arm(run, arm)
        pins = search.pins(manifest)
        with opened(folder, pins) as journal:
            found = search.run(runner, journal, folder, out=run)
            track(
                f"{manifest.name} {arm}", folder, pins.settings, {fit: each.candidates for fit, each in found.items()}
            )
        programs |= {(arm, task): found[fit].program for task, fit in search.held_out.items()}
    return programs
