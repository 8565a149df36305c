"""An optimization in MLflow. Its folder is the truth, so a failure here is only reported."""

from collections.abc import Mapping
from pathlib import Path

from refine.analysis.optimization import Result
from refine.core.console import console
from refine.records.optimization import Fits
from refine.tracking.store import Store, is_on
from refine.tracking.writer import BackgroundWriter, report_failure


def track(
    name: str,
    folder: Path,
    settings: Mapping[str, object],
    fits: Fits,
    program_file: Path | None = None,
    result: Result | None = None,
) -> None:
    """Logs an optimization, and never raises. A folder has one MLflow run, which a later call brings up to date."""
    if not is_on():
        return
    store = Store.current()
    writer = BackgroundWriter(store.call_timeout)

    def write() -> None:
        from refine.tracking.clients import connect
        from refine.tracking.optimizations import StoredOptimization, log_optimization

        log_optimization(connect(store, writer), StoredOptimization(name, folder, settings, fits, program_file, result))

    with console.status("Writing to MLflow"):
        writer.start(write)
        writer.wait()
    if writer.fault:
        report_failure("MLflow was not updated", folder, writer.fault)
