"""What must hold of any strategy that is installed."""

import json
from importlib.metadata import entry_points

import pytest

from refine.core.spec import parse_spec
from refine.strategy import loading
from tests.agents import LOOK_UP, agent, structured, turn
from tests.queues import FAILS_OPA

# `attempt` answers no to every question. tests/programs/test_clarify.py has the respondents that see the reference.
NAMES = sorted(entry_points(group="refine.strategies").names)
MARKS = ("MARK_RULE_MESSAGE", "MARK_POLICY_TEXT", "MARK_REFERENCE")
REVEALED = {"build": (), "verdict": (), "rules": MARKS[:1], "policy": MARKS[:2]}
LOOKS = (LOOK_UP, 'search_docs("the policy of a queue")', 'read_examples("aws_sqs_queue")', f"verify({FAILS_OPA!r})")


@pytest.mark.parametrize("name", [*NAMES, 'react-mcp(tools="read_schema verify")'])
def test_the_policy_reaches_the_model_only_at_its_level_and_the_reference_never(attempt, model, name):
    """Only `repair` reads feedback, so each strategy runs alone and inside it, and fails at the policy."""
    play = agent(*map(turn, LOOKS), answer=FAILS_OPA)
    model.script = lambda request: structured(request) or play(request)
    for level, revealed in REVEALED.items():
        for spec in (name, f"repair({name}, rounds=2)"):
            record = attempt(spec, level)
            assert (record.outcome, record.stage) == ("fail", "opa"), record
            sent = json.dumps([request.body for request in model.requests])
            expected = revealed if spec.startswith("repair") else ()
            assert tuple(mark for mark in MARKS if mark in sent) == expected, (spec, level)


@pytest.mark.parametrize("name", NAMES)
def test_every_prompt_states_the_target(attempt, model, name):
    play = agent(turn(LOOK_UP), answer=FAILS_OPA)
    model.script = lambda request: structured(request) or play(request)
    attempt(name)
    assert model.requests
    assert all(
        "Terraform 1.15.5 with version 6.46.0 of the AWS provider" in each.messages[0] for each in model.requests
    )


@pytest.mark.parametrize("name", NAMES)
def test_an_optimizer_can_copy_change_and_save_it(name, tmp_path):
    seed = loading.build(parse_spec(name))
    tuned = seed.deepcopy()
    for path, predictor in tuned.named_predictors():
        predictor.signature = predictor.signature.with_instructions(path)
    tuned.save(tmp_path / "tuned.json")
    paths = [path for path, _ in seed.named_predictors()]
    assert paths
    assert not {each.signature.instructions for each in seed.predictors()} & set(paths)
    seed.load(tmp_path / "tuned.json")
    assert [each.signature.instructions for each in seed.predictors()] == paths
