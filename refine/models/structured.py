"""Structured output: whether a reply fits its JSON Schema, and whether a misfit is the server's doing."""

import json
import re
from typing import Any

import dspy
from dspy.clients.call_result import response_text
from dspy.lm15 import Request, Response

Schema = dict[str, Any]

# Some servers that enforce a schema skip its bounds and patterns. None skips these.
_STRUCTURE = {"type", "required", "additionalProperties", "enum"}
_ABOUT_FORMAT = re.compile(r"response[_ ]?format|schema|structured|grammar|guided", re.IGNORECASE)
_ABOUT_CONTENT = re.compile(r"content[_ ](filter|policy|management)|usage polic|flagged", re.IGNORECASE)


def schema_of(request: Request) -> Schema | None:
    schema: Any = (request.config.response_format or {}).get("schema")
    return schema


def misfit(reply: str, schema: Schema) -> str | None:
    """How the reply breaks the schema, or None if it fits."""
    try:
        return next((error.message for error in _violations(reply, schema)), None)
    except (ValueError, RecursionError) as error:
        return f"it is not JSON: {error}"


def ignoring(response: Response, schema: Schema) -> str | None:
    """The proof that the server did not apply the schema, if there is one. A cut or withheld reply proves nothing."""
    for change in response.adaptations:
        if change.field == "config.response_format" and change.action == "dropped":
            return "the provider's API does not apply a JSON Schema"
    reply = (response_text(response) or "").strip()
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
    """Whether a failed request for structured output failed for asking that. Not every server names its reason."""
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
