import pytest

from refine import Policy, Task, Verdict
from refine.core.feedback import reveal
from refine.core.verdict import Diagnostic
from refine.domains.terraform import DOMAIN

TASK = Task(id="a", prompt="", policy=Policy(modules={"p.rego": "POLICY_TEXT"}), reference="REFERENCE")
KEY = {
    "stage": "opa",
    "cause": "CAUSE",
    "diagnostics": (Diagnostic(summary="QUOTED_REGO"),),
    "failed_rules": ("RULE",),
    "missing_types": ("TYPE",),
}
MARKS = ("RULE", "TYPE", "QUOTED_REGO", "POLICY_TEXT", "REFERENCE", "CAUSE")


@pytest.mark.parametrize("outcome", ["fail", "undecided"])
def test_at_build_the_policy_stage_looks_like_a_pass(outcome):
    passed = reveal(Verdict(outcome="pass", code="x"), TASK, DOMAIN, "build")
    assert reveal(Verdict(outcome=outcome, code="x", **KEY), TASK, DOMAIN, "build") == passed


@pytest.mark.parametrize("outcome", ["fail", "undecided"])
@pytest.mark.parametrize(("level", "revealed"), [("verdict", 0), ("rules", 2), ("policy", 4)])
def test_each_level_reveals_only_its_share(outcome, level, revealed):
    feedback = reveal(Verdict(outcome=outcome, **KEY), TASK, DOMAIN, level)
    assert tuple(mark for mark in MARKS if mark in repr(feedback)) == MARKS[:revealed]
    assert (feedback.passed, feedback.repairable) == (False, outcome == "fail")


def test_long_feedback_is_cut_and_says_by_how_much():
    diagnostics = tuple(Diagnostic(summary="Problem", detail="x" * 5000) for _ in range(50))
    text = reveal(Verdict(outcome="undecided", stage="plan", diagnostics=diagnostics), TASK, DOMAIN, "build").text
    assert len(text) < 3200
    assert text.count("Problem") > 0
    assert text.endswith(f"({50 - text.count('Problem')} more diagnostics left out)")


@pytest.mark.parametrize("stage", ["plan", "opa"])
@pytest.mark.parametrize("tokens", [100, 400])
def test_all_of_the_lists_together_fit_the_budget(stage, tokens):
    long = {"diagnostics": (Diagnostic(summary="x" * 900),) * 9, "failed_rules": ("y" * 900,) * 9}
    text = reveal(Verdict(outcome="fail", stage=stage, **long), TASK, DOMAIN, "policy", tokens).text
    assert "xxx" in text
    assert text.count("x") + text.count("y") <= 3 * tokens


def test_the_types_at_fault_come_from_the_diagnostics():
    diagnostics = (
        Diagnostic(summary="Unsupported argument", context='resource "aws_vpc" "a"', source="x = aws_eip.a.id"),
        Diagnostic(summary="Unsupported attribute", context='resource "aws_eip" "a"', source="x = data.aws_ami.a.y"),
        Diagnostic(summary="Unsupported argument", context='resource "random_id" "a"'),
        Diagnostic(summary="Missing required argument", context='resource "aws_vpc" "b"'),
    )
    feedback = reveal(Verdict(outcome="fail", stage="validate", diagnostics=diagnostics), TASK, DOMAIN, "build")
    assert feedback.types == ("aws_vpc", "data.aws_ami")


@pytest.mark.parametrize("level", ["build", "verdict"])
def test_an_added_policys_messages_are_told_without_a_hint_of_the_tasks_own(level):
    alone = Verdict(outcome="fail", stage="opa", failed_rules=("ADDED",), added_rules=("ADDED",))
    both = Verdict(outcome="fail", **KEY | {"failed_rules": ("RULE", "ADDED")}, added_rules=("ADDED",))
    told = reveal(both, TASK, DOMAIN, level)
    assert told == reveal(alone, TASK, DOMAIN, level)
    assert "ADDED" in told.text and told.repairable and not told.passed
