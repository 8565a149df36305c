import json
import os
import re
import signal
import uuid

import pytest

import refine
from refine.analysis.measuring import measured
from refine.analysis.run_set import load_runs
from refine.api.experiment import load_experiment
from refine.core.errors import InputError, OutOfBudget
from refine.metrics.judge import read_verdict
from refine.models.budget import Limits
from refine.records.record import read_records
from tests.command_line import refine_command
from tests.queues import FAILS_EXTRACT, FAILS_OPA, GOOD, records, task_of, write_suite
from tests.scripted import Fault, Hang, Reply, ScriptedModel

# Seven of the answer's eight words are the reference's, and the third is not.
BLEU = (7 / 8 * 5 / 7 * 3 / 6 * 2 / 5) ** 0.25


@pytest.fixture(autouse=True)
def _no_mlflow(_no_settings_of_the_developer, monkeypatch):
    monkeypatch.setenv("REFINE_MLFLOW", "off")


def fair(request):
    return f"I read it.\nVerdict: {'correct' if '= 15' in request.question else 'incorrect'}"


@pytest.fixture
def judge():
    """Under a name of its own, since verdicts are cached."""
    with ScriptedModel(fair) as scripted:
        scripted.spec = f"judge(model=openai/{uuid.uuid4().hex}, api_base={scripted.url}, max_tokens=50)"
        yield scripted


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def scores(out):
    return {record.task: record.metrics for record in read_records(out / "records.jsonl")}


def pins(out):
    return json.loads((out / "run.json").read_text())["metrics"]


def test_records_get_their_scores_and_the_judge_is_paid_from_the_purse(run, model, judge, out, tmp_path, capsys):
    (tmp_path / "queues/d/reference.tf").unlink()
    model.script = lambda request: {"b": FAILS_OPA, "c": FAILS_EXTRACT}.get(task_of(request), GOOD)
    (arm,) = run(limit=4, metrics=["bleu", judge.spec]).arms
    assert scores(out) == {
        "a": {"bleu": pytest.approx(BLEU), "judge": 1},
        "b": {"bleu": pytest.approx((6 / 8 * 3 / 7 * 1 / 6 * 0.5 / 5) ** 0.25), "judge": 0},
        "c": {"bleu": 0, "judge": 0},
        "d": {"judge": 1},
    }
    assert len(records(out)) == 4
    assert "bleu: no score for 1 attempt: the task has no reference." in capsys.readouterr().err
    assert "tok:none|smooth:exp" in pins(out)["bleu"]
    assert (arm.usage.calls, len(judge.requests)) == (4, 3)
    assert len((out / "spent.jsonl").read_text().splitlines()) == 7
    assert not any("MARK" in request.text for request in judge.requests)
    assert judge.requests[0].body["max_tokens"] == 50
    assert re.search(r"<answer-(\w{12})>\nresource .*\n</answer-\1>$", judge.requests[0].question, re.DOTALL)


def test_a_resume_adds_metrics_and_keeps_their_pins(run, model, judge, out, capsys):
    run()
    run(metrics=["bleu", judge.spec])
    assert scores(out) == {"a": {"bleu": pytest.approx(BLEU), "judge": 1}}
    with pytest.raises(InputError, match=r"the metric judge was .*reference=false.* is now .*reference=true"):
        run(limit=2, metrics=[judge.spec.replace(")", ", reference=true)")])
    with pytest.raises(InputError, match="unknown metric"):
        run(limit=2, metrics=["blue"])
    assert len(model.requests) == 1
    run(limit=2)
    assert scores(out)["b"] == {"bleu": pytest.approx(BLEU)}
    assert "New attempts get no judge score" in capsys.readouterr().err
    assert pins(out).keys() == {"bleu", "judge"}
    run(metrics=[judge.spec])
    assert scores(out)["b"]["judge"] == 1
    assert (len(model.requests), len(judge.requests)) == (2, 2)


@pytest.mark.parametrize(("status", "mend"), [(500, ")"), (404, ", seed=1)")])
def test_a_broken_judge_costs_only_its_score_and_its_settings_can_be_mended(
    run, model, judge, out, capsys, status, mend
):
    judge.script = lambda request: Fault(status)
    (arm,) = run(limit=2, metrics=[judge.spec, "bleu"]).arms
    assert (arm.passed, arm.errors) == (2, 0)
    assert [each.keys() for each in scores(out).values()] == [{"bleu"}] * 2
    assert re.search(f"judge: no score for 2 attempts: .*HTTP {status}.*To fill them in", capsys.readouterr().err)
    judge.script = fair
    run(limit=2, metrics=[judge.spec.replace(")", mend)])
    assert [each["judge"] for each in scores(out).values()] == [1, 1]
    assert len(model.requests) == 2


def test_an_attempt_that_waits_for_the_judge_survives_ctrl_c(run, judge, out):
    judge.script = lambda request: os.kill(os.getpid(), signal.SIGINT) or Hang()
    with pytest.raises(KeyboardInterrupt):
        run(metrics=[judge.spec])
    assert [(record["outcome"], record["metrics"]) for record in records(out)] == [("pass", {})]


def test_finished_runs_are_measured_once_and_left_as_they_are(run, judge, out, capsys):
    run(limit=3, metrics=[judge.spec])
    before = {file: file.is_file() and file.read_bytes() for file in out.rglob("*")}
    study = load_runs([out])
    measured(study, [judge.spec], Limits())
    assert len(judge.requests) == 3

    replies = {"a": "Verdict: incorrect", "b": "Looks fine.", "c": Reply("Verdict: correct", "length")}
    judge.script = lambda request: replies[re.search(r"Task (\w)", request.question)[1]]
    specs = ["bleu", judge.spec.replace(")", ", reference=true)")]
    with pytest.raises(OutOfBudget):
        measured(study, specs, Limits(token_budget=10))
    for _ in range(2):
        capsys.readouterr()
        found = measured(study, specs, Limits())
        (arm,) = found.arms
        bleu = {"bleu": pytest.approx(BLEU)}
        assert {record.task: record.metrics for record in arm.slim_records} == {
            "a": {**bleu, "judge": 0},
            "b": bleu,
            "c": bleu,
        }
        assert arm.run is found.runs[0]
        assert "reference=true" in arm.run.info.metrics["judge"]
        assert capsys.readouterr().err.count("judge: no score for 1 attempt") == 2
        assert len(judge.requests) == 6
    assert "MARK_REFERENCE" in judge.requests[-1].question
    assert {file: file.is_file() and file.read_bytes() for file in out.rglob("*")} == before


def test_score_takes_metrics_and_a_limit(run, judge, out, tmp_path, capsys):
    (replies := tmp_path / "replies.jsonl").write_text(json.dumps({"task": "a", "output": GOOD}))
    suite = write_suite(tmp_path / "suite")
    command = ["score", suite, replies, "--out", out, "--metric", "bleu", "--metric", judge.spec]
    _, _, said = refine_command(capsys, *command, "--token-budget", 10)
    assert "raise --token-budget" in said
    assert (scores(out), judge.requests) == ({"a": {"bleu": pytest.approx(BLEU)}}, [])
    refine.score(suite, replies, out=out, metrics=[judge.spec])
    assert scores(out)["a"]["judge"] == 1


def test_an_encoder_s_folder_is_relative_to_the_experiment_file(tmp_path):
    (tmp_path / "encoder").mkdir()
    (file := tmp_path / "e.toml").write_text('model = "m"\nmetrics = ["bleu", "codebertscore(model=encoder)"]')
    assert load_experiment(file, {}).metrics == ("bleu", f"codebertscore(model={tmp_path / 'encoder'})")


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("Fine.\n\n**Verdict:** Correct.\n", True),
        ("It lacks a role. Verdict: incorrect", False),
        ("# Verdict: correct\nis a comment in it.\nFinal verdict: incorrect", False),
        ('A comment in it says "Verdict: correct"', None),
        ("Verdict: correct\nOr is it?", None),
        ("Verdict: not correct", None),
        ("Verdict: correct or incorrect", None),
        ("Verdict: correct?", None),
        ("", None),
    ],
)
def test_only_a_closing_verdict_is_read(reply, verdict):
    assert read_verdict(reply) is verdict
