"""A run judged again by the real verifier, with no model call."""

import json

import pytest

import refine
from refine.api.rejudge import OLD_FEEDBACK
from tests.command_line import refine_command
from tests.queues import FAILS_OPA, FAILS_VALIDATE, GOOD, POLICY, is_repair, records, task_of
from tests.scripted import Reply


@pytest.fixture(autouse=True)
def _no_mlflow(_no_settings_of_the_developer, monkeypatch):
    monkeypatch.setenv("REFINE_MLFLOW", "off")


def test_a_mended_policy_changes_every_round_and_nothing_that_the_model_did(run, model, tmp_path, capsys):
    first = {"a": FAILS_OPA, "b": GOOD, "c": Reply(FAILS_VALIDATE, "length")}
    model.script = lambda request: GOOD if is_repair(request) and task_of(request) == "a" else first[task_of(request)]
    source = run(strategies=["direct", "repair(rounds=2)"], feedback="verdict", limit=3).folder
    old = records(source)
    broken = {
        **old[0],
        "outcome": "error",
        "cause": "SERVER_ERROR",
        "rounds": [],
        "scored_round": None,
        "error": "down",
    }
    unanswered = {**broken, "outcome": "fail", "stage": "extract", "cause": "CONTEXT_OVERFLOW", "error": None}
    carried = [*({**broken, "sample": n} for n in range(1, 13)), {**unanswered, "sample": 13}]
    old[0] |= {"code": "read in another way", "metrics": {"bleu": 0.5}}
    old[1] |= {"metrics": {"bleu": 0.25, "structure": 1, "structure@0": 1, "structure.planned": 1}}
    (source / "records.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in [*old, *carried]))
    manifest = {**json.loads((source / "run.json").read_text()), "metrics": {"bleu": "its settings"}}
    (source / "run.json").write_text(json.dumps(manifest))
    before, calls = {file: file.read_bytes() for file in source.rglob("*.json*")}, len(model.requests)
    (tmp_path / "queues/a/policy.rego").write_text(POLICY.replace("== 15", "== 1"))

    command = ["rejudge", source, "--suite", tmp_path / "queues", "--out", tmp_path / "new"]
    for _ in range(2):
        status, printed, said = refine_command(capsys, *command)
        assert status == 3 and "Errors carried over: 12" in said
        assert "Verdicts changed: 2 of 7" in printed and "1  opa → pass" in printed and "1  pass → opa" in printed
    assert ({file: file.read_bytes() for file in source.rglob("*.json*")}, len(model.requests)) == (before, calls)

    lines = records(tmp_path / "new")
    assert len(lines) == 19 and all(each in lines for each in carried)
    new = {(each["arm"], each["task"]): each for each in lines if each["sample"] == 0}
    repaired = new["repair(rounds=2)", "a"]
    assert [each["verdict"]["outcome"] for each in repaired["rounds"]] == ["pass", "fail"]
    assert (repaired["outcome"], repaired["scored_round"], repaired["notices"]) == ("fail", 1, [OLD_FEEDBACK])
    assert (new["direct", "c"]["cause"], new["direct", "c"]["notices"]) == ("TRUNCATED", [])
    assert [new[each["arm"], each["task"]]["metrics"] for each in old[:2]] == [{}, {"bleu": 0.25}]
    for was in old:
        now = new[was["arm"], was["task"]]
        assert (now["usage"], now["seconds"], now["truncated"]) == (was["usage"], was["seconds"], was["truncated"])
        assert [each["feedback"] for each in now["rounds"]] == [each["feedback"] for each in was["rounds"]]
    stored = json.loads((tmp_path / "new/run.json").read_text())
    assert (stored["rejudged_from"]["id"], stored["metrics"]) == (manifest["id"], manifest["metrics"])
    status, printed, said = refine_command(capsys, "compare", source, tmp_path / "new", "--json")
    assert len(json.loads(printed)["arms"]) == 4, said


def test_what_would_mix_two_runs_is_refused(run, tmp_path):
    source, other, suite = run().folder, run(out=tmp_path / "other").folder, tmp_path / "queues"
    for out, words in ((source, "never changed"), (source / "in", "never changed"), (other, "holds another run")):
        with pytest.raises(refine.InputError, match=words):
            refine.rejudge(source, suite=suite, out=out)
    (suite / "a/prompt.md").write_text("A bucket.")
    with pytest.raises(refine.InputError, match="the request of task a has changed"):
        refine.rejudge(source, suite=suite, out=tmp_path / "new")
    assert not (tmp_path / "new").exists()
