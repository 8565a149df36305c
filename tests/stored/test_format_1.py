"""What users stored must open in every later version. `format-1/` was made with a scripted model: never remake it."""

import json
import shutil
from pathlib import Path

import pytest

import refine
from refine.api.optimize import Optimized
from refine.core.findings import Audit
from refine.core.values import parse_stored
from refine.optimizers.journal import Entry
from refine.records.audits import read_audit
from refine.records.manifest import Manifest, TaskEntry
from refine.records.optimization import Pins
from refine.records.record import Record
from refine.strategy.saved import Saved
from tests.command_line import refine_command
from tests.lessons import CURE, teachable

STORED = Path(__file__).with_name("format-1")
KINDS = {
    "audit.json": Audit,
    "run/run.json": Manifest,
    "run/tasks.jsonl": TaskEntry,
    "run/records.jsonl": Record,
    "tuned/optimization.json": Pins,
    "tuned/journal.jsonl": Entry,
    "tuned/program.json": Saved,
    "tuned/result.json": Optimized,
}


def within(stored, now):
    """Later versions may add keys."""
    if isinstance(stored, dict):
        return all(key in now and within(value, now[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(now) and all(map(within, stored, now))
    return stored == now


@pytest.mark.parametrize("name", KINDS)
def test_nothing_is_lost_in_reading(name):
    content = (STORED / name).read_bytes()
    documents = content.splitlines() if name.endswith(".jsonl") else [content]
    assert documents
    for each in documents:
        assert within(json.loads(each), parse_stored(KINDS[name], each, name).model_dump(mode="json"))


def test_runs_compare_as_they_did():
    direct, repair = refine.compare(STORED / "run").arms
    assert (direct.stages["validate"], direct.stages["opa"], direct.passed, repair.passed) == (1, 1, 1, 3)
    assert [arm.rate for arm in refine.compare(STORED / "tuned").arms] == [0, 1]


def test_tasks_keep_their_hashes_so_that_an_audit_still_covers_them():
    assert read_audit(STORED / "audit.json", refine.load_suite(STORED / "lessons")).audit.unsound == ("t02",)
    assert refine.load_suite(STORED / "note.yaml").tasks[0].digest().startswith("21939fa38da112ba")


def test_an_experiment_file_runs_a_saved_program(run, model, tmp_path):
    copy = shutil.copytree(STORED, tmp_path / "copy")
    model.script = teachable
    summary = refine.run(copy / "study.toml", strategies=[copy / "tuned/program.json"], **model.settings)
    assert (summary.arms[0].passed, summary.unsound) == (3, ("t02",))
    assert all(CURE in request.messages[0] for request in model.requests)


def test_a_finished_run_shows_its_table_and_takes_no_new_verdict(run, model, tmp_path, capsys):
    copy = shutil.copytree(STORED, tmp_path / "copy")
    before = {file: file.read_bytes() for file in (copy / "run").iterdir()}
    (arm, _) = json.loads(before[copy / "run/run.json"])["arms"]
    settings = {"out": copy / "run", "model": arm["model"], "api_base": arm["api_base"]}
    assert [arm.passed for arm in refine.run(copy / "study.toml", **settings).arms] == [1, 3]
    assert "refine rejudge" in capsys.readouterr().err
    for more in ({"samples": 2}, {"strategies": ["cot"]}, {"seed": 1}):
        with pytest.raises(refine.InputError, match=r"cannot resume .*`refine rejudge "):
            refine.run(copy / "study.toml", **settings, **more)
    with pytest.raises(refine.InputError, match="`refine rejudge "):
        refine.inject(copy / "run", suite=copy / "lessons")
    with pytest.raises(refine.InputError, match="`refine rejudge "):
        refine.optimize("gepa", suite=copy / "lessons", out=copy / "tuned", **model.settings)
    assert not model.requests and all(file.read_bytes() == content for file, content in before.items())


@pytest.mark.parametrize(("folder", "passed"), [("run", [1, 3]), ("tuned", [0, 1])])
def test_a_run_is_judged_again_by_todays_rules(run, tmp_path, folder, passed):
    assert "outdated" in {each.kind for each in refine.compare(STORED / folder).warnings}
    again = refine.rejudge(STORED / folder, suite=STORED / "lessons", out=tmp_path / "again")
    assert [arm.passed for arm in again.summary.arms] == passed
    found = refine.compare(tmp_path / "again")
    assert "outdated" not in {each.kind for each in found.warnings}
    assert found.runs[0].verifier["ignore_pins"] is True


@pytest.mark.usefixtures("tracked")
def test_runs_and_optimizations_can_be_tracked(project, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(project)
    status, printed, _ = refine_command(capsys, "track", shutil.copytree(STORED, tmp_path / "copy"))
    assert (status, "Runs in MLflow: 2. Optimizations: 1." in printed) == (0, True)
