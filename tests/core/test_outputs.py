import json
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refine.core import limits
from refine.core.errors import InputError
from refine.core.outputs import read_outputs
from refine.core.suites import load_suite
from refine.core.task import Policy, Suite, Task

DATA = Path(__file__).parents[3] / "shared/data"
SUITE = Suite(
    name="s",
    tasks=tuple(
        Task(id=id, prompt=prompt, policy=Policy(modules={"policy.rego": f"package p{n}\n"}))
        for n, (id, prompt) in enumerate([("queue", "Same"), ("3", "Same"), ("vpc", "A\nnetwork")])
    ),
)


def read(folder, text, name="out.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return [(output.task, output.sample, output.reply) for output in read_outputs(folder / name, SUITE)]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(["queue", "vpc"]), st.text()), min_size=1, max_size=6))
def test_replies_come_back_verbatim_and_a_repeated_task_is_a_further_sample(tmp_path_factory, lines):
    text = "\n".join(json.dumps({"task": task, "output": reply, "x": {}}, ensure_ascii=False) for task, reply in lines)
    expected = [(task, [t for t, _ in lines[:n]].count(task), reply) for n, (task, reply) in enumerate(lines)]
    assert read(tmp_path_factory.getbasetemp(), text, "out.jsonl") == expected


def test_a_numeric_id_an_empty_reply_and_half_an_emoji_are_read(tmp_path):
    text = '{"task": 3, "output": ""}\n{"Task": 3.0, "Output": "a\\ud83d"}'
    assert read(tmp_path, text, "replies") == [("3", 0, ""), ("3", 1, "a?")]


def test_harness_rows_match_by_position_and_its_columns_are_samples(tmp_path, capsys):
    text = "Prompt,LLM Output #10,LLM Output #2,LLM Output #11\nSame,b,a,\nSame,,c,\n"
    assert read(tmp_path, text) == [("queue", 0, "a"), ("queue", 1, "b"), ("3", 0, "c"), ("3", 1, "")]
    assert "left out 1 of 3 samples" in capsys.readouterr().err


def test_sorted_harness_rows_match_by_prompt_and_policy(tmp_path):
    text = "Prompt,Rego intent,LLM Output #0\nA network,,a\nSame,package p0,b\nSame,package p1,c\n"
    assert read(tmp_path, text) == [("vpc", 0, "a"), ("queue", 0, "b"), ("3", 0, "c")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"task": "qeue", "output": "a"}', "line 1: unknown task 'qeue'; did you mean 'queue'"),
        ('{"task": "vpc", "outputs": "a"}', "no 'output' column; the nearest is 'outputs'"),
        ('{"tasks": "vpc", "output": "a"}', "no 'task' column; the nearest is 'tasks'"),
        ("task,task_id,output\nvpc,queue,a\n", "line 2: 'task' and 'task_id' name different tasks"),
        ("task,model,output\nvpc,,a\nvpc,big,a\n", "line 2: 'model' is empty, though other rows have one"),
        ('\n{"task": "vpc", "output": null}', "line 2: no 'output'"),
        ('{"task": "vpc", "output": ["a"]}', "line 1: 'output' must be text"),
        ('{"task": "vpc", "output": "' + "x" * (limits.REPLY_BYTES + 1) + '"}', "over the limit of 4 MiB"),
        ("task,output\n", "holds no outputs"),
        ("Prompt,LLM Output #0\nOther,a\n", "line 2: no task has the prompt 'Other'"),
        ("Prompt,LLM Output #0\nA network,a\nA network,b\nSame,c\n", "line 4: queue and 3 both have this prompt"),
    ],
    ids=lambda value: value[:40],
)
def test_bad_outputs_are_refused_with_the_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.skipif(not DATA.exists(), reason="the recorded runs are not beside the repository")
def test_recorded_runs_match_iac_eval_in_both_formats():
    suite = load_suite(str(DATA / "iac-eval-v1/data.csv"))
    ids = [task.id for task in suite.tasks]
    assert [o.task for o in read_outputs(DATA / "recorded/direct-mistral-7b.jsonl", suite)] == ids
    assert [o.task for o in read_outputs(DATA / "recorded/harness-format-sample.csv", suite)] == ids[:40]


def test_an_empty_reply_is_the_same_in_every_format(tmp_path, capsys):
    book = openpyxl.Workbook()
    for row in (["task_id", "output"], ["vpc", None], ["queue", "a"]):
        book.active.append(row)
    book.save(tmp_path / "out.xlsx")
    expected = [("vpc", 0, ""), ("queue", 0, "a")]
    assert [(each.task, each.sample, each.reply) for each in read_outputs(tmp_path / "out.xlsx", SUITE)] == expected
    assert read(tmp_path, "task,output\nvpc,\nqueue,a") == read(tmp_path, "task,output\nvpc\nqueue,a") == expected
    lines = '{"task": "A network", "task_id": "vpc", "output": ""}\n{"task": "queue", "output": "a"}'
    assert read(tmp_path, lines, "out.jsonl") == expected
    assert capsys.readouterr().err.count("1 of 2 replies are empty") == 4
