"""Fields as a JSON Schema for the server, and as text for the model, which is not shown the schema.

The schemas keep to OpenAI's strict mode, which vLLM and llama.cpp accept too: every object is closed and lists all its
properties as required, so null stands for "not set" and a map is a list of pairs.
"""

from typing import Any

from refine.programs.schema.fields import Choices, Field, Fields

Schema = dict[str, Any]

# A tiny model does not stop by itself. llama.cpp refuses bounds from 2,000 on.
_TINY_STRING, _TINY_LIST = 200, 4


def response_format(schema: Schema) -> dict[str, Any]:
    """The `config` of a predictor's call."""
    return {
        "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}
    }


def closed(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def derive(fields: Fields, *, bounded: bool = False) -> Schema:
    """`bounded` limits the length of strings and lists."""
    return closed({field.name: _field(field, bounded) for field in fields})


def describe(fields: Fields, indent: str = "") -> str:
    lines = []
    for field in fields:
        kind = _in_words(field)
        remarks = ("" if field.required else " or null") + (" (deprecated)" if field.deprecated else "")
        lines.append(f"{indent}{field.name}: {kind}{remarks}")
        if field.children:
            lines.append(describe(field.children, indent + "  "))
    return "\n".join(lines)


def _field(field: Field, bounded: bool) -> Schema:
    if not field.is_block:
        schema = _value(field.type, bounded, field.choices)
    elif not field.children:
        # llama.cpp cannot compile an object with no properties, so the model says whether to write the block.
        schema = {"type": "boolean", **({"enum": [True]} if field.required else {})}
    else:
        schema = derive(field.children, bounded=bounded)
        if field.repeats:
            schema = {**_array(schema, bounded), "minItems": 1}
    return schema if field.required else _nullable(schema)


def _value(kind: Any, bounded: bool, choices: Choices = ()) -> Schema:
    match kind:
        case "bool":
            return {"type": "boolean"}
        case "number":
            return {"type": "number", **({"enum": list(choices)} if choices else {})}
        case ["list" | "set", element]:
            return _array(_value(element, bounded, choices), bounded)
        case ["map", element]:
            return _array(closed({"key": _value("string", bounded), "value": _value(element, bounded)}), bounded)
        case ["object", members]:
            return closed({name: _nullable(_value(member, bounded)) for name, member in members.items()})
    if choices:
        return {"type": "string", "enum": list(choices)}
    return {"type": "string", **({"maxLength": _TINY_STRING} if bounded else {})}


def _array(items: Schema, bounded: bool) -> Schema:
    return {"type": "array", "items": items, **({"minItems": 1, "maxItems": _TINY_LIST} if bounded else {})}


def _nullable(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def _in_words(field: Field) -> str:
    if not field.is_block:
        return _type_in_words(field.type)
    return "true" if not field.children else "list of objects" if field.repeats else "object"


def _type_in_words(kind: Any) -> str:
    match kind:
        case ["list" | "set", element]:
            return f"list of {_type_in_words(element)}"
        case ["map", element]:
            return f"list of {{key, value: {_type_in_words(element)}}}"
        case ["object", members]:
            return "{" + ", ".join(f"{name}: {_type_in_words(member)}" for name, member in members.items()) + "}"
    return {"bool": "boolean", "number": "number"}.get(str(kind), "string")
