import json
import socket

import pytest

import refine
from tests.command_line import refine_command
from tests.queues import records


@pytest.fixture
def settings(run, model, tmp_path):
    return {"suite": tmp_path / "queues", "out": tmp_path / "out", **model.settings}


def test_it_counts_rounds_steps_and_rollouts_and_asks_no_model(settings, model, tmp_path):
    tuned = {"strategy": "direct", "optimize": {"optimizer": "bootstrap", "folds": 2}}
    found = refine.estimate(strategies=["direct", "repair(rounds=4)", "react(steps=3)"], samples=2, **settings)
    assert [(arm.attempts, arm.low.calls, arm.high.calls) for arm in found.arms] == [
        (10, 10, 10),
        (10, 10, 40),
        (10, 20, 40),
    ]
    assert found.arms[2].high.input_tokens > 10 * 6 * 500 > found.arms[2].low.input_tokens
    assert (found.high.calls, found.high.cost) == (90, None)
    (arm,) = refine.estimate(strategies=[tuned], **settings | {"suite": "starter", "limit": 8}).arms
    assert (arm.attempts, arm.rollouts, arm.high.calls) == (8, 8, 16)
    assert not model.requests and not (tmp_path / "out").exists()


def test_a_resume_is_estimated_from_its_records_and_checked(run, settings, model, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    hosted = {"model": "openai/gpt-4o-mini", "api_base": None}
    guessed = refine.estimate(**settings | hosted).high.cost
    spent = sum(record["usage"]["cost"] for record in records(run(limit=5, **hosted).folder))
    assert spent / 3 < guessed < spent * 3
    command = ["run", "--suite", settings["suite"], "--model", hosted["model"], "--out", settings["out"], "--dry-run"]
    found = json.loads(refine_command(capsys, *command, "--samples", "3", "--json")[1])
    assert (found["done"], found["arms"][0]["basis"], found["high"]["cost"]) == (5, "records", pytest.approx(2 * spent))
    assert "Already done: 5 attempts" in refine_command(capsys, *command)[1]
    status, _, said = refine_command(capsys, *command, "--max-tokens", "9")
    assert status == 2 and "max_tokens of direct was unset and is now 9" in said
    monkeypatch.delenv("OPENAI_API_KEY")
    assert "OPENAI_API_KEY is not set" in refine_command(capsys, *command)[2]
    assert len(model.requests) == 5


def test_an_unknown_price_is_shown_as_unknown_and_a_dead_server_is_found(settings, model, capsys):
    status, printed, _ = refine_command(capsys, "run", "--suite", settings["suite"], *model.options, "--dry-run")
    assert status == 0 and printed.count("unknown") == 2
    with socket.socket() as closed, pytest.raises(refine.InputError, match="cannot reach"):
        closed.bind(("127.0.0.1", 0))
        refine.estimate(**settings | {"api_base": f"http://127.0.0.1:{closed.getsockname()[1]}/v1"})
