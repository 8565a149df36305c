"""Rewrites a JSON Schema for a server that takes only part of the standard, as Anthropic's does."""

from typing import Any

from refine.models.structured import Schema

_BOUNDS = ("maxItems", "minItems", "maxLength", "minLength", "maximum", "minimum", "multipleOf")
MAX_UNIONS = 16
LISTS_FOR_NULLS = (
    "In your JSON reply, write [] in place of null. Put a value that could have been null in a list of exactly one "
    "item, unless it is a list already."
)


def without_bounds(schema: Schema) -> Schema:
    """A `minItems` of 0 or 1 stays, since Anthropic takes those."""
    if not isinstance(schema, dict):  # The standard lets `true` and `false` stand for a schema.
        return schema
    kept = {key: value for key, value in schema.items() if key not in _BOUNDS or (key == "minItems" and value <= 1)}
    for key, value in kept.items():
        if key in ("properties", "$defs"):
            kept[key] = {name: without_bounds(each) for name, each in value.items()}
        elif key in ("anyOf", "allOf"):
            kept[key] = [without_bounds(each) for each in value]
        elif key == "items":
            kept[key] = without_bounds(value)
    return kept


def unions(schema: Schema) -> int:
    if not isinstance(schema, dict):
        return 0
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *filter(None, [schema.get("items")])]
    return ("anyOf" in schema or isinstance(schema.get("type"), list)) + sum(map(unions, inner))


def without_nulls(schema: Schema) -> Schema:
    """Each union with null becomes a list that may be empty. `with_nulls` turns a reply back."""
    if not isinstance(schema, dict):
        return schema
    if present := _unless_null(schema):
        inner = without_nulls(present)
        if present.get("type") == "array":
            return {key: value for key, value in inner.items() if key != "minItems"}
        return {"type": "array", "items": inner}
    if "properties" in schema:
        return {**schema, "properties": {name: without_nulls(each) for name, each in schema["properties"].items()}}
    return {**schema, "items": without_nulls(schema["items"])} if "items" in schema else schema


def with_nulls(value: Any, schema: Schema) -> Any:
    """The value in the form of the original `schema`. No server-side bound stops a second item, so the first counts."""
    if not isinstance(schema, dict):
        return value
    if (present := _unless_null(schema)) and isinstance(value, list):
        return with_nulls(value if present.get("type") == "array" else value[0], present) if value else None
    if isinstance(value, dict):
        return {name: with_nulls(each, schema.get("properties", {}).get(name, {})) for name, each in value.items()}
    return [with_nulls(each, schema.get("items", {})) for each in value] if isinstance(value, list) else value


def _unless_null(schema: Schema) -> Schema | None:
    match schema:
        case {"anyOf": [dict(present), {"type": "null"}]}:
            return present
        case {"type": [kind, "null"]}:
            return {**schema, "type": kind}
    return None
