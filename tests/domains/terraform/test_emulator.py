"""What every AWS account can look up, asked for by the real provider."""

import json

import pytest

from refine.core.task import Task
from refine.domains.terraform.causes import EMULATOR_GAP_STATUS

TASK = Task(id="", prompt="")
CACHING_DISABLED = "4135ea2d-6df8-44a3-9df3-4b5a84be39ad"
EKS_IMAGE = "/aws/service/eks/optimized-ami/1.31/amazon-linux-2023/x86_64/standard/recommended/image_id"
UBUNTU_IMAGE = "/aws/service/canonical/ubuntu/server/noble/stable/current/arm64/hvm/ebs-gp3/ami-id"

DEFAULT_GATEWAY = """
data "aws_vpc" "default" { default = true }
data "aws_internet_gateway" "default" {
  filter {
    name   = "attachment.vpc-id"
    values = [data.aws_vpc.default.id]
  }
}
"""

# A data source, its arguments, and the start of what one of its attributes must be.
HELD = [
    ("cloudfront_cache_policy", {"name": "Managed-CachingOptimized"}, "id", "658327ea-"),
    ("cloudfront_cache_policy", {"name": "Managed-CachingOptimized"}, "default_ttl", "86400"),
    ("cloudfront_cache_policy", {"id": CACHING_DISABLED}, "name", "Managed-CachingDisabled"),
    ("cloudfront_origin_request_policy", {"name": "Managed-CORS-CustomOrigin"}, "headers_config[0].headers", "[{"),
    ("cloudfront_origin_request_policy", {"name": "Managed-AllViewerExceptHostHeader"}, "id", "b689b0a8-"),
    ("cloudfront_response_headers_policy", {"name": "Managed-SecurityHeadersPolicy"}, "id", "67f7725c-"),
    ("cloudfront_response_headers_policy", {"name": "Managed-CORS-With-Preflight"}, "cors_config", "[{"),
    ("ec2_managed_prefix_list", {"name": "com.amazonaws.global.cloudfront.origin-facing"}, "owner_id", "AWS"),
    ("ec2_managed_prefix_list", {"name": "com.amazonaws.us-east-1.ec2-instance-connect"}, "id", "pl-"),
    ("prefix_list", {"name": "com.amazonaws.us-east-1.s3"}, "id", "pl-"),
    ("kms_alias", {"name": "alias/aws/sqs"}, "target_key_arn", "arn:aws:kms:"),
    ("kms_key", {"key_id": "alias/aws/sns"}, "arn", "arn:aws:kms:"),
    ("ebs_default_kms_key", {}, "key_arn", "alias/aws/ebs"),
    ("rds_engine_version", {"engine": "postgres"}, "parameter_group_family", "postgres17"),
    ("rds_engine_version", {"engine": "postgres", "version": "16", "default_only": True}, "version_actual", "16."),
    ("rds_engine_version", {"engine": "mysql", "version": "8.0", "latest": True}, "version_actual", "8.0.42"),
    (
        "rds_orderable_db_instance",
        {"engine": "mysql", "engine_latest_version": True, "preferred_instance_classes": ["db.t4g.micro"]},
        "instance_class",
        "db.t4g.micro",
    ),
    ("rds_certificate", {"id": "rds-ca-rsa2048-g1"}, "valid_till", "2061"),
    ("eks_addon_version", {"addon_name": "kube-proxy", "kubernetes_version": "1.31"}, "version", "v1.31."),
    ("ssm_parameter", {"name": EKS_IMAGE}, "insecure_value", "ami-"),
    ("ssm_parameter", {"name": UBUNTU_IMAGE}, "insecure_value", "ami-"),
    ("msk_kafka_version", {"version": "3.6.0"}, "status", "ACTIVE"),
    ("bedrock_foundation_model", {"model_id": "amazon.titan-embed-text-v2:0"}, "model_arn", "arn:aws:bedrock:"),
]
NOT_HELD = [
    ("ec2_managed_prefix_list", {"name": "com.amazonaws.us-east-1.new-service"}, "managed prefix list"),
    ("prefix_list", {"prefix_list_id": "pl-63a5400a"}, "managed prefix list"),
    ("kms_key", {"key_id": "alias/aws/new-service"}, "AWS managed key"),
    ("rds_engine_version", {"engine": "postgres", "version": "15.4"}, "database engine version"),
    ("eks_addon_version", {"addon_name": "adot", "kubernetes_version": "1.31"}, "EKS add-on"),
    ("ssm_parameter", {"name": "/aws/service/bottlerocket/aws-ecs-2/x86_64/latest/image_id"}, "public parameter"),
    ("ssm_document", {"name": "AWS-RunShellScript"}, "documents of AWS"),
    ("mq_broker_engine_types", {}, "this call of mq"),
]
ABSENT = [
    ("cloudfront_cache_policy", {"name": "CachingOptimized"}),
    ("cloudfront_cache_policy", {"id": "658327ea-0000-0000-0000-000000000000"}),
    ("ec2_managed_prefix_list", {"name": "offices"}),
    ("kms_key", {"key_id": "alias/mine"}),
    ("ssm_parameter", {"name": "/mine"}),
]


def lookups(cases):
    return "".join(
        f'data "aws_{kind}" "n{number}" {{\n'
        + "".join(f"  {name} = {json.dumps(value)}\n" for name, value in arguments.items())
        + "}\n"
        for number, (kind, arguments, *_) in enumerate(cases)
    )


def errors(verifier, cases):
    built = verifier.build(TASK, {"main.tf": lookups(cases)})
    said = {each.context.split('"')[3]: f"{each.summary} {each.detail}" for each in built.diagnostics}
    return [said.get(f"n{number}", "") for number in range(len(cases))]


def test_what_aws_manages_is_found(warm_verifier):
    outputs = "".join(
        f'output "n{number}" {{ value = data.aws_{kind}.n{number}.{attribute} }}\n'
        for number, (kind, _, attribute, _) in enumerate(HELD)
    )
    built = warm_verifier.build(TASK, {"main.tf": lookups(HELD) + DEFAULT_GATEWAY + outputs})
    assert not built.diagnostics
    planned = json.loads(built.plan)["planned_values"]["outputs"]
    found = [str(planned[f"n{number}"]["value"])[: len(case[3])] for number, case in enumerate(HELD)]
    assert found == [case[3] for case in HELD]


def test_a_miss_in_a_catalogue_that_is_held_in_part_is_a_gap_that_names_it(warm_verifier):
    for (_, _, what), said in zip(NOT_HELD, errors(warm_verifier, NOT_HELD), strict=True):
        assert f"StatusCode: {EMULATOR_GAP_STATUS}" in said
        assert what in said


def test_what_no_empty_account_has_is_no_gap(warm_verifier):
    for said in errors(warm_verifier, ABSENT):
        assert said
        assert f"StatusCode: {EMULATOR_GAP_STATUS}" not in said


@pytest.mark.parametrize(("first", "outcome"), [("Done", "pass"), ("Start", "fail")])
def test_a_state_machine_plans_only_if_its_definition_is_valid(warm_verifier, first, outcome):
    verdict = warm_verifier.verify(
        TASK,
        'resource "aws_sfn_state_machine" "flow" {\n  role_arn = "arn:aws:iam::123456789012:role/flow"\n'
        f'  definition = jsonencode({{ StartAt = "{first}", States = {{ Done = {{ Type = "Succeed" }} }} }})\n}}\n',
    )
    assert verdict.outcome == outcome
    assert ("MISSING_TRANSITION_TARGET" in str(verdict.diagnostics)) == (outcome == "fail")


@pytest.mark.parametrize(
    ("kind", "arguments", "outcome"),
    [
        ("kms_alias", {"name": "alias/aws/new-service"}, "undecided"),
        ("kms_alias", {"name": "alias/mine"}, "fail"),
        ("msk_kafka_version", {"version": "2.6.0"}, "undecided"),
        ("elastic_beanstalk_solution_stack", {"name_regex": "Python 3.14"}, "undecided"),
        ("rds_engine_version", {"engine": "postgres", "preferred_versions": ["15.4"]}, "undecided"),
        ("rds_orderable_db_instance", {"engine": "mysql", "preferred_instance_classes": ["db.x2g.large"]}, "undecided"),
    ],
)
def test_a_miss_in_a_list_that_the_provider_searches_is_a_gap_too(warm_verifier, kind, arguments, outcome):
    assert warm_verifier.verify(Task(id="", prompt="Look."), lookups([(kind, arguments)])).outcome == outcome
