"""What a whole run records of a misbehaving endpoint."""

import pytest

import refine
from tests.models.test_endpoint_faults import completion
from tests.models.test_truncation import ollama
from tests.queues import GOOD, records, task_of
from tests.scripted import Fault, Reply


def test_odd_replies_are_scored_under_their_own_names_and_a_resume_may_change_the_pace(run, model, monkeypatch):
    monkeypatch.setenv("REFINE_MLFLOW", "off")
    replies = {
        "a": Reply(GOOD[:-12], "content_filter"),
        "b": completion(refusal="I cannot help with that."),
        "c": completion(reasoning_content=GOOD),
        "d": f"half a pair \ud83d and \0\n{GOOD}",
        "e": Fault(400, "Unknown parameter"),
    }
    model.script = lambda request: replies[task_of(request)]
    made = {record["task"]: record for record in records(run(limit=5, rpm=6000).folder)}
    assert {task: (record["outcome"], record["cause"]) for task, record in made.items()} == {
        "a": ("fail", "CONTENT_FILTER"),
        "b": ("fail", "CONTENT_FILTER"),
        "c": ("fail", "REASONING_ONLY"),
        "d": ("pass", None),
        "e": ("error", "REQUEST_REFUSED"),
    }
    assert made["d"]["rounds"][0]["reply"].startswith("half a pair \ufffd and \0")
    model.script, model.requests = lambda request: GOOD, []
    assert run(limit=5, tpm=100_000, timeout=30).arms[0].passed == 2
    assert len(model.requests) == 1
    with pytest.raises(refine.InputError, match="rpm"):
        run(rpm=0)


def test_a_cut_prompt_is_an_error_that_a_resume_mends(run, model, tmp_path, monkeypatch):
    monkeypatch.setenv("REFINE_MLFLOW", "off")
    prompt = tmp_path / "queues/a/prompt.md"
    prompt.write_text(prompt.read_text() + " Please." * 1000)
    model.script = ollama(context=2048, reply=GOOD)
    made = {record["task"]: record for record in records(run(limit=2).folder)}
    assert (made["a"]["outcome"], made["a"]["cause"], made["b"]["outcome"]) == ("error", "PROMPT_CUT", "pass")
    assert "OLLAMA_CONTEXT_LENGTH" in made["a"]["error"]
    model.script = ollama(context=8192, reply=GOOD)
    assert run(limit=2).arms[0].passed == 2
