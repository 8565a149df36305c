"""`refine.track`: brings MLflow up to date with folders, which are the truth."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from refine.core.console import console, notice
from refine.core.errors import InputError, SystemFault
from refine.core.keywords import checking_keywords
from refine.core.redaction import one_line, redacted
from refine.core.values import Value
from refine.tracking.clients import Clients, connect
from refine.tracking.folders import StoredOptimization, StoredRun, below, read_folder
from refine.tracking.optimizations import log_optimization
from refine.tracking.rebuilt import log_missing
from refine.tracking.runs import Runs
from refine.tracking.store import Store
from refine.tracking.watch import Watch

# Nothing else is waiting, so a slow server gets longer than in a run.
_SECONDS_FOR_A_CALL = 30


class Tracked(Value):
    runs: tuple[Path, ...]
    optimizations: tuple[Path, ...]
    traces: int
    """How many were made from records, this time."""
    damaged: dict[Path, str]
    """The folders that were left out, and why."""


@checking_keywords
def track(*folders: str | Path) -> Tracked:
    """Log the runs and optimizations in or below `folders` (default: mlruns/runs). A second time adds nothing."""
    damaged: dict[Path, str] = {}
    stored = list(_without_copies(list(_read([Path(each) for each in folders or ["mlruns/runs"]], damaged))))
    store, traces = Store.current(), list[int]()
    watch = Watch(max(store.patience, _SECONDS_FOR_A_CALL))

    def write() -> None:
        clients = connect(store, watch)
        for count, each in enumerate(stored, 1):
            status.update(f"Writing to MLflow: {count} of {len(stored)} folders")
            traces.append(_log(clients, each))

    if stored:
        with console.status("Writing to MLflow") as status:
            watch.start(write)
            watch.wait()
    if watch.fault:
        raise SystemFault(f"cannot write to MLflow at {redacted(store.uri)}: {one_line(watch.fault)}")
    runs = tuple(each.folder.path for each in stored if isinstance(each, StoredRun))
    optimizations = tuple(each.folder for each in stored if isinstance(each, StoredOptimization))
    return Tracked(runs=runs, optimizations=optimizations, traces=sum(traces), damaged=damaged)


def _read(tops: Sequence[Path], damaged: dict[Path, str]) -> Iterator[StoredRun | StoredOptimization]:
    def leave_out(path: Path, error: Exception) -> None:
        damaged[path] = one_line(error)
        notice(f"Left out {path}: {damaged[path]}")

    paths: dict[Path, Path] = {}
    for top in tops:
        if not top.is_dir():
            raise InputError(f"{top} is not a folder; name a run's folder, or one that holds runs")
        found = list(below(top, lambda error: leave_out(Path(error.filename), error)))
        if not found and not damaged:
            raise InputError(f"there is no run or optimization in {top}")
        paths |= {path.resolve(): path for path in found}
    for path in paths.values():
        try:
            stored = read_folder(path)
        except (InputError, OSError) as error:
            leave_out(path, error)
            continue
        if isinstance(stored, StoredRun) or stored.fits:
            yield stored
        else:
            notice(f"Left out {path}: none of its fits has finished.")


def _without_copies(stored: Sequence[StoredRun | StoredOptimization]) -> Iterator[StoredRun | StoredOptimization]:
    """Copies share their MLflow runs, so the one that got furthest stands."""
    runs = sorted((each for each in stored if isinstance(each, StoredRun)), key=_scored, reverse=True)
    best: dict[str, StoredRun] = {}
    for run in runs:
        if (first := best.setdefault(run.manifest.id, run)) is not run:
            notice(f"Left out {run.folder.path}: it is a copy of the run in {first.folder.path}.")
    return (each for each in stored if not isinstance(each, StoredRun) or best[each.manifest.id] is each)


def _scored(run: StoredRun) -> int:
    return sum(arm.n for arm in run.summary.arms)


def _log(clients: Clients, it: StoredRun | StoredOptimization) -> int:
    if isinstance(it, StoredOptimization):
        log_optimization(clients, it.name, it.folder, it.pins.settings, it.fits, it.program, it.result, it.dates)
        return 0
    runs = Runs(clients, it.folder, it.manifest, it.ended)
    runs.log_summary(it.summary, complete=it.covers_its_tasks or runs.had_ended)
    return sum(1 for _ in log_missing(clients, runs, it.folder, it.manifest))
