"""Reads a tool call from a model's text. We ask for `name(key="value")`, and take what models are trained on too."""

import ast
import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from pydantic import JsonValue

from refine.core.tools import Arguments

FINISH = "finish"

# A call opens a line, perhaps in a list, in backticks or after a label such as `Action:`.
_LEAD = r"^[ \t>*`\d.-]{0,12}(?:[A-Za-z][\w ]{0,15}:[ \t*`]{0,6})?"
_CALL = re.compile(rf"{_LEAD}(?P<name>[A-Za-z_][\w.-]{{0,127}})(?:(?P<open>[(\[])|[ \t*`.]{{0,6}}$)", re.MULTILINE)
_INPUT = re.compile(r"[ *`]*\n+Action Input: *(.*)")
_WORDS: dict[str, JsonValue] = {"true": True, "false": False, "null": None}
# Each try parses the text again, so a reply that is all brackets must not be tried to its end.
_TRIES = 200
_UNREADABLE = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Call:
    name: str
    text: str
    """As the model wrote it, from its name on."""
    values: tuple[JsonValue, ...] = ()
    named: Arguments = field(default_factory=dict)


def read_call(text: str, names: Collection[str]) -> Call | None:
    """The first call that opens a line, else the first within one; to one of `names` if there is any.

    Nothing in the text is evaluated.
    """
    starts = [(False, match.start("name"), match["name"]) for match in _CALL.finditer(text)]
    within = re.finditer(rf"(?<![\w.-])({'|'.join(map(re.escape, names))})\(", text)
    starts += [(True, match.start(), match[1]) for match in within]
    found = [(False, text.find(call.text), call)] if (call := _as_json(text)) else []
    for inside, start, name in sorted(starts, key=lambda each: each[2].lower() not in map(str.lower, names))[:8]:
        if call := _read(name, text[start:]):
            found.append((inside, start, call))
    return min(found, key=lambda each: (each[2].name not in names, *each[:2]))[2] if found else None


def _read(name: str, text: str) -> Call | None:
    rest = text[len(name) :]
    if name.lower().rstrip(".") == FINISH:
        return Call(FINISH, f"{name}(" if rest.startswith("(") else name)
    if rest.startswith(("(", "[")):
        return _bracketed(name, text)
    given = _INPUT.match(rest)
    call = _bracketed(name, f"{name}({given[1]})") if given else None
    return replace(call, text=name + given[0]) if call and given else None


def _bracketed(name: str, text: str) -> Call | None:
    rest = text[len(name) + 1 :]
    ends = [match.start() for match in islice(re.finditer(r"\)" if text[len(name)] == "(" else r"\]", rest), _TRIES)]
    for end in ends:
        if not re.search(r"""["'={]""", rest[:end]) and rest[:end].strip() and "\n" not in rest[:end].strip():
            return Call(name, text[: len(name) + end + 2], (rest[:end].strip(),))  # Such as search(a queue).
        with suppress(*_UNREADABLE):
            # A model may copy the colons of the tool's description.
            node = ast.parse(f"f({re.sub(r'^ *([A-Za-z_]+): ', _keyword, rest[:end])})", mode="eval").body
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                values = [_value(each) for each in node.args]
                named = {each.arg or "": _value(each.value) for each in node.keywords}
                if len(values) == 1 and isinstance(values[0], dict) and not named:
                    values, named = [], values[0]
                return Call(name, text[: len(name) + end + 2], tuple(_as_data(values)), _as_data(named))
    return None


def _keyword(match: re.Match[str]) -> str:
    return f"{match[1]}="


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Name() | ast.Attribute():
            return _WORDS.get(word := ast.unparse(node), word)
        case ast.List():
            return [_value(each) for each in node.elts]
        case ast.Dict():
            return {_value(key): _value(each) for key, each in zip(node.keys, node.values, strict=True) if key}
    return ast.literal_eval(node)


def _as_json(text: str) -> Call | None:
    for brace in islice(re.finditer(r'\{\s*"(?:name|tool|action)"', text), 8):
        with suppress(*_UNREADABLE):
            found, end = json.JSONDecoder(strict=False).raw_decode(text, brace.start())
            name = _as_data(next(iter(found.values())))
            given = next((found[key] for key in ("arguments", "args", "parameters") if key in found), None)
            named = json.loads(given) if isinstance(given, str) else given
            if isinstance(name, str) and (isinstance(named, dict) or name == FINISH):
                return Call(name, text[brace.start() : end], named=_as_data(named or {}))
    return None


def _as_data(value: Any) -> Any:
    """Raises unless a record and a server can both hold it: no bytes, infinity, half a surrogate pair or deep nest."""
    encoded = json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    if re.search(rb'(?:[\[{](?:"[^"]*": )?){32}', encoded):
        raise ValueError("it nests too deeply")
    return json.loads(encoded)
