"""What a record keeps of a reply that holds more than the answer."""

import json

import refine
from tests.queues import FAILS_VALIDATE, GOOD, records, task_of
from tests.scripted import Fault, Reply


def test_the_whole_reply_is_kept_and_rejudging_reads_the_same_answer(run, model, tmp_path):
    sections = f"## Reasoning\nPerhaps\n{FAILS_VALIDATE}\nNo.## Answer\n{GOOD}"
    message = {"role": "assistant", "content": sections, "reasoning_content": "Unseen."}
    body = {"id": "a", "model": "scripted", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    replies = {
        "a": f"[THINK]{FAILS_VALIDATE}[/THINK]{sections}",
        "b": Fault(200, body=json.dumps(body).encode()),
        "c": Reply(f"<think>{GOOD}", "length"),
    }
    model.script = lambda request: replies[task_of(request)]
    source = run(strategies=["cot"], limit=3).folder
    refine.rejudge(source, suite=tmp_path / "queues", out=tmp_path / "again")
    for folder in (source, tmp_path / "again"):
        kept = {
            record["task"]: (record["cause"], *(record["rounds"][0][key] for key in ("reply", "raw", "reasoning")))
            for record in records(folder)
        }
        assert kept == {
            "a": (None, GOOD.strip(), replies["a"], None),
            "b": (None, GOOD.strip(), sections, "Unseen."),
            "c": ("TRUNCATED", "", f"<think>{GOOD}", None),
        }


def test_a_reply_of_reasoning_alone_says_so(run, model):
    model.script = lambda request: f"<think>{GOOD}</think>"
    assert [record["cause"] for record in records(run(limit=1).folder)] == ["REASONING_ONLY"]
