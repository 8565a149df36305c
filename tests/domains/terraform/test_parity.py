"""Warm beside stock on the corner cases. Stock is slow, so the parity benchmark alone runs all of them on it."""

import json

import psutil
import pytest

from experiments.benchmarks.parity import comparable, corner_cases, differences

CASES = {case.name[3:]: case for case in corner_cases()}
BOTH = [
    "aliases",
    "nothing-left-over",
    "local-module-and-json",
    "misspelt-types",
    "only-validate-sees-it",
    "set-aside",
    "duplicate",
    "syntax",
]


def build(verifier, name, engine="warm"):
    return verifier.build(CASES[name].task, CASES[name].code, engine)


@pytest.mark.parametrize("name", BOTH)
def test_warm_says_what_stock_says(warm_verifier, name):
    warm, stock = build(warm_verifier, name), build(warm_verifier, name, "stock")
    assert (warm.engine, stock.engine) == ("warm", "stock")
    assert not list(differences(comparable(warm), comparable(stock)))


def test_each_alias_keeps_its_region_and_tags(warm_verifier):
    changes = json.loads(build(warm_verifier, "aliases").plan)["resource_changes"]
    planned = {change["address"]: change["change"]["after"] for change in changes}
    assert {address: (after["availability_zone"], after.get("tags_all")) for address, after in planned.items()} == {
        "aws_ebs_volume.ireland": ("eu-west-1a", {"Site": "ireland"}),
        "aws_ebs_volume.tokyo[0]": ("ap-northeast-1a", {"Site": "tokyo"}),
        "aws_ebs_volume.tokyo[1]": ("ap-northeast-1c", {"Site": "tokyo"}),
        'aws_ebs_volume.oregon["data"]': ("us-west-2a", {"Name": "data"}),
        'aws_ebs_volume.oregon["logs"]': ("us-west-2a", {"Name": "logs"}),
    }


def test_the_providers_that_aliases_needed_are_stopped_once_idle(warm_verifier):
    def providers():
        return sum(child.name() == "terraform-provider-aws" for child in psutil.Process().children(recursive=True))

    before = build(warm_verifier, "aliases")
    most = providers()
    for _ in range(60):
        build(warm_verifier, "no-instance-and-invalid")
    assert providers() <= most - 2
    assert not list(differences(comparable(before), comparable(build(warm_verifier, "aliases"))))


def test_no_file_is_left_for_the_next_program(warm_verifier):
    assert build(warm_verifier, "archive").stage is None
    assert '"name":"clean"' in build(warm_verifier, "no-file-left-over").plan


def test_a_plan_tried_first_still_fails_at_validate(warm_verifier):
    for _ in range(9):
        build(warm_verifier, "no-file-left-over")
    assert build(warm_verifier, "no-instance-and-invalid").stage == "validate"
    assert build(warm_verifier, "only-validate-sees-it").stage == "validate"


def test_warm_hands_over_what_it_cannot_be_sure_of(warm_verifier):
    built = warm_verifier.build(CASES["escaped-type"].task, {"main.tf": CASES["escaped-type"].code["main.tf"] + "}"})
    assert built.engine == "stock"


def test_the_comparison_sees_a_wrong_region(warm_verifier):
    built = build(warm_verifier, "aliases")
    wrong = built.model_copy(update={"plan": built.plan.replace("us-west-2a", "eu-west-1a")})
    assert list(differences(comparable(built), comparable(wrong)))
