"""Filled-in fields as a Terraform program. Every argument's and block's name comes from the fields, never the reply."""

import json
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import Any

from refine.programs.schema.expressions import assignments, expression, indented, string
from refine.programs.schema.fields import Fields
from refine.programs.schema.outline import Resource


def resource_block(resource: Resource, fields: Fields, reply: str, addresses: Collection[str]) -> str:
    """Of a reply that fits the fields' JSON Schema."""
    name = resource.type.removeprefix("data.")
    head = f'{"resource" if name == resource.type else "data"} "{name}" "{resource.name}"'
    return _block(head, fields, json.loads(reply, strict=False, parse_float=Decimal), addresses)


def program(blocks: Sequence[str], region: str | None) -> str:
    provider = [f'provider "aws" {{\n  region = {string(region)}\n}}'] if region else []
    return "\n\n".join([*provider, *blocks])


def _block(head: str, fields: Fields, values: Mapping[str, Any], addresses: Collection[str]) -> str:
    arguments, blocks = [], []
    for field in fields:
        value = values.get(field.name)
        # A model that must write every property often says "none" with an empty list.
        if value is None or (value == [] and not field.required):
            continue
        if not field.is_block:
            arguments.append((field.name, expression(value, field.type, addresses)))
        elif not field.children:
            blocks += [f"{field.name} {{}}"] if value else []
        else:
            blocks += [
                _block(field.name, field.children, each, addresses) for each in (value if field.repeats else [value])
            ]
    body = "\n\n".join(filter(None, ["\n".join(assignments(arguments)), *blocks]))
    return f"{head} {{\n{indented(body)}\n}}" if body else f"{head} {{}}"
