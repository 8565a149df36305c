"""The actor on each node: the domain's own verifier, kept warm. It takes and gives only plain values."""

import contextlib
import os
import pickle

from refine.core import domains
from refine.core.errors import InputError, SystemFault
from refine.runner.ray.messages import source_hash


class NodeVerifier:
    def open(self, source: str, pins: dict[str, str], setup: bytes) -> int | str:
        """How many verdicts it can work on at once, or why it must not be used."""
        if (own := source_hash()) != source:
            return f"its source of refine ({own}) differs from the driver's ({source})"
        suite, settings, directory = pickle.loads(setup)
        # Only relative folders need it, and opening the verifier names any that is missing.
        with contextlib.suppress(OSError):
            os.chdir(directory)
        try:
            self._verifier = domains.domain(suite.domain).open(suite, settings)
        except (InputError, SystemFault, OSError) as error:
            return f"there, {error}"
        here = self._verifier.pins
        if differing := sorted(name for name in pins | here if pins.get(name) != here.get(name)):
            self._verifier.close()
            return "; ".join(f"it has {name} {here.get(name)}, and the driver {pins.get(name)}" for name in differing)
        return self._verifier.jobs

    def verify(self, question: bytes) -> tuple[bool, str]:
        """Whether it is an error, and the verdict as JSON."""
        verdict = self._verifier.verify(*pickle.loads(question))
        return verdict.outcome == "error", verdict.model_dump_json()

    def close(self) -> None:
        self._verifier.close()
