"""Edited copies of a plan. Each edit reaches every section, since policies read whichever they like."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from refine.domains.terraform.plan import Plan

Change = Callable[[str, str], str]
"""From an argument's name and its value as text, to the new value."""

_INDEX = re.compile(r'\[(?:"(?:[^"\\]|\\.)*"|\d+)\]')
_IN_JSON = re.compile(r'"(?P<text>(?:[^"\\]|\\.)*)"(?P<key>\s*:)?|-?\d+(?:\.\d+)?')
_VALUE_KEYS = {"after", "constant_value"}
_NAME_KEYS = {"address", "references", "depends_on", "resource", "provider_config_key", "module_address"}


def block_of(address: str) -> str:
    """Returns the block of an instance: `module.a[0].aws_vpc.main["x"]` gives `module.a.aws_vpc.main`."""
    return _INDEX.sub("", address)


def without(plan: Plan, blocks: set[str]) -> Plan:
    """Returns the plan with these resource blocks gone, and every reference to them."""

    def is_gone(item: Any, key: str, module: str) -> bool:
        address = item.get("address", item.get("resource")) if isinstance(item, dict) else item
        if not isinstance(address, str) or not (isinstance(item, dict) or key in _NAME_KEYS):
            return False
        return any(f"{module}{block_of(address)}.".startswith(f"{block}.") for block in blocks)

    def prune(node: Any, key: str, module: str) -> Any:
        if isinstance(node, list):
            return [prune(item, key, module) for item in node if not is_gone(item, key, module)]
        if not isinstance(node, dict):
            return node
        if key == "module_calls":  # Addresses in `configuration` are relative to their module.
            return {
                name: {k: prune(v, k, f"{module}module.{name}." if k == "module" else module) for k, v in call.items()}
                for name, call in node.items()
            }
        kept = {k: v if _holds_values(node, k) else prune(v, k, module) for k, v in node.items()}
        # Terraform leaves out an empty list of resources, and a policy can tell.
        return {k: v for k, v in kept.items() if v != [] or node[k] == []}

    pruned: Plan = prune(plan, "", "")
    return pruned


def with_values(plan: Plan, change: Change) -> Plan:
    """Returns the plan with each string and number passed through `change`, those inside JSON documents too."""

    def walk(node: Any, argument: str, inside: bool) -> Any:
        if isinstance(node, list):
            return [walk(item, argument, inside) for item in node]
        if isinstance(node, dict):
            return {
                key: walk(value, argument if key == "constant_value" else key, inside or _holds_values(node, key))
                for key, value in node.items()
            }
        if not inside or node is None or isinstance(node, bool):
            return node
        if not isinstance(node, str):
            return json.loads(change(argument, json.dumps(node)))
        changed = change(argument, node)
        return _in_json(node, argument, change) if changed == node and node.lstrip()[:1] in ("{", "[") else changed

    edited: Plan = walk(plan, "", False)
    return edited


def values_in(plan: Plan) -> dict[str, str]:
    """Returns each value that `with_values` would reach, with the first argument that holds it."""
    held: dict[str, str] = {}

    def note(argument: str, value: str) -> str:
        held.setdefault(value, argument)
        return value

    with_values(plan, note)
    return held


def with_labels(plan: Plan, new: Mapping[tuple[str, str], str]) -> Plan:
    """Returns the plan with blocks renamed. A key is a resource type, `var` or an aliased provider, and a label."""

    def renamed(text: str) -> str:
        for (kind, label), name in new.items():
            text = re.sub(rf"(?<![\w-]){re.escape(f'{kind}.{label}')}(?![\w-])", f"{kind}.{name}", text)
        return text

    def walk(node: Any, key: str) -> Any:
        if isinstance(node, list):
            return [walk(item, key) for item in node]
        if not isinstance(node, dict):
            return renamed(node) if isinstance(node, str) and key in _NAME_KEYS else node
        edited = {k: v if _holds_values(node, k) else walk(v, k) for k, v in node.items()}
        if isinstance(node.get("address"), str) and (name := new.get((node.get("type", ""), node.get("name", "")))):
            edited["name"] = name
        return edited

    edited: Plan = walk(plan, "")
    return edited


def _holds_values(node: dict[str, Any], key: str) -> bool:
    """Tells whether the key leads from Terraform's own structure into the program's data."""
    if key in ("value", "default"):  # Of a variable or an output. An argument of that name holds an expression.
        return not isinstance(node[key], dict | list)
    return key in _VALUE_KEYS or (key == "values" and isinstance(node.get("address"), str))


def _in_json(document: str, argument: str, change: Change) -> str:
    """Edits the text in place: a policy may depend on how the document is laid out."""

    def edit(token: re.Match[str]) -> str:
        nonlocal argument
        if token["key"]:
            argument = token["text"]
            return token[0]
        return change(argument, token[0]) if token["text"] is None else f'"{change(argument, token["text"])}"'

    return _IN_JSON.sub(edit, document)
