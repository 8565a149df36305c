import json

import pytest
from scipy.stats import binomtest

import refine
from refine.analysis.statistics import mcnemar
from tests import queues
from tests.command_line import refine_command
from tests.queues import FAILS_OPA, GOOD, records, task_of
from tests.tuned import CURE, write_tuned


def test_only_policy_failures_are_retried_once_with_the_policy_and_once_without(run, model, tmp_path, capsys):
    model.script = lambda request: {"a": GOOD, "b": queues.FAILS_PLAN}.get(task_of(request), FAILS_OPA)
    ways = ["repair(rounds=2)", {"strategy": "repair", "feedback": "build"}]
    first = run(strategies=ways, feedback="verdict", limit=5, temperature=0.3, top_p=0.5)
    ordinary = {request.question for request in model.requests}
    before, model.requests = records(first.folder), []
    model.script = lambda request: GOOD if "MARK_POLICY_TEXT" in request.text or task_of(request) == "c" else FAILS_OPA
    command = ["inject", first.folder, "--suite", tmp_path / "queues", "--out", tmp_path / "injection"]
    status, table, _ = refine_command(capsys, *command, "--header", "X-Team=infra")

    assert status == 0
    asked = sorted((task_of(request), "MARK_POLICY_TEXT" in request.text) for request in model.requests)
    assert asked == [(task, shown) for task in "cde" for shown in (False, True)]
    assert sum(request.question in ordinary for request in model.requests) == 3
    assert {request.body["temperature"] for request in model.requests} == {0.3}
    assert {(request.body["top_p"], request.headers["x-team"]) for request in model.requests} == {(0.5, "infra")}
    for words in ("3 of 3 with the policy shown", "1 of 3 with an ordinary retry", "p = 0.5", "saw the answer key"):
        assert words in table
    made = {(r["arm"], r["feedback"], len(r["rounds"]), r["usage"]["calls"]) for r in records(tmp_path / "injection")}
    assert made == {("policy shown", "policy", 2, 1), ("control", "verdict", 2, 1)}
    assert records(first.folder) == before

    pair = json.loads(refine_command(capsys, *command, "--json")[1])["pair"]
    assert (pair["only_a"], pair["only_b"], len(model.requests)) == (2, 0, 6)

    model.requests.clear()
    built = refine.inject(first.folder, arm="repair [build]", suite=tmp_path / "queues", out=tmp_path / "built")
    assert (built.pair.passed_b, len(model.requests)) == (1, 6)


def test_a_saved_repair_program_is_a_repair_arm(run, model, tmp_path):
    model.script = lambda request: GOOD if "MARK_POLICY_TEXT" in request.text else FAILS_OPA
    first = run(strategies=[write_tuned(tmp_path / "tuned.json", "repair(rounds=2)")])
    assert refine.inject(first.folder, suite=tmp_path / "queues", out=tmp_path / "injection").pair.only_a == 1
    assert CURE in model.requests[-1].text


def test_what_would_make_the_retries_incomparable_is_refused(run, model, tmp_path):
    def refused(message, **settings):
        model.requests.clear()
        with pytest.raises(refine.InputError, match=message):
            refine.inject(tmp_path / "out", **{"suite": tmp_path / "queues", **settings})
        assert not model.requests

    refused("not a run's folder")
    run(strategies=["direct"])
    refused("no repair arm")
    run(strategies=["repair"])
    assert refine.inject(tmp_path / "out").summary is None
    model.script = lambda request: FAILS_OPA
    run(strategies=["repair(rounds=1)"])
    refused("choose a repair arm")
    arm = "repair(rounds=1)"
    refused("--suite", arm=arm, suite=None)
    refused("a folder of their own", arm=arm, out=tmp_path / "out")
    refused("policy_rule was strict", arm=arm, verifier={"policy_rule": "iac-eval"})
    (tmp_path / "queues/a/policy.rego").write_text(queues.POLICY.replace("15", "1"))
    refused("task a has changed", arm=arm)


@pytest.mark.parametrize(("a", "b"), [(0, 1), (11, 0), (3, 3), (12, 25), (700, 640)])
def test_the_exact_test_agrees_with_scipy(a, b):
    assert mcnemar(a, b) == pytest.approx(binomtest(a, a + b).pvalue)
