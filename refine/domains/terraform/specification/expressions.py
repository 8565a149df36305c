"""What an HCL expression refers to, and its value where the text alone decides it."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from tree_sitter import Node

from refine.core.hcl import text_of
from refine.domains.terraform.specification.graph import UNKNOWN, Reference

Lookup = Callable[[str, str], object]
"""The value of a name such as `var.size`, given its two words."""

_WRAPPERS = ("literal_value", "collection_value", "template_expr")
_ESCAPE = re.compile(r'\\(["\\nrt]|u[0-9a-fA-F]{4})')
# Locals that each repeat the one before would double without end.
_LARGEST = 20_000
_FUNCTIONS: dict[str, Callable[..., object]] = {
    "toset": lambda items: _Set(dict.fromkeys(map(as_text, items))),
    "tolist": list,
    "tomap": dict,
    "length": len,
    "merge": lambda *maps: {key: value for each in maps for key, value in each.items()},
    "concat": lambda *lists: [item for each in lists for item in each],
    "element": lambda items, at: items[int(at) % len(items)],
    "jsonencode": lambda value: json.dumps(value, sort_keys=True, separators=(",", ":")),
}


class _Set(list[str]):
    """Under `for_each`, each of its items is its own key."""


def references(node: Node) -> tuple[Reference, ...]:
    found, pending = [], [node]
    while pending:
        children = pending.pop().named_children
        pending += children
        found += [(text_of(each), *_trail(children[at + 1 :])) for at, each in enumerate(children) if _is_name(each)]
    return tuple(reference for reference in found if len(reference) > 1)


def evaluated(node: Node, lookup: Lookup = lambda kind, name: UNKNOWN) -> object:
    """Returns the value of an expression.

    UNKNOWN, also inside a list or an object, stands for what only Terraform could work out.
    """
    try:
        value = _value(node, lookup)
        return value if len(repr(value)) <= _LARGEST else UNKNOWN
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError):
        return UNKNOWN  # It works on an unknown value, or on one of the wrong type.


def items_of(value: object) -> list[tuple[object, object]] | None:
    """Returns the keys and values that `for_each` goes through."""
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, _Set):
        return [(item, item) for item in value]
    return list(enumerate(value)) if isinstance(value, list) else None


def as_text(value: object) -> str:
    if not isinstance(value, str | int | float):
        raise TypeError("only a string, a number or a bool goes into a string")
    return str(value).lower() if isinstance(value, bool) else str(value)


def parts(node: Node, *kinds: str) -> list[Node]:
    return [child for child in node.named_children if child.type in kinds]


def core(node: Node) -> Node:
    """Returns the node without those that only wrap it."""
    while node.type in ("expression", *_WRAPPERS) and len(inner := _meant(node)) == 1:
        node = inner[0]
    return node


def key_of(node: Node, lookup: Lookup = lambda kind, name: UNKNOWN) -> object:
    return text_of(node) if _is_name(core(node)) and text_of(node)[:1] != "(" else evaluated(node, lookup)


def _meant(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _is_name(node: Node) -> bool:
    return node.type == "variable_expr"


def _trail(nodes: list[Node]) -> Iterator[str]:
    for node in nodes:
        if node.type == "get_attr":
            yield text_of(node.children[-1])
        elif node.type == "splat":
            yield from _trail(node.named_children[0].named_children if node.named_children else [])
        elif node.type != "index":
            return
        elif literal := re.fullmatch(r'\.(\d+)|\[\s*(?:(\d+)|"([^"$]*)")\s*\]', text_of(node)):
            yield f"[{literal[literal.lastindex or 0]}]"


def _value(node: Node, lookup: Lookup) -> Any:
    node = core(node)
    inner = parts(node, "expression")
    match node.type:
        case "numeric_lit" | "operation" | "bool_lit" | "null_lit":
            value = json.loads(text_of(node))
            return int(value) if isinstance(value, float) and value.is_integer() else value
        case "string_lit" | "quoted_template" | "heredoc_template":
            return _template(node, lookup)
        case "tuple":
            return [evaluated(item, lookup) for item in inner]
        case "object":
            pairs = (parts(element, "expression") for element in parts(node, "object_elem"))
            return {as_text(key_of(key, lookup)): evaluated(value, lookup) for key, value in pairs}
        case "conditional":
            return _value(inner[{"true": 1, "false": 2}[as_text(_value(inner[0], lookup))]], lookup)
        case "function_call":
            given = (each for group in parts(node, "function_arguments") for each in _meant(group))
            return _FUNCTIONS[text_of(node.children[0])](*(_value(each, lookup) for each in given))
        case "expression":
            return _traversed(_meant(node), lookup)
    return UNKNOWN


def _traversed(nodes: list[Node], lookup: Lookup) -> object:
    first, *steps = nodes
    value = lookup(text_of(first), text_of(steps.pop(0).children[-1])) if _is_name(first) else _value(first, lookup)
    for step in steps:
        if step.type == "splat":
            return UNKNOWN
        inner = parts(step.children[0], "expression")
        key = as_text(_value(inner[0], lookup)) if inner else text_of(step).lstrip(". ")
        value = value[int(key)] if isinstance(value, list) else value[key]  # type: ignore[index]
    return value


def _template(node: Node, lookup: Lookup) -> object:
    if parts(node, "template_directive"):
        return UNKNOWN
    source, is_heredoc = node.text or b"", node.type == "heredoc_template"
    # The parser leaves white space out of a template's pieces, so they are cut from the source.
    start, end = node.children[1 if is_heredoc else 0].end_byte, node.children[-1].start_byte
    holes = parts(node, "template_interpolation")
    values = [_value(parts(hole, "expression")[0], lookup) for hole in holes]
    cuts = [start, *(byte for hole in holes for byte in hole.byte_range), end]
    pieces = [source[a - node.start_byte : b - node.start_byte] for a, b in zip(cuts[::2], cuts[1::2], strict=True)]
    if pieces == [b"", b""]:
        return values[0]
    texts = [piece.decode(errors="replace").replace("$${", "${").replace("%%{", "%{") for piece in pieces]
    if not is_heredoc:
        texts = [_ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"'), text) for text in texts]
    joined = "".join(text + as_text(value) for text, value in zip(texts, [*values, ""], strict=True))
    return joined.encode(errors="replace").decode()
