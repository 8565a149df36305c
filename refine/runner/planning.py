"""From an experiment to its arms and their attempts. All that can be refused before a model call is refused here."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import dspy

from refine import strategies, verifiers
from refine.answering.choice import answers_for, other_model
from refine.auditing.saved import read_audit
from refine.console import notice
from refine.metrics.metric import Means, choose
from refine.metrics.panel import open_panel
from refine.models.routes import address_of
from refine.models.settings import ModelSettings
from refine.optimizing.arms import fit_arms, optimized_arm
from refine.optimizing.candidates import folder_of_arm
from refine.optimizing.journal import Journal
from refine.optimizing.search import Search, plan
from refine.runner.bench import Bench, revision_of
from refine.runner.experiment import Experiment, ModelEntry
from refine.runner.folder import RunFolder
from refine.runner.labels import labelled
from refine.runner.levels import levels_for
from refine.runner.manifest import Arm, describe
from refine.runner.memory import memory_for
from refine.runner.records import Key, read_records
from refine.runner.replays import Replayer, Replays
from refine.runner.schedule import Work
from refine.suites import load_suite, select
from refine.task import Suite


@dataclass(frozen=True)
class Way:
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
    bench: Bench
    ways: dict[str, Way]
    work: Work


@contextmanager
def planned(experiment: Experiment, out: Path | None) -> Iterator[Planned]:
    """Writes nothing to the folder."""
    specs = [strategies.parse(entry.strategy) for entry in experiment.strategies]
    metrics = choose(experiment.metrics)
    whole = load_suite(experiment.suite)
    programs = [strategies.build(spec, verifiers.domain(whole.domain).wording) for spec in specs]
    suite = select(whole, experiment.tasks, experiment.limit)
    levels = levels_for(experiment.levels, whole, suite)
    memories = [memory_for(experiment.memory if e.memory is None else e.memory, whole) for e in experiment.strategies]
    audit = read_audit(experiment.audit, suite) if experiment.audit else None
    if experiment.samples > 1 and any(model.temperature == 0 for model in experiment.models):
        notice(f"At temperature 0, the {experiment.samples} samples of a task will be nearly the same.")
    name = experiment.name or suite.name
    folder = RunFolder(out) if out else RunFolder.named(name)
    with ExitStack() as running:
        bench = Bench(suite, experiment.verifier, experiment.corpus, experiment, folder)
        running.callback(bench.close)
        panel = open_panel(metrics, Means(bench.domain, bench.purse, lambda: bench.local), running, folder.metrics())
        wanted = list(_ways(experiment, list(zip(specs, programs, memories, strict=True)), levels, suite, bench))
        bench.purse.check([*(model for way in wanted for model in way.models), *panel.models])
        arms = {arm.name: arm for arm in labelled([way.arm for way in wanted], folder.arms(), experiment.feedback)}
        ways = dict(zip(arms, wanted, strict=True))
        fitted: dict[tuple[str, str], dspy.Module] = {}

        def program_for(key: Key) -> dspy.Module:
            return fitted.get((key.arm, key.task), ways[key.arm].program)

        def prepare() -> None:
            searches = {arm: way.search for arm, way in ways.items() if way.search}
            for search in searches.values():
                search.announce()
            bench.prepare(programs)
            fitted.update(fit_arms(searches, bench, manifest, folder.path))

        def check() -> None:
            kept = replays.among((record.key, record) for record in read_records(folder.records))
            # A task that this command leaves out may have changed, and a replay of it would blame the strategy.
            stored = folder.tasks() if kept else {}
            tasks = {
                task.id: task for task in whole.tasks if task.id in stored and stored[task.id].hash == task.digest()
            }
            for arm, way in ways.items():
                if way.search:
                    journal = Journal(folder_of_arm(folder.path, arm))
                    journal.check(way.search.pins(manifest))
                    way.search.check_replays(bench, journal)
                else:
                    build = partial(strategies.build, strategies.parse(way.arm.strategy), bench.domain.wording)
                    replayer = Replayer(bench, way.model, arms[arm], way.program, build)
                    replayer.check((each for each in kept if each.record.arm == arm), tasks, folder.path)

        batches, replays = [], Replays(folder.path)
        for model in experiment.models:
            own = [arm for arm, way in ways.items() if way.model is model]
            # A model's arms take turns, so that a run stopped early still compares them on the same tasks.
            keys = [Key(arm, task.id, n) for n in range(experiment.samples) for task in suite.tasks for arm in own]
            batches.append(bench.batch(model, arms, keys, program_for, replays))
        manifest = describe(name, suite, experiment.verifier, bench.verifier, list(arms.values()))
        unsound = audit.unsound_in(manifest) if audit else None
        in_suite = frozenset(task.id for task in whole.tasks)
        work = Work(
            manifest, suite.tasks, batches, running.close, unsound, prepare, panel=panel, in_suite=in_suite, check=check
        )
        yield Planned(folder, bench, ways, work)


def _ways(
    experiment: Experiment,
    built: list[tuple[strategies.Spec, dspy.Module, bool | None]],
    levels: Sequence[int | None],
    suite: Suite,
    bench: Bench,
) -> Iterator[Way]:
    for model in experiment.models:
        settings = {**model.settings.stored, "revision": revision_of(model), "corpus": bench.corpus_digest}
        settings |= {"target": bench.target, "address": address_of(model.settings)}
        for level, (entry, (spec, program, memory)) in product(levels, zip(experiment.strategies, built, strict=True)):
            answers = answers_for(program, entry.answers or experiment.answers, suite)
            own = {"level": level, "feedback": entry.feedback or experiment.feedback, "answers": answers}
            arm, search = plain_arm(spec, program).model_copy(update={**settings, **own, "memory": memory}), None
            if method := entry.optimize:
                search = Search(method, model, arm, program, suite, plan(method, suite, model.seed or 0, refit=False))
            yield Way(optimized_arm(search) if search else arm, model, program, search)


def plain_arm(spec: strategies.Spec, program: dspy.Module) -> Arm:
    """What an arm pins of its strategy. It has no model yet, and no name."""
    prompts = [(each.signature.instructions, [dict(demo) for demo in each.demos]) for each in program.predictors()]
    prompt_hash = hashlib.sha256(json.dumps(prompts, default=str).encode()).hexdigest()[:16]
    return Arm(name="", strategy=str(spec), prompt_hash=prompt_hash, file_hash=spec.file_hash())
