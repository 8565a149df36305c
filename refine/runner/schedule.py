"""The loop behind `run` and `score`: make the attempts that the folder lacks, and record each as it finishes."""

from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from pathlib import Path

from refine.core.console import notice
from refine.core.errors import SystemFault
from refine.core.task import Task
from refine.core.threads import as_finished
from refine.metrics.metric_set import MetricSet
from refine.metrics.scores import Scores
from refine.records.folder import RunFolder
from refine.records.manifest import Manifest, TaskEntry
from refine.records.record import Key, Record, read_heads
from refine.records.resuming import Contents
from refine.records.spans import Span
from refine.runner.pending import Pending
from refine.runner.progress import Progress

# So many errors in a row are an outage, and going on would only turn every other attempt into one.
_OUTAGE = 10

Finished = tuple[Record, Sequence[Span]]


@dataclass(frozen=True)
class Batch:
    """Attempts that need the same model. Batches run one after another, so only one model is held at a time."""

    keys: Sequence[Key]
    open: Callable[[], AbstractContextManager[Callable[[Key], Finished]]]
    """Gives the function that makes an attempt. Called only if one is missing."""
    threads: int
    pending: Pending = field(default_factory=Pending)
    recorded: Callable[[Record], None] = lambda record: None
    """Called once a record is written, while its replies are still pending."""


@dataclass(frozen=True)
class Work:
    manifest: Manifest
    tasks: Sequence[Task]
    batches: Sequence[Batch]
    stop: Callable[[], None]
    """Stops the verifiers, so that nothing is spent while the results are written."""
    unsound: frozenset[str] | None = None
    """The tasks that an audit marks, if one was given. They are attempted like any other."""
    prepare: Callable[[], None] = lambda: None
    """Slow work with a progress bar of its own, done before the first attempt."""
    out: Path | None = None
    """The `--out` that resumes it, where that is not the run's own folder."""
    metric_set: MetricSet = field(default_factory=lambda: MetricSet({}))
    """The metrics that every record gets."""
    in_suite: frozenset[str] | None = None
    """The ids of the whole suite, of which `tasks` may be a choice. With None, no task is known to have left it."""
    check: Callable[[], None] = lambda: None
    """Refuses a resume for a change that the manifest does not show. It pays for nothing and writes nothing."""

    @property
    def contents(self) -> Contents:
        manifest = self.manifest.model_copy(update={"metrics": self.manifest.metrics | self.metric_set.pins})
        return Contents(manifest, [TaskEntry.of(task, self.unsound) for task in self.tasks], self.in_suite)


def attempt_missing(work: Work, folder: RunFolder, recorded: Callable[[Record, Sequence[Span]], None]) -> None:
    """Makes the attempts that the folder lacks. `recorded` is called with each record once it is written."""
    heads, scores = read_heads(folder.records), Scores(work.metric_set, work.tasks, folder)
    keys = [key for batch in work.batches for key in batch.keys]
    done = {key: heads[key][:2] for key in keys if key in heads and heads[key].outcome != "error"}
    if heads:
        notice(f"Resuming {folder.path}: {len(done)} of {len(keys)} attempts are done.")
        for batch in work.batches:
            for key in done.keys() & batch.keys:  # A crash may have come between a record and its settling.
                batch.pending.settle(key)
        scores.fill_in()
    if len(done) < len(keys):
        work.prepare()
    with Progress(work.manifest.stages, len(keys), done.values()) as progress, closing(scores):
        for batch in work.batches:
            # Earlier errors go last: if they recur, they must not pass for an outage before the rest has been tried.
            missing = sorted((key for key in batch.keys if key not in done), key=heads.__contains__)
            with closing(_until_an_outage(batch, missing, scores.added)) as results:
                for record, spans in results:
                    folder.append(record)
                    scores.written(record)
                    batch.recorded(record)
                    batch.pending.settle(record.key, record)
                    progress.add(record.outcome, record.stage)
                    recorded(record, spans)


def _until_an_outage(
    batch: Batch, missing: Sequence[Key], measured: Callable[[Record], Record]
) -> Generator[Finished, None, None]:
    if not missing:
        return
    errors = 0

    def finish(key: Key) -> Finished:
        record, spans = attempt(key)
        return measured(record), spans

    with batch.open() as attempt, closing(as_finished(finish, missing, batch.threads)) as results:
        for count, (record, spans) in enumerate(results, 1):
            yield record, spans
            errors = errors + 1 if record.outcome == "error" else 0
            if errors >= _OUTAGE and count < len(missing):
                raise SystemFault(f"stopped after {errors} errors in a row: {record.error}")
