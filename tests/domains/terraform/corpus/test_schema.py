import inspect

import pytest

from refine.core.corpus import open_corpus
from refine.core.task import Task


def test_the_required_comes_first_and_blocks_stand_apart(whole):
    text = whole.schema("aws_eks_cluster")
    order = ["Required arguments", "role_arn", "Required blocks", "vpc_config", "Optional arguments", "Read-only"]
    assert sorted(order, key=text.index) == order
    assert "\n  id:" not in text


def test_a_path_leads_into_a_block(whole):
    assert "subnet_ids: set(string)" in whole.schema("aws_eks_cluster.vpc_config[0]")
    assert "not a block" in whole.schema("aws_eks_cluster.tags")
    assert "Nearest: vpc_config" in whole.schema("aws_eks_cluster.vpc_configuration")


def test_a_data_source_has_its_own_schema(whole):
    assert "most_recent" in whole.schema("data.aws_ami")
    assert "most_recent" not in whole.schema("aws_ami")
    assert whole.schema("aws_iam_policy_document").startswith("data.aws_iam_policy_document")


@pytest.mark.parametrize(
    ("invented", "real"),
    [
        ("aws_s3_bucket_encryption", "aws_s3_bucket_server_side_encryption_configuration"),
        ("aws_sqs_qeue", "aws_sqs_queue"),
        ("aws_log_group", "aws_cloudwatch_log_group"),
        ("data.aws_s3_bucket_versioning", "aws_s3_bucket_versioning"),
    ],
)
def test_an_invented_type_gets_real_names(whole, invented, real):
    for text in (whole.schema(invented), whole.examples(invented)):
        assert real in text.partition("Nearest real names: ")[2].rstrip(".").split(", ")


def test_a_huge_schema_is_cut_aloud(whole):
    text = whole.schema("aws_instance", tokens=100)
    assert len(text) <= 300 and text.endswith("more lines left out]")


def test_skeletons_refer_to_their_companions_and_terraform_accepts_them(whole, warm_verifier):
    subnet = whole.examples("aws_subnet")
    assert "vpc_id = aws_vpc.example.id" in subnet
    assert "role = aws_iam_role.example.arn" in whole.examples("aws_lambda_function")
    assert "vpc_config {\n    subnet_ids = [aws_subnet.example.id]" in whole.examples("aws_eks_cluster")
    code = "\n".join(text.split("```")[1].removeprefix("hcl") for text in (subnet, whole.examples("aws_vpc")))
    assert warm_verifier.verify(Task(id="a", prompt=""), code).outcome == "pass"


def test_tools_answer_bad_arguments_with_a_hint(warm_verifier):
    search, schema, examples = tools = open_corpus("terraform", warm_verifier).tools
    assert all(inspect.getdoc(tool) for tool in tools)
    assert "Say what you need" in search(" ")
    assert "Name one" in schema("")
    assert "no type" in examples({"name": 3})
