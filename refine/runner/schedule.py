"""The loop behind `run` and `score`: make the attempts that the folder lacks, and record each as it finishes."""

import shlex
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from pathlib import Path

from refine.analysis.summary import Summary, left_the_suite, summarize
from refine.console import notice
from refine.errors import SystemFault
from refine.metrics.panel import Panel
from refine.metrics.scores import Scores
from refine.runner.folder import RunFolder
from refine.runner.manifest import Manifest, TaskEntry, other_rules
from refine.runner.pending import Pending
from refine.runner.progress import Progress
from refine.runner.records import Key, Record, read_heads
from refine.runner.resuming import Contents, is_finished_under_other_rules
from refine.runner.threads import as_finished
from refine.task import Task
from refine.tracking.spans import Span
from refine.tracking.tracker import Tracker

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
    panel: Panel = field(default_factory=lambda: Panel({}))
    """The metrics that every record gets."""
    in_suite: frozenset[str] | None = None
    """The ids of the whole suite, of which `tasks` may be a choice. With None, no task is known to have left it."""
    check: Callable[[], None] = lambda: None
    """Refuses a resume for a change that the manifest does not show. It pays for nothing and writes nothing."""

    @property
    def contents(self) -> Contents:
        manifest = self.manifest.model_copy(update={"metrics": self.manifest.metrics | self.panel.pins})
        return Contents(manifest, [TaskEntry.of(task, self.unsound) for task in self.tasks], self.in_suite)


def carry_out(work: Work, folder: RunFolder) -> Summary:
    wanted = work.contents
    keys = (key for batch in work.batches for key in batch.keys)
    if folder.arms() and is_finished_under_other_rules(folder.contents(), wanted, folder.records, keys):
        notice(f"Nothing is left to do in {folder.path}, but {other_rules(folder.path)}.")
        return summarize(folder)
    with folder.writing(wanted.manifest, wanted.tasks, wanted.in_suite, work.check) as manifest:
        tracker, out = Tracker(folder, manifest), shlex.quote(str(work.out or folder.path))
        try:
            try:
                _attempt_missing(work, folder, tracker)
            finally:
                work.stop()
                work.panel.report(f"To fill them in, repeat the command with --out {out}")
        except BaseException:
            if folder.records.exists() or folder.ledger.exists():
                notice(f"To go on from here, repeat the command with --out {out}")
                tracker.abandon()
            raise
        summary = summarize(folder)
        if summary.left:
            notice(left_the_suite(folder.path, summary.left))
        tracker.finish(summary)
        return summary


def _attempt_missing(work: Work, folder: RunFolder, tracker: Tracker) -> None:
    heads, scores = read_heads(folder.records), Scores(work.panel, work.tasks, folder)
    keys = [key for batch in work.batches for key in batch.keys]
    done = {key: heads[key][1:] for key in keys if key in heads and heads[key][1] != "error"}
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
                    tracker.add(record, spans)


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
