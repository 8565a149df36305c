import dataclasses
import functools
from types import SimpleNamespace

import pytest

import refine
from refine.domains import terraform
from tests.lessons import teachable, write_lessons


@pytest.fixture(scope="session")
def lessons(tmp_path_factory):
    return write_lessons(tmp_path_factory.mktemp("suites") / "lessons", 24)


@pytest.fixture(scope="session")
def _remembering(warm_verifier, lessons):
    """The lessons share one policy and a few answers, so the real verifier judges each answer once."""
    task = refine.load_suite(lessons).tasks[0]
    verdict = functools.cache(lambda reply: warm_verifier.verify(task, reply))
    own = {"verify": lambda _, reply: verdict(reply), "close": lambda: None}
    return SimpleNamespace(jobs=1, pins=warm_verifier.pins, schema=warm_verifier.schema, **own)


@pytest.fixture
def optimize(model, _remembering, lessons, project, tmp_path, monkeypatch):
    """`refine.optimize` on the lessons, with the teachable model at temperature 0, into `tmp_path / "out"`."""
    monkeypatch.setattr(terraform, "DOMAIN", dataclasses.replace(terraform.DOMAIN, open=lambda *_: _remembering))
    monkeypatch.chdir(project)
    model.script = teachable
    defaults = {"suite": lessons, "out": tmp_path / "out", "temperature": 0, "seed": 0, **model.settings}
    return lambda optimizer="gepa", **settings: refine.optimize(optimizer, **{**defaults, **settings})
