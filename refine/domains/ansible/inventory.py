"""The four hosts, their groups and their own variables."""

from collections.abc import Mapping

from pydantic import JsonValue

from refine.core.errors import unknown

ADDRESSES = {"web1": "10.20.0.11", "web2": "10.20.0.12", "db1": "10.20.0.21", "lb1": "10.20.0.31"}
GROUPS = {
    "web": ("web1", "web2"),
    "db": ("db1",),
    "lb": ("lb1",),
    "production": ("web1", "db1", "lb1"),
    "staging": ("web2",),
}
_DATACENTERS = {"web1": "east", "web2": "west", "db1": "east", "lb1": "west"}


def check_name(name: str) -> str:
    if name not in (known := ("all", *GROUPS, *ADDRESSES)):
        raise ValueError(str(unknown("host or group", name, known)))
    return name


def hosts_of(pattern: str) -> list[str]:
    names = {check_name(name.strip()) for name in pattern.split(",")}
    return [host for host in ADDRESSES if names & {"all", host, *(group for group in GROUPS if host in GROUPS[group])}]


def inventory(variables: Mapping[str, Mapping[str, JsonValue]]) -> dict[str, object]:
    """Return the hosts in the shape of Ansible's YAML inventory, with a task's variables added."""
    hosts = {
        host: {"ansible_host": address, "datacenter": _DATACENTERS[host], **variables.get(host, {})}
        for host, address in ADDRESSES.items()
    }
    groups = {name: {"hosts": dict.fromkeys(GROUPS[name]), "vars": variables.get(name, {})} for name in GROUPS}
    return {"all": {"hosts": hosts, "vars": variables.get("all", {}), "children": groups}}
