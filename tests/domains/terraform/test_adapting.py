"""Pins, backends and account numbers never decide a verdict, and never hide a fault."""

import contextlib
import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refine.core.settings import VerifierSettings
from refine.core.task import Policy, Suite, Task
from refine.domains.terraform import pins
from refine.domains.terraform.entries import entries
from refine.domains.terraform.program import marked
from refine.domains.terraform.verifier import TerraformVerifier

TASK = Task(id="queue", prompt="A queue.")
QUEUE = 'resource "aws_sqs_queue" "jobs" {}\n'
INVALID = 'resource "aws_sqs_queue" "jobs" {\n  colour = 1\n}\n'


def requiring(constraint):
    return f'terraform {{\n required_providers {{\n aws = {{ version = "{constraint}" }}\n }}\n}}\n'


def test_only_unmet_pins_are_lifted_in_every_kind_of_file_that_the_program_uses(warm_verifier):
    files = {
        "main.tf": requiring(">= 4") + 'module "a" { source = "./a" }\nprovider "random" { version = "2.0" }\n',
        "a/main.tf": 'terraform {\n required_providers {\n x = { source = "HashiCorp/null", version = "1" }\n }\n}\n',
        "a/queue.tf": QUEUE,
        "a/core.tf.json": '{"terraform": [{"required_version": "\\u003c 1.0"}]}',
        "unused/main.tf": requiring("1.0"),
    }
    lock = b'provider "registry.terraform.io/hashicorp/aws" {\n version = "5.1.0"\n hashes = ["h1:a="]\n}\n'
    verdict = warm_verifier.verify(TASK.model_copy(update={"files": {".terraform.lock.hcl": lock}}), marked(files))
    assert (verdict.outcome, verdict.code) == ("pass", marked(files))
    assert verdict.lifted_pins == (
        "hashicorp/aws 5.1.0 (judged on 6.46.0)",
        "hashicorp/null 1 (judged on 3.3.0)",
        "hashicorp/random 2.0 (judged on 3.9.0)",
        "terraform < 1.0 (judged on 1.15.5)",
    )


def test_the_pins_of_registry_modules_and_further_providers_are_lifted(warm_verifier, tmp_path):
    sources = {
        "main.tf": 'terraform { required_version = "~> 0.12" }\nmodule "inner" { source = "./inner" }\n',
        "inner/main.tf": requiring("~> 3.0") + QUEUE,
        "examples/main.tf": requiring("1.0"),
    }
    for name, text in sources.items():
        (path := tmp_path / "modules/acme/queue/aws/1.0.0" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    random = warm_verifier.tools.providers["random"].path
    host = "registry.terraform.io"
    shutil.copytree(random.parent, tmp_path / "providers" / host / "acme/random/1.1.0" / random.parent.name)
    code = 'module "a" { source = "acme/queue/aws" }\nresource "random_pet" "a" {}\n'
    code += 'terraform {\n required_providers {\n random = { source = "acme/random", version = "2.0" }\n }\n}\n'
    folders = VerifierSettings(jobs=1, cache=False, modules=tmp_path / "modules", providers=tmp_path / "providers")
    with contextlib.closing(TerraformVerifier(Suite(name="", tasks=()), folders)) as verifier:
        verdict = verifier.verify(TASK, code)
    assert verdict.outcome == "pass", verdict.diagnostics
    assert [pin.split(" (")[0] for pin in verdict.lifted_pins] == [
        "acme/random 2.0",
        "hashicorp/aws ~> 3.0",
        "terraform ~> 0.12",
    ]


@pytest.mark.parametrize(("constraint", "is_told"), [("~> 5.0", True), ("< 6.0", True), ("~> 6.1.0", False)])
def test_a_failure_under_another_major_version_says_which_judged_it(warm_verifier, constraint, is_told):
    verdict = warm_verifier.verify(TASK, requiring(constraint) + INVALID)
    assert (verdict.cause, verdict.diagnostics[0].line, len(verdict.lifted_pins)) == ("SELF_DEFINED_PROPERTY", 7, 1)
    assert ("judged on hashicorp/aws 6.46.0" in verdict.diagnostics[-1].summary) is is_told


@pytest.mark.parametrize("constraint", ["latest", "5.x", "=> 5.0", "v5.0", ">= 4 < 5", "5.0.0.0", "^5.0", "5,"])
def test_a_malformed_constraint_is_the_answers_fault(warm_verifier, constraint):
    verdict = warm_verifier.verify(TASK, requiring(constraint) + QUEUE)
    assert (verdict.outcome, verdict.lifted_pins) == ("fail", ())


@pytest.mark.parametrize(
    ("constraint", "provider", "core"),
    [
        ("~> 6", True, True),
        ("~> 5", False, True),
        ("~> 6.46.0", True, True),
        ("~> 6.45.0", False, False),
        ("6.46", True, True),
        ("6", False, False),
        (">= 5, != 6.46.0", False, False),
        ("> 6.46.0-beta1", True, True),
    ],
)
def test_constraints_are_read_as_terraform_reads_them(constraint, provider, core):
    assert pins.allows(constraint, "6.46.0", "hashicorp/aws") is provider
    assert pins.allows(constraint, "6.46.0", pins.CORE) is core


def test_a_policy_sees_the_pin_and_the_accounts_as_written(warm_verifier):
    rules = """package main
    aws := input.configuration.provider_config.aws
    main if {
        aws.version_constraint == "~> 5.0"
        aws.expressions.allowed_account_ids.constant_value == ["111122223333"]
    }"""
    task = TASK.model_copy(update={"policy": Policy(modules={"p.rego": rules})})
    provider = 'provider "aws" {\n allowed_account_ids = [\n"111122223333",\n]\n}\n'
    verdict = warm_verifier.verify(task, requiring("~> 5.0") + provider + QUEUE)
    assert (verdict.outcome, len(verdict.notices)) == ("pass", 1)


@pytest.mark.parametrize(
    ("argument", "outcome"),
    [
        ("allowed_account_ids = var.ids", "pass"),
        ("allowed_account_ids = null", "pass"),
        ('forbidden_account_ids = ["123456789012"]', "pass"),
        ("allowed_account_ids = var.absent", "fail"),
        ('allowed_account_ids = "111122223333"', "fail"),
    ],
)
def test_a_list_of_accounts_admits_the_emulated_one_and_is_still_checked(warm_verifier, argument, outcome):
    code = f'provider "aws" {{\n{argument}\n}}\nvariable "ids" {{ default = ["111122223333"] }}\n{QUEUE}'
    verdict = warm_verifier.verify(TASK, code)
    assert verdict.outcome == outcome, verdict.diagnostics
    assert {said.source for said in verdict.diagnostics} <= {argument}


@pytest.mark.parametrize(
    "block", ['backend "s3" {\n bucket = "a"\n assume_role = { role_arn = "b" }\n}', 'cloud {\n organization = "a"\n}']
)
def test_a_backend_is_set_aside_and_hides_no_fault(warm_verifier, block):
    settings = f"terraform {{\n{block}\n}}\n"
    passed, failed = (warm_verifier.verify(TASK, settings + rest) for rest in (QUEUE, INVALID))
    assert (passed.outcome, failed.cause) == ("pass", "SELF_DEFINED_PROPERTY")
    assert failed.diagnostics[0].line == settings.count("\n") + 2
    assert passed.notices == failed.notices
    assert "was set aside" in passed.notices[0]


def test_json_is_adapted_too(warm_verifier):
    document = {
        "terraform": {"backend": {"s3": {"bucket": "a"}}, "required_providers": {"aws": {"version": "3.0"}}},
        "provider": {"aws": [{"allowed_account_ids": ["111122223333"]}]},
    }
    verdict = warm_verifier.verify(TASK, marked({"a.tf.json": json.dumps(document, indent=1), "main.tf": QUEUE}))
    assert (verdict.outcome, len(verdict.notices), len(verdict.lifted_pins)) == ("pass", 2, 1), verdict.diagnostics


@pytest.mark.parametrize(
    "blocks",
    [
        'backend "s4" {}',
        'backend "s3" {\n bucket = var.a\n}',
        'backend "s3" {}\nbackend "local" {}',
        "cloud {\na = 1\na = 2\n}",
    ],
)
def test_a_backend_that_terraform_would_reject_anywhere_fails(warm_verifier, blocks):
    assert warm_verifier.verify(TASK, f'terraform {{\n{blocks}\n}}\nvariable "a" {{}}\n{QUEUE}').outcome == "fail"


DOCUMENTS = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=150)
@given(DOCUMENTS, st.booleans())
def test_each_json_entry_knows_where_its_name_and_value_stand(document, escaped):
    content = json.dumps({"top": document}, ensure_ascii=escaped, indent=1).encode()
    found = entries("a.tf.json", content)
    assert json.loads(found[0].text) == document
    for entry in found:
        assert json.loads(content[slice(*entry.name)]) == entry.path[-1]
        assert json.loads(content[slice(*entry.value)]) == json.loads(entry.text)


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(["terraform", "a", "{", "}", "=", '"', "\n", " ", "[", "é", requiring("1")])))
def test_entries_of_broken_hcl_still_lie_where_they_say(scraps):
    content = "".join(scraps).encode()
    assert all(content[slice(*entry.value)].decode() == entry.text for entry in entries("a.tf", content))
