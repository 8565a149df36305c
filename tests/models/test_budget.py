"""Spending limits, against a server whose every reply is as long as it may be."""

import json

import pytest

import refine
from refine.core.errors import OutOfBudget, SystemFault
from refine.core.usage import Usage
from refine.models.budget import Budget, Charge, Limits, price_of
from refine.models.settings import ModelSettings
from tests.queues import GOOD, records

LONGEST = 2000


@pytest.fixture
def wordy(run, model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    model.script = lambda request: GOOD + " so" * (LONGEST - len(GOOD.split()))
    hosted = {"model": "openai/gpt-4o-mini", "api_base": None, "max_tokens": LONGEST, "samples": 8}
    return lambda **settings: run(**hosted | settings)


def test_calls_at_once_never_pass_a_token_budget_and_what_was_paid_for_is_recorded(wordy, model, tmp_path):
    for budget, calls in ((LONGEST, 0), (5 * LONGEST, 4), (5 * LONGEST, 4)):
        with pytest.raises(SystemFault, match="raise --token-budget"):
            wordy(token_budget=budget)
        assert len(model.requests) == calls
    assert [record["outcome"] for record in records(tmp_path / "out")] == ["pass"] * 4
    (arm,) = wordy(token_budget=9 * LONGEST).arms
    assert (arm.n, len(model.requests)) == (8, 8)


def test_a_cost_limit_holds_across_resumes(wordy, tmp_path):
    for limit in (0.004, 0.008):
        with pytest.raises(SystemFault, match="raise --max-cost"):
            wordy(max_cost=limit)
        spent = sum(record["usage"]["cost"] for record in records(tmp_path / "out"))
        assert limit - 0.003 < spent <= limit
    ledger = (tmp_path / "out/spent.jsonl").read_text().splitlines()
    assert sum(json.loads(line)["cost"] for line in ledger) == pytest.approx(spent)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_cost": 1}, "no price is known for openai/scripted"),
        ({"max_cost": 1, "model": "openai/unlisted", "api_base": None}, "no price is known for openai/unlisted"),
        ({"token_budget": 100}, "may be of any length"),
    ],
)
def test_a_limit_that_cannot_hold_is_refused_before_any_call(run, model, settings, message):
    with pytest.raises(refine.InputError, match=message):
        run(**settings)
    assert not model.requests


def test_unreported_usage_counts_at_its_most():
    budget = Budget(Limits(token_budget=15))
    with budget.room(Charge(tokens=10)) as pay:
        pay(Usage(calls=1))
    with pytest.raises(OutOfBudget, match="10 tokens spent"), budget.room(Charge(tokens=10)):
        pass


@pytest.mark.parametrize("name", ["gpt-4o-mini", "openai/gpt-4o-mini", "anthropic/claude-sonnet-4-5"])
def test_a_listed_model_has_a_price_but_not_on_another_server(name):
    price = price_of(ModelSettings(model=name))
    assert 0 < price.input <= price.highest_input < price.highest_output and price.longest_reply
    assert price_of(ModelSettings(model=name, api_base="http://localhost:1/v1")) is None
