"""A resume never mixes the replies of two different strategies, and counts only the tasks of the suite."""

import json
import re
import shutil
from importlib.metadata import entry_points

import pytest

import refine
from refine.analysis.run_set import load_runs
from tests.agents import LOOK_UP, agent, structured, turn
from tests.queues import FAILS_VALIDATE, GOOD, is_repair, records, task_of
from tests.scripted import Reply

READS = """
import random
from pathlib import Path

import dspy
import refine

HERE = Path(__file__).parent
FIRST = (HERE / "first.txt").read_text()


class Mine(dspy.Module):
    def __init__(self):
        self.write = dspy.Predict(refine.Write)

    def forward(self, request):
        answer = self.write(request=request + FIRST, notes="").answer
        if "colour" in answer:
            answer = self.write(request=request, notes=(HERE / "later.txt").read_text()).answer
        return dspy.Prediction(answer=answer)
"""
LOOKS = """

def look():
    from refine.core.tools import ToolCall

    call = ToolCall(tool="look", result=(HERE / "later.txt").read_text())
    refine.attempt()._activity.tool_calls.append(call)
    return call.result
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "restores-the-path")
    for name, text in {"my.py": READS, "first.txt": " Be brief.", "later.txt": "Try again."}.items():
        (tmp_path / name).write_text(text)
    return tmp_path / "my.py"


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(("name", "call"), [("first.txt", 1), ("later.txt", 2)])
def test_a_changed_data_file_is_refused_before_anything_is_paid_or_written(run, model, mine, tmp_path, name, call):
    model.script = lambda request: FAILS_VALIDATE if task_of(request) == "d" and not is_repair(request) else GOOD
    out = run(strategies=[mine], limit=4).folder
    before, calls, text = files(out), len(model.requests), (tmp_path / name).read_text()
    (tmp_path / name).write_text(" Something else.")
    refusal = f"my.py has changed: on task ., its call {call} now sends other messages"
    with pytest.raises(refine.InputError, match=refusal):
        run(strategies=[mine], limit=5)
    with pytest.raises(refine.InputError, match=refusal):
        refine.estimate(suite=tmp_path / "queues", strategies=[mine], out=out, **model.settings)
    assert (files(out), len(model.requests)) == (before, calls)
    (tmp_path / name).write_text(text)
    assert run(strategies=[mine], limit=5).arms[0].passed == 5
    assert len(model.requests) == calls + 1


@pytest.mark.parametrize(("strategy", "data"), [("few-shot", "demonstrations"), ("error-aware", "mistakes")])
def test_changed_demonstrations_and_mistakes_are_refused(run, monkeypatch, strategy, data):
    from refine.strategy.attempt import Attempt

    run(strategies=[strategy])
    whole = getattr(Attempt, data).fget
    monkeypatch.setattr(Attempt, data, property(lambda attempt: whole(attempt)[::-1]))
    with pytest.raises(refine.InputError, match=f"{strategy} has changed"):
        run(strategies=[strategy], limit=2)


@pytest.mark.parametrize(
    "change", [("+ FIRST", "+ str(random.random())"), ("FIRST = ", "FIRST = str(random.random()) #")]
)
def test_a_strategy_that_is_random_by_design_resumes_with_a_notice(run, mine, capsys, change):
    mine.write_text(READS.replace(*change))
    run(strategies=[mine])
    assert run(strategies=[mine], limit=2).arms[0].passed == 2
    assert "my.py varies at random" in capsys.readouterr().err


def test_an_endpoint_from_the_environment_is_pinned(run, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    monkeypatch.setenv("OPENAI_BASE_URL", address := model.settings["api_base"])
    run(strategies=["direct"], api_base=None)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{address}/other")
    with pytest.raises(refine.InputError, match=f"address of direct was {address} and is now {address}/other"):
        run(strategies=["direct"], api_base=None, limit=2)
    assert len(model.requests) == 1


def test_a_task_that_left_the_suite_leaves_the_rate_until_it_is_back(run, model, tmp_path, capsys):
    model.script = lambda request: FAILS_VALIDATE if task_of(request) == "b" else GOOD
    out = run(strategies=["direct"], limit=2).folder
    assert run(strategies=["direct"], limit=1).arms[0].rate == 0.5
    (tmp_path / "queues/b").rename(tmp_path / "b")
    summary = run(strategies=["direct"], limit=1)
    assert (summary.arms[0].rate, summary.arms[0].n, summary.left) == (1, 1, ("b",))
    assert "leaves out 1 task that left the suite: b" in " ".join(capsys.readouterr().err.split())
    study = load_runs([out])
    assert (list(study.tasks), [record.task for _, record in study.records()]) == (["a"], ["a"])
    (tmp_path / "b").rename(tmp_path / "queues/b")
    assert run(strategies=["direct"], limit=1).arms[0].rate == 0.5
    assert len(records(out)) == len(model.requests) == 2


@pytest.mark.usefixtures("whole_verifier")
def test_no_installed_strategy_is_taken_for_changed(run, model, capsys):
    play = agent(turn(LOOK_UP), answer=FAILS_VALIDATE)
    model.script = lambda request: structured(request) or play(request)
    settings = {"strategies": sorted(entry_points(group="refine.strategies").names), "answers": "model", "seed": 1}
    out = run(**settings).folder
    calls = len(model.requests)
    run(**settings)
    assert (len(list(out.glob("replays/*.jsonl"))), len(model.requests)) == (len(settings["strategies"]), calls)
    assert not re.search("at random|cut short", capsys.readouterr().err)


def test_a_cut_reply_is_replayed_as_it_was_read_when_another_arm_had_shown_the_template(run, model):
    model.script = lambda request: Reply("A queue needs a", "length") if model.requests[1:] else f"Hm.</think>{GOOD}"
    settings = {"strategies": ["direct", "repair"], "concurrency": 1}
    out = run(**settings).folder
    assert {each["reply"] for record in records(out) for each in record["rounds"]} == {GOOD, ""}
    calls = len(model.requests)
    assert [arm.n for arm in run(**settings).arms] == [1, 1]
    assert len(model.requests) == calls


def test_a_tool_that_now_answers_otherwise_does_not_refuse_a_resume(run, model, mine, tmp_path, capsys):
    looks = "self.write(request=request + str(look()), notes"
    mine.write_text(READS.replace("self.write(request=request + FIRST, notes", looks) + LOOKS)
    run(strategies=[mine])
    (tmp_path / "later.txt").write_text("The world has moved on.")
    assert run(strategies=[mine], limit=2).arms[0].passed == 2
    assert "1 of 1 replays were cut short" in capsys.readouterr().err


def test_a_task_that_left_the_suite_is_left_out_by_score_the_report_and_rejudge(run, tmp_path):
    suite, out = tmp_path / "queues", tmp_path / "scored"
    for name, tasks in (("both", "ab"), ("one", "a")):
        lines = (json.dumps({"task": task, "output": GOOD if task == "a" else "No."}) for task in tasks)
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))
    assert refine.score(suite, tmp_path / "both.jsonl", out=out).arms[0].rate == 0.5
    shutil.rmtree(suite / "b")
    assert [arm.rate for arm in refine.score(suite, tmp_path / "one.jsonl", out=out).arms] == [1, 1]
    refine.compare(out, html=tmp_path / "report.html")
    assert "1 task that left the suite" in (tmp_path / "report.html").read_text()
    assert refine.rejudge(out, suite=suite, out=tmp_path / "again").judged == 2


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"metrics": ["judge(model=openai/gpt-4o)"]}, "the metric judge was"),
        ({"strategies": ["ask-freely(rounds=1)"], "answers": "model(model=openai/gpt-4o)"}, "answers_address of"),
    ],
)
@pytest.mark.usefixtures("whole_verifier")
def test_the_endpoint_of_a_judge_or_respondent_is_pinned_too(run, model, monkeypatch, settings, named):
    model.script = lambda request: "Verdict: correct" if "You review" in request.text else GOOD
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    run(**settings)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/other")
    with pytest.raises(refine.InputError, match=named):
        run(**settings, limit=2)
