import contextlib
from types import SimpleNamespace

import pytest

from refine.domains.ops.fixture import Fixture


@pytest.fixture(scope="session")
def cluster():
    """The Fixture of seed 0, shared because a start takes seconds. Nothing can write to it."""
    with contextlib.closing(Fixture(0)) as fixture:
        yield fixture


@pytest.fixture
def borrowed(cluster, monkeypatch, project):
    """Commands get the shared Fixture in place of a new one of seed 0, and cannot close it."""
    shared = SimpleNamespace(access=cluster.access, check=cluster.check, close=lambda: None)
    monkeypatch.setattr("refine.domains.ops.verifier.Fixture", lambda seed: Fixture(seed) if seed else shared)
    monkeypatch.chdir(project)
