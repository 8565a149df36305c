"""The AWS service that a resource type belongs to. The provider's schema does not say, but most names begin with it."""

_BEGINNINGS = {
    "ec2": "instance ami key_pair launch_template placement_group spot eip ebs volume_attachment",
    "vpc": (
        "subnet route internet_gateway egress_only_internet_gateway nat_gateway security_group network default "
        "main_route_table flow_log customer_gateway vpn"
    ),
    "rds": "db",
    "elb": "lb alb load_balancer",
    "autoscaling": "launch_configuration",
    "apigateway": "api_gateway apigatewayv2",
    "elasticbeanstalk": "elastic_beanstalk",
    "eventbridge": "cloudwatch_event",
    "firehose": "kinesis_firehose",
    "kinesisvideo": "kinesis_video",
    "servicediscovery": "service_discovery",
    "directoryservice": "directory_service",
    "sts": "caller_identity",
    "meta": "region regions partition availability_zone availability_zones",
}


def service_of(resource: str) -> str:
    """Return a resource type's AWS service. A type of another provider counts under that provider."""
    provider, _, rest = resource.removeprefix("data.").partition("_")
    if provider != "aws":
        return provider
    for service, beginnings in _BEGINNINGS.items():
        if any(f"{rest}_".startswith(f"{beginning}_") for beginning in beginnings.split()):
            return service
    return rest.partition("_")[0]
