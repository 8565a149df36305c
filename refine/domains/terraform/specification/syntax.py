"""The top-level blocks of a file, as far as they can be read."""

import json
import re
from collections.abc import Iterator

from tree_sitter import Node

from refine.core.hcl import members, parse

_HEADER = re.compile(
    r'^[ \t]*(?:(?:resource|data|module|variable|output|provider)(?:[ \t]+(?:"[^"\n]*"|[\w-]+)){1,2}|locals)[ \t]*\{',
    re.MULTILINE,
)
_LABELS = {"resource": 2, "data": 2, "module": 1, "variable": 1, "output": 1, "locals": 0}
# Mending parses a block again for each of its lines.
_MOST_LINES = 120


def top_blocks(name: str, text: str) -> list[Node]:
    if name.endswith(".json"):
        text = _from_json(text)
    if (whole := _sound(text)) is not None:
        return whole
    # The parser's own recovery can lose every block after a fault, so each block is read alone.
    starts = [header.start() for header in _HEADER.finditer(text)]
    pieces = (text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=False))
    return [block for piece in pieces for block in _sound(piece) or _mended(piece)]


def _sound(text: str) -> list[Node] | None:
    root = parse(text.encode(errors="replace") + b"\n")
    return None if root.has_error else list(members(root, "block"))


def _mended(piece: str) -> list[Node]:
    """The block without the lines that cannot be read, and with its brackets closed."""
    header = _HEADER.match(piece)
    assert header
    kept = header[0]
    for line in piece[header.end() :].split("\n")[:_MOST_LINES]:
        if _sound(_closed(f"{kept}\n{line}")):
            kept += f"\n{line}"
    return (_sound(_closed(kept)) or [])[:1]


def _closed(text: str) -> str:
    closers: list[str] = []
    for mark in re.findall(r'"(?:[^"\\\n]|\\.)*"|(?:#|//).*|[][(){}]', text):
        if mark in ("{", "[", "("):
            closers.append({"{": "}", "[": "]", "(": ")"}[mark])
        elif closers and mark == closers[-1]:
            closers.pop()
    return "\n".join([text, *reversed(closers)])


def _from_json(text: str) -> str:
    """Terraform's JSON syntax as HCL, in which a JSON value is an expression already."""
    try:
        document = json.loads(text)
        if not isinstance(document, dict):
            return ""
        return "".join(block for kind, size in _LABELS.items() for block in _blocks(kind, size, document.get(kind)))
    except (ValueError, RecursionError):
        return ""


def _blocks(header: str, labels: int, value: object) -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _blocks(header, labels, each)
    elif isinstance(value, dict) and labels:
        for label, inner in value.items():
            yield from _blocks(f"{header} {json.dumps(label)}", labels - 1, inner)
    elif isinstance(value, dict):
        written = {key: json.dumps(inner, ensure_ascii=False) for key, inner in value.items() if key != "//"}
        if "depends_on" in written:
            written["depends_on"] = written["depends_on"].replace('"', "")
        yield "\n".join([f"{header} {{", *(f"{key} = {inner}" for key, inner in written.items()), "}\n"])
