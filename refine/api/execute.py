"""Carries out a run: starts or resumes its folder, makes the missing attempts, and reports to MLflow."""

import shlex

from refine.analysis.summary import Summary, left_the_suite, summarize
from refine.core.console import notice
from refine.records.folder import RunFolder
from refine.records.manifest import other_rules
from refine.records.resuming import is_finished_under_other_rules
from refine.runner.schedule import Work, attempt_missing
from refine.tracking.tracker import Tracker


def execute(work: Work, folder: RunFolder) -> Summary:
    wanted = work.contents
    keys = (key for batch in work.batches for key in batch.keys)
    if folder.arms() and is_finished_under_other_rules(folder.contents(), wanted, folder.records, keys):
        notice(f"Nothing is left to do in {folder.path}, but {other_rules(folder.path)}.")
        return summarize(folder)
    with folder.writing(wanted.manifest, wanted.tasks, wanted.in_suite, work.check) as manifest:
        tracker, out = Tracker(folder, manifest), shlex.quote(str(work.out or folder.path))
        try:
            try:
                attempt_missing(work, folder, tracker.add)
            finally:
                work.stop()
                work.metric_set.report(f"To fill them in, repeat the command with --out {out}")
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
