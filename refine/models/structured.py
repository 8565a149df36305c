"""Structured output: whether a reply fits its JSON Schema, and whether a misfit is the server's doing.

It also rewrites a schema for a server that takes only part of the standard, as Anthropic's does.
"""

import json
import re
from typing import Any

import dspy
from dspy.lm15 import Request, Response

from refine.models.reading import text_of

Schema = dict[str, Any]

# Some servers that enforce a schema skip its bounds and patterns. None skips these.
_STRUCTURE = {"type", "required", "additionalProperties", "enum"}
_ABOUT_FORMAT = re.compile(r"response[_ ]?format|schema|structured|grammar|guided", re.IGNORECASE)
_ABOUT_CONTENT = re.compile(r"content[_ ](filter|policy|management)|usage polic|flagged", re.IGNORECASE)


def schema_of(request: Request) -> Schema | None:
    schema: Any = (request.config.response_format or {}).get("schema")
    return schema


def misfit(reply: str, schema: Schema) -> str | None:
    """Say how the reply breaks the schema, or return None if it fits."""
    try:
        return next((error.message for error in _violations(reply, schema)), None)
    except (ValueError, RecursionError) as error:
        return f"it is not JSON: {error}"


def ignoring(response: Response, schema: Schema) -> str | None:
    """Return proof that the server did not apply the schema, if any. A cut or withheld reply proves nothing."""
    for change in response.adaptations:
        if change.field == "config.response_format" and change.action == "dropped":
            return "the provider's API does not apply a JSON Schema"
    reply = text_of(response).strip()
    if response.finish_reason != "stop" or not reply:
        return None
    try:
        errors = _violations(reply, schema)
    except json.JSONDecodeError as error:
        broke_off = reply.startswith("{") and (error.pos >= len(reply) or error.msg.startswith("Unterminated"))
        return None if broke_off else f"its reply is not JSON: {reply[:60]!r}"
    except (ValueError, RecursionError):
        return None
    return next((f"its reply breaks the schema: {each.message[:120]}" for each in errors if _is_plain(each)), None)


def is_refusal(error: dspy.LMError, *, accepted_before: bool) -> bool:
    """Tell whether a request failed because it asked for structured output. Not every server names its reason."""
    if error.status not in (None, 400, 422, 500, 501) or _ABOUT_CONTENT.search(error.message):
        return False
    return bool(_ABOUT_FORMAT.search(error.message)) or (not accepted_before and error.status in (400, 422, 501))


def _violations(reply: str, schema: Schema) -> list[Any]:
    from jsonschema import Draft202012Validator

    value = json.loads(reply, strict=False, parse_constant=_no_constant)
    return list(Draft202012Validator(schema).iter_errors(value))


def _is_plain(error: Any) -> bool:
    if error.validator == "anyOf":
        branches = {each.relative_schema_path[0] for each in error.context if _is_plain(each)}
        return len(branches) == len(error.validator_value)
    return error.validator in _STRUCTURE


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is no JSON value")


_BOUNDS = ("maxItems", "minItems", "maxLength", "minLength", "maximum", "minimum", "multipleOf")
MAX_UNIONS = 16
LISTS_FOR_NULLS = (
    "In your JSON reply, write [] in place of null. Put a value that could have been null in a list of exactly one "
    "item, unless it is a list already."
)


def without_bounds(schema: Schema) -> Schema:
    """Return the schema without its bounds. A `minItems` of 0 or 1 stays, since Anthropic takes those."""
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
    """Turn each union with null into a list that may be empty. `with_nulls` turns a reply back."""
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
    """Return the value in the form of the original `schema`. The server allows a second item, which is ignored."""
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
