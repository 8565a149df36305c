import json

import pytest
from mlflow import MlflowClient
from rich.console import Console

import refine
from refine.analysis.summary_table import render
from refine.tracking.store import Store
from tests.tuned import CURE, write_tuned

REQUEST = "Make one queue for our orders that holds back every new message for fifteen seconds before delivery"


@pytest.fixture
def suite(tmp_path):
    prompts = {"same-id": "Any queue at all", "renamed": REQUEST.upper(), "reworded": f"{REQUEST}, please"}
    policy = "package any\n\nallow := true\n"
    lines = [json.dumps({"id": id, "prompt": prompt, "policy": policy}) for id, prompt in prompts.items()]
    (tmp_path / "suite.jsonl").write_text("\n".join(lines))
    return tmp_path / "suite.jsonl"


@pytest.mark.usefixtures("tracked")
def test_training_tasks_are_flagged_everywhere_and_across_resumes(run, model, suite, tmp_path, capsys):
    file = write_tuned(tmp_path / "tuned.json", trained_on={"same-id": REQUEST}, saw_answer_key=True)
    settings = {"suite": suite, "limit": None}
    first = run(strategies=["direct", f"repair({file}, rounds=2)"], tasks=["same-id", "renamed"], **settings)
    assert [(arm.trained_on, arm.saw_answer_key) for arm in first.arms] == [((), False), (("renamed",), True)]
    assert sum(CURE in request.text for request in model.requests) == 2
    assert "may not carry over" not in capsys.readouterr().err

    (tmp_path / "moved").mkdir()
    moved = file.rename(tmp_path / "moved" / file.name)
    summary = run(strategies=[f"repair({moved}, rounds=2)"], tasks=["reworded"], **settings)
    assert json.loads(summary.model_dump_json())["arms"][1]["trained_on"] == ["renamed", "reworded"]
    Console(width=80).print(render(summary))
    table = capsys.readouterr().out
    assert table.count("trained on 2 of 3") == table.count("saw the answer key") == 2

    client = MlflowClient(Store.current().uri)
    experiment = client.get_experiment_by_name("refine").experiment_id
    runs = client.search_runs([experiment], f"tags.`refine.folder` = '{summary.folder}'")
    (flagged,) = [each.data for each in runs if "warning" in each.data.tags]
    assert flagged.tags["warning"] == "saw the answer key; trained on tasks of this run"
    assert flagged.metrics["trained_on"] == 2


def test_generate_says_how_the_program_was_made(whole_verifier, model, tmp_path, capsys):
    file = write_tuned(tmp_path / "tuned.json", model="openai/other", corpus="0123", trained_on={"a": REQUEST})
    generated = refine.generate(REQUEST, strategy=file, **model.settings)
    assert (generated.outcome, generated.trained_on, generated.saw_answer_key) == ("pass", True, False)
    assert CURE in model.requests[0].text
    said = capsys.readouterr().err
    assert "for openai/other, not openai/scripted and with another --corpus" in said
    assert "trained on this request" in said
