"""What an Ansible task adds to a request: the hosts' starting state, and the assertions on their end state."""

from typing import Annotated

from pydantic import AfterValidator, JsonValue

from refine.core.task import Task
from refine.core.values import Value
from refine.domains.ansible.inventory import check_name, hosts_of


def _pattern(pattern: str) -> str:
    hosts_of(pattern)
    return pattern


Pattern = Annotated[str, AfterValidator(_pattern)]
"""Groups or hosts, with commas between them."""


class Assertion(Value):
    name: str
    hosts: Pattern = "all"
    run: str
    """A script for `sh -e`, run as root on each of the hosts. It holds if its status is 0 on all."""


class Scenario(Value):
    setup: dict[Pattern, str] = {}
    """Scripts for `sh -e`, run in this order."""
    vars: dict[Annotated[str, AfterValidator(check_name)], dict[str, JsonValue]] = {}
    """Inventory variables, by group or host."""
    assertions: tuple[Assertion, ...] = ()

    @classmethod
    def of(cls, task: Task) -> "Scenario":
        return cls.model_validate(task.details)
