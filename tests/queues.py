"""A small suite whose answer key is marked, and an answer that stops at each stage."""

import json
from pathlib import Path

from tests.scripted import Request

TASKS = ("a", "b", "c", "d", "e")
POLICY = """package queue

import rego.v1

# MARK_POLICY_TEXT
deny contains "MARK_RULE_MESSAGE" if not delayed

delayed if {
	some resource in input.planned_values.root_module.resources
	resource.values.delay_seconds == 15
}
"""


def queue(arguments: str) -> str:
    return f'Here it is:\n```hcl\nresource "aws_sqs_queue" "orders" {{\n  {arguments}\n}}\n```'


GOOD = queue("delay_seconds = 15")
FAILS_OPA = queue("delay_seconds = 1")
FAILS_PLAN = queue("name = var.name").replace("```hcl\n", '```hcl\nvariable "name" {}\n')
FAILS_VALIDATE = queue('colour = "red"')
FAILS_EXTRACT = "I would rather not."
UNDECIDED = GOOD.replace("```hcl\n", '```hcl\nmodule "a" {\n  source = "some/vpc/aws"\n}\n')


def write_suite(folder: Path) -> Path:
    for task in TASKS:
        (folder / task).mkdir(parents=True)
        (folder / task / "prompt.md").write_text(f"Task {task}: a queue that delays messages by 15 seconds.")
        (folder / task / "policy.rego").write_text(POLICY)
        (folder / task / "reference.tf").write_text('resource "aws_sqs_queue" "MARK_REFERENCE" { delay_seconds = 15 }')
    return folder


def task_of(request: Request) -> str:
    return request.question.removeprefix("Task ")[0]


def is_repair(request: Request) -> bool:
    return "## Notes" in request.question


def records(folder: Path) -> list[dict]:
    return [json.loads(line) for line in (folder / "records.jsonl").read_bytes().splitlines()]
