"""`refine score`: replies made elsewhere take the same path as a run's, with no model but a judge."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path

from refine.analysis.summary import Summary
from refine.api.execute import execute
from refine.api.experiment import Scoring
from refine.core import domains
from refine.core.console import notice
from refine.core.errors import InputError, SystemFault
from refine.core.outputs import Output
from refine.core.settings import VerifierSettings
from refine.core.task import Suite
from refine.core.usage import Usage
from refine.metrics.metric import MetricContext, choose
from refine.metrics.metric_set import open_metrics
from refine.models.budget import Budget
from refine.records.audits import read_audit
from refine.records.differences import RECORDED, mark
from refine.records.folder import RunFolder
from refine.records.manifest import Arm
from refine.records.record import Key
from refine.runner.disclosure import describe
from refine.runner.ray.opening import open_verifiers
from refine.runner.rounds import Rounds
from refine.runner.schedule import Batch, Finished, Work


def score_outputs(
    name: str,
    suite: Suite,
    outputs: Sequence[Output],
    settings: VerifierSettings,
    out: Path | None,
    audit: Path | None,
    scoring: Scoring,
    in_suite: frozenset[str],
) -> Summary:
    """Outputs for tasks outside `suite` are left out. `name` labels the arms that have no strategy."""
    metrics = choose(scoring.metrics)
    audited = read_audit(audit, suite) if audit else None
    tasks = {task.id: task for task in suite.tasks}
    if not any(output.task in tasks for output in outputs):
        raise InputError(f"{name} has no output for any of the {len(tasks)} chosen tasks")
    arms: dict[str, Arm] = {}
    replies: dict[Key, str] = {}
    for arm, own in _by_arm(name, outputs, scoring.level):
        chosen = {Key(arm.name, output.task, output.sample): output.reply for output in own if output.task in tasks}
        if unanswered := len(tasks) - len({key.task for key in chosen}):
            notice(f"{unanswered} of {len(tasks)} tasks have no output in {arm.name}, and get no record.")
        if chosen:
            arms[arm.name] = arm
            replies |= chosen
    folder = RunFolder(out) if out else RunFolder.named(name)
    domain, budget = domains.domain(suite.domain), Budget(scoring, folder.ledger)
    with ExitStack() as running:
        verifier, local = running.enter_context(open_verifiers(domain, suite, settings))
        metric_set = open_metrics(metrics, MetricContext(domain, budget, lambda: local), running, folder.metrics())
        if metric_set.models:
            budget.check(metric_set.models)

        def attempt(key: Key) -> Finished:
            rounds = Rounds(arms[key.arm], tasks[key.task], key.sample, verifier)
            try:
                return rounds.scored(rounds.judge(replies[key]), Usage()), ()
            except SystemFault as fault:
                return rounds.broken("VERIFIER", fault, Usage()), ()

        manifest = describe(name, suite, settings, verifier, list(arms.values()))
        work = Work(
            manifest=manifest,
            tasks=suite.tasks,
            # More than the verifiers, so that a reply is always waiting for the next free one.
            batches=[Batch(list(replies), lambda: nullcontext(attempt), threads=verifier.jobs + metric_set.threads)],
            stop=running.close,
            unsound=audited.unsound_in(manifest) if audited else None,
            metric_set=metric_set,
            in_suite=in_suite,
        )
        return execute(work, folder)


def _by_arm(name: str, outputs: Sequence[Output], level: int | None) -> Iterator[tuple[Arm, list[Output]]]:
    """A name always holds the model, so that the files of several models can share a folder."""
    groups: dict[tuple[str, str | None], list[Output]] = {}
    for output in outputs:
        groups.setdefault((output.strategy or name, output.model), []).append(output)
    arms = [Arm(name=strategy, strategy=RECORDED, model=model, level=level) for strategy, model in groups]
    for arm, own in zip(arms, groups.values(), strict=True):
        content = json.dumps([(output.task, output.sample, output.reply) for output in own])
        label = f"{arm.name} [{mark('model', arm, arms)}]" if arm.model else arm.name
        yield arm.model_copy(update={"name": label, "revision": hashlib.sha256(content.encode()).hexdigest()[:16]}), own
