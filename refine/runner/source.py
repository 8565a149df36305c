"""An earlier run as the source of a new one: its suite and its verifier's settings."""

from collections.abc import Sequence
from pathlib import Path

from refine.core.errors import InputError
from refine.core.settings import VerifierSettings
from refine.core.suites import load_suite, select
from refine.core.task import Suite
from refine.records.manifest import Manifest


def suite_of(manifest: Manifest, given: str | Path | None, tasks: Sequence[str]) -> Suite:
    """A run's folder holds no policy, so its tasks are read again."""
    try:
        return select(load_suite(given or manifest.suite), tasks)
    except InputError as error:
        raise InputError(f"{error}. Give the run's suite with --suite") from None


def settings_of(manifest: Manifest, given: VerifierSettings) -> VerifierSettings:
    """The run's settings, under those given."""
    stored = {**manifest.verifier, "toolchain": manifest.tools.get("toolchain")}
    if manifest.verdict_version == 1:  # Pins were kept there unless the user lifted them, so that was no choice.
        stored.pop("ignore_pins", None)
    return VerifierSettings.model_validate({**stored, **given.model_dump(exclude_unset=True)}, extra="ignore")
