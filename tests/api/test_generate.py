import json

import pytest

import refine
from tests import queues
from tests.command_line import refine_command
from tests.queues import is_repair
from tests.scripted import Fault

UNTIDY = queues.queue('delay_seconds=15\n      name   = "orders"')
TIDY = 'resource "aws_sqs_queue" "orders" {\n  delay_seconds = 15\n  name          = "orders"\n}\n'
SEVERAL = (
    'main.tf\n```hcl\nresource "aws_sqs_queue" "orders" {\nname=trimspace(file("name.txt"))\n}\n```\n'
    'outputs.tf\n```hcl\noutput "arn" {\nvalue=aws_sqs_queue.orders.arn\n}\n```\nname.txt\n```\norders\n```'
)


@pytest.fixture
def generate(whole_verifier, model, capsys):
    return lambda *arguments: refine_command(capsys, "generate", "A slow queue", *model.options, *arguments)


def test_rounds_are_shown_and_the_program_is_formatted(generate, model, tmp_path):
    model.script = lambda request: UNTIDY if is_repair(request) else queues.queue('colour = "\x1b[2Jred"')
    status, output, errors = generate()
    assert (status, output) == (0, TIDY)
    assert "Round 1: fail at validate" in errors and "Round 2: pass" in errors and "\x1b" not in errors
    assert generate("-o", tmp_path / "new/queue.tf")[:2] == (0, "")
    assert (tmp_path / "new/queue.tf").read_text() == TIDY


@pytest.mark.parametrize("out", ["mine/main.tf", "mine", "mine/main.tf/below.tf", "dangling.tf"])
def test_what_is_in_the_way_is_refused_before_any_call(generate, model, tmp_path, out):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/main.tf").write_text("mine")
    (tmp_path / "dangling.tf").symlink_to("nowhere")
    status, _, errors = generate("-o", tmp_path / out)
    assert (status, model.requests, errors.count("\n")) == (2, [], 1)
    assert (tmp_path / "mine/main.tf").read_text() == "mine"


@pytest.mark.parametrize(
    ("reply", "status"), [(queues.FAILS_OPA, 1), (queues.UNDECIDED, 3), (Fault(500), 3), (UNTIDY, 0)], ids=range(4)
)
def test_only_a_program_that_passes_replaces_a_file(generate, model, tmp_path, reply, status):
    (tmp_path / "main.tf").write_text("mine")
    model.script = lambda request: reply
    options = ["--strategy", "direct", "--policy", tmp_path / "queues/a/policy.rego"]
    assert generate(*options, "-o", tmp_path / "main.tf", "--force")[:2] == (status, "")
    assert (tmp_path / "main.tf").read_text() == ("mine" if status else TIDY)
    assert generate(*options)[:2] == (status, "" if status else TIDY)


def test_several_files_go_to_a_folder_or_beside_one_file(generate, model, tmp_path):
    model.script = lambda request: SEVERAL
    result = refine.generate("A queue", out=tmp_path / "apart", **model.settings)
    assert [path.name for path in result.written] == ["main.tf", "outputs.tf", "name.txt"]
    assert "  value = aws_sqs_queue.orders.arn\n" in (tmp_path / "apart/outputs.tf").read_text()
    joined = json.loads(generate("-o", tmp_path / "joined/queue.tf", "--json")[1])
    assert list(joined["files"]) == ["queue.tf", "name.txt"]
    assert 'output "arn"' in joined["files"]["queue.tf"]
    assert [refine.verify(tmp_path / folder).outcome for folder in ("apart", "joined")] == ["pass", "pass"]


def test_a_file_that_only_the_model_named_is_never_replaced_and_the_program_is_not_lost(generate, model, tmp_path):
    model.script = lambda request: SEVERAL
    (tmp_path / "name.txt").write_text("mine")
    status, output, errors = generate("-o", tmp_path / "queue.tf", "--force")
    assert (status, (tmp_path / "name.txt").read_text(), (tmp_path / "queue.tf").exists()) == (2, "mine", False)
    assert 'output "arn"' in output and "name.txt exists" in errors


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [(" ", {"model": "a/b"}, "empty"), ("x", {}, "name a model"), ("x", {"stratgy": "rag"}, "did you mean 'strategy'")],
)
def test_a_mistake_is_named(text, settings, message):
    with pytest.raises(refine.InputError, match=message):
        refine.generate(text, **settings)


@pytest.mark.parametrize("rule", ["strict", "iac-eval"])
def test_a_program_that_builds_nothing_is_never_handed_over(model, tmp_path, rule):
    model.script = lambda request: "```hcl\nterraform {}\n```"
    (tmp_path / "lax.rego").write_text('package lax\ndeny contains "no users" if input.resource_changes[_].type == "x"')
    verifier = refine.VerifierSettings(policy_rule=rule, jobs=1)
    result = refine.generate("A queue", policy=tmp_path / "lax.rego", verifier=verifier, **model.settings)
    assert (result.outcome, result.cause, result.files) == ("fail", "EMPTY_PLAN", {})
