"""The one place where `--executor` is read."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from refine.core.domains import Domain, Verifier
from refine.core.errors import InputError
from refine.core.settings import VerifierSettings
from refine.core.task import Suite


class Verifiers(NamedTuple):
    verifier: Verifier
    """For verdicts, wherever they are made."""
    local: Verifier
    """The domain's own, on this machine, for its schema and tools. It starts a worker only when it is used."""


@contextmanager
def open_verifiers(domain: Domain, suite: Suite, settings: VerifierSettings) -> Iterator[Verifiers]:
    if settings.ray_address is not None and settings.executor != "ray":
        raise InputError("--ray-address needs --executor ray")
    with closing(domain.open(suite, settings)) as local:
        if settings.executor == "local":
            yield Verifiers(local, local)
            return
        from refine.runner.ray.verifier import ClusterVerifier

        with closing(ClusterVerifier(suite, settings, local.pins)) as spread:
            yield Verifiers(spread, local)
