"""A task's files, values and state, and answers that do nothing."""

import json

import pytest

from refine.core.settings import VerifierSettings
from refine.core.task import Policy, Task
from refine.domains.terraform.program import marked

ORDERS = 'resource "aws_sqs_queue" "orders" {\n  delay_seconds = 30\n}\n'
EDITED = ORDERS.replace("30", "60")
TOPIC = 'resource "aws_sns_topic" "alerts" {}\n'
NAMED = 'variable "name" {}\nresource "aws_sqs_queue" "named" {\n  name = var.name\n}\n'


def task(files=None, **fields):
    files = {name: text.encode() for name, text in (files or {}).items()}
    return Task(**{"id": "t", "prompt": "Do it.", "files": files, **fields})


def planned(verifier, given, reply):
    return {change["address"]: change["change"] for change in verifier.plan(given, reply)["resource_changes"]}


@pytest.mark.parametrize(
    ("given", "reply", "named"),
    [
        ({"queues.tf": ORDERS}, marked({"queues.tf": EDITED}), "queues.tf"),
        ({"main.tf": ORDERS}, f"```hcl\n# main.tf\n{TOPIC}```", "main.tf"),
        ({"main.tf": ORDERS}, f"```hcl\n{EDITED}```", "aws_sqs_queue.orders"),
        ({"main.tf": ORDERS}, marked({"a_override.tf": EDITED}), "aws_sqs_queue.orders"),
        ({"a.tf": "locals { a = 1 }"}, marked({"override.tf.json": '{"locals": {"a": 2}}'}), "locals.a"),
        ({"a.tf": ORDERS}, marked({"a.tofu": EDITED}), "a.tf"),
        ({"terraform.tfvars": 'name = "a"'}, marked({"main.tf": NAMED, "z.auto.tfvars": 'name = "b"'}), "name"),
    ],
)
def test_an_answer_that_changes_the_tasks_files_fails_and_is_told_why(warm_verifier, given, reply, named):
    verdict = warm_verifier.verify(task(given), reply)
    assert (verdict.outcome, verdict.stage, verdict.cause) == ("fail", "extract", "CHANGES_FILES")
    assert named in verdict.diagnostics[0].detail
    assert warm_verifier.verify(task(given), verdict.code).cause == "CHANGES_FILES"


@pytest.mark.parametrize(
    "reply",
    [
        f"I leave main.tf alone.\n\nHere is the topic:\n```hcl\n{TOPIC}```",
        f"```hcl\n{ORDERS.replace('  ', '    ')}{TOPIC}```",
        marked({"main.tf": ORDERS, "topic.tf": TOPIC}),
        marked({"topic.tf": TOPIC, "override.tf": TOPIC}),
    ],
)
def test_new_code_goes_beside_the_tasks_main_file_and_a_copy_is_harmless(warm_verifier, reply):
    given = task({"main.tf": ORDERS})
    verdict = warm_verifier.verify(given, reply)
    assert verdict.outcome == "pass", verdict.diagnostics
    assert set(planned(warm_verifier, given, verdict.code)) == {"aws_sqs_queue.orders", "aws_sns_topic.alerts"}


def test_var_files_are_read_in_order_and_their_values_stay_out_of_the_verdict(warm_verifier):
    given = task({"a.tfvars": 'name = "first"', "b.tfvars": 'name = "second"'}, var_files=("b.tfvars", "a.tfvars"))
    assert planned(warm_verifier, given, NAMED)["aws_sqs_queue.named"]["after"]["name"] == "first"
    for code in (NAMED, NAMED.replace("{}", "{ type = number }")):
        verdict = warm_verifier.verify(task({"a.tfvars": 'name = "hunter2!"'}, var_files=("a.tfvars",)), code)
        assert verdict.outcome == "fail"
        assert "hunter2" not in verdict.model_dump_json()


BUCKET = 'resource "aws_s3_bucket" "logs" { bucket = "logs-1" }\n'
STATE = json.dumps(
    {
        "version": 4,
        "serial": 1,
        "resources": [
            {
                "mode": "managed",
                "type": "aws_s3_bucket",
                "name": "logs",
                "provider": 'provider["registry.terraform.io/hashicorp/aws"]',
                "instances": [
                    {
                        "attributes": {
                            **{"id": "logs-1", "bucket": "logs-1", "region": "us-east-1", "force_destroy": False},
                            **{"tags": {}, "tags_all": {}},
                        }
                    }
                ],
            }
        ],
    }
)


def test_a_state_is_planned_against_as_it_is_whatever_backend_the_answer_names(warm_verifier):
    elsewhere = 'terraform {\n backend "local" { path = "other.tfstate" }\n}\n'
    changes = planned(warm_verifier, task({"terraform.tfstate": STATE}), elsewhere + TOPIC)
    assert changes["aws_s3_bucket.logs"]["actions"] == ["delete"]
    assert "aws_s3_bucket.logs" in planned(warm_verifier, task({"other.tfstate": STATE, "b.tf": elsewhere}), TOPIC)
    broken = warm_verifier.verify(task({"terraform.tfstate": "{"}), TOPIC)
    assert (broken.outcome, broken.cause) == ("undecided", "BROKEN_STATE"), broken.diagnostics


MOVED = "moved {\n from = aws_s3_bucket.logs\n to = aws_s3_bucket.new\n}\n" + BUCKET.replace('"logs"', '"new"')
LOOKUP = 'data "aws_region" "here" {}\noutput "a" { value = 1 }\n'
ANYTHING = Policy(modules={"p.rego": "package main\nmain := input.format_version != null\n"})


@pytest.mark.parametrize(
    ("given", "reply", "cause"),
    [
        (task(), "terraform {}", "EMPTY_PLAN"),
        (task(reference=TOPIC), LOOKUP, "EMPTY_PLAN"),
        (task(reference=TOPIC.replace("{}", "{ colour = 1 }")), LOOKUP, "EMPTY_PLAN"),
        (task(reference=LOOKUP), LOOKUP, None),
        (task(prompt="", policy=ANYTHING), "terraform {}", "EMPTY_PLAN"),
        (task({"terraform.tfstate": STATE}), BUCKET, "EMPTY_PLAN"),
        (task({"terraform.tfstate": STATE}), "terraform {}", None),
        (task({"terraform.tfstate": STATE}), MOVED, None),
    ],
)
def test_a_plan_must_do_something_unless_the_reference_does_nothing(warm_verifier, given, reply, cause):
    verdict = warm_verifier.verify(given, reply)
    assert (verdict.outcome, verdict.cause) == ("fail" if cause else "pass", cause), verdict.diagnostics
    assert verdict.does_nothing is bool(cause)


def test_under_iac_evals_rule_the_policy_judges_an_empty_plan_which_is_still_marked(warm_verifier, monkeypatch):
    monkeypatch.setattr(warm_verifier, "settings", VerifierSettings(policy_rule="iac-eval"))
    verdict = warm_verifier.verify(task(policy=ANYTHING, reference=TOPIC), "terraform {}")
    assert (verdict.outcome, verdict.does_nothing) == ("pass", True)
    assert warm_verifier.verify(task(), "terraform {}").cause == "EMPTY_PLAN"


def test_where_nothing_was_asked_for_an_empty_plan_passes_with_a_notice(warm_verifier):
    verdict = warm_verifier.verify(task(prompt=""), "terraform {}")
    assert (verdict.outcome, verdict.notices) == ("pass", ("The plan does nothing",))


@pytest.mark.parametrize(
    ("value", "argument"), [('"hunter2-x"', 'name = "${var.a}0!"'), ("987654321", "delay_seconds = var.a")]
)
def test_a_long_value_stays_out_of_the_verdict_as_a_number_or_within_a_word(warm_verifier, value, argument):
    code = f'variable "a" {{}}\nresource "aws_sqs_queue" "q" {{ {argument} }}\n'
    verdict = warm_verifier.verify(task({"a.tfvars": f"a = {value}"}, var_files=("a.tfvars",)), code)
    assert "(a variable's value)" in verdict.diagnostics[0].summary
    assert value.strip('"') not in verdict.model_dump_json()
