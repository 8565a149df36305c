"""Finds the modules and providers that a program asks for, without evaluating anything in it.

Only text that fits the patterns below ever reaches Terraform.
"""

import contextlib
import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from refine.core.errors import InputError
from refine.core.hcl import Attribute, outline
from refine.core.values import Value
from refine.domains.terraform.program import Files, is_configuration

_NAME = r"[0-9A-Za-z][0-9A-Za-z_-]{0,63}"
_FOLDER = r"[0-9A-Za-z_][0-9A-Za-z_.-]{0,99}"
_PATTERNS = {
    "module": re.compile(rf"{_NAME}/{_NAME}/{_NAME}(?://{_FOLDER}(?:/{_FOLDER})*)?"),
    "provider": re.compile(rf"{_NAME}/{_NAME}"),
}
_CONSTRAINT = re.compile(r"[0-9A-Za-z .,<>=!~+-]{0,1000}")


class Unavailable(Exception):
    """One request can't be met. The others go on."""


class Request(Value):
    kind: Literal["module", "provider"]
    source: str
    """As written."""
    constraint: str = ""

    def __str__(self) -> str:
        text = f"{self.source}@{self.constraint}" if self.constraint else self.source
        return text if text.isprintable() else ascii(text)

    def normalised(self, host: str) -> "Request":
        """Returns the request without the default host, and in one spelling where Terraform takes several."""
        source = self.source.rstrip("/")
        source = source[len(host) + 1 :] if source.lower().startswith(f"{host}/") else source
        if self.kind == "provider":
            source = source.lower() if "/" in source else f"hashicorp/{source.lower()}"
        return Request(kind=self.kind, source=source, constraint=self.constraint.strip())

    def check(self) -> None:
        if not _PATTERNS[self.kind].fullmatch(self.source):
            raise Unavailable(f"not the address of a {self.kind} in the default registry")
        if not _CONSTRAINT.fullmatch(self.constraint):
            raise Unavailable("not a version constraint")


def parse_address(text: str, host: str) -> Request:
    """Parses an address from the command line.

    `NAMESPACE/NAME/SYSTEM[//FOLDER]` is a module and `NAMESPACE/TYPE` a provider. `@CONSTRAINT` may follow.
    """
    source, _, constraint = text.partition("@")
    request = Request(kind="module", source=source, constraint=constraint).normalised(host)
    if request.source.count("/") == 1:
        request = Request(kind="provider", source=source, constraint=constraint).normalised(host)
    try:
        request.check()
    except Unavailable as error:
        raise InputError(
            f"cannot fetch {text!r}: expected NAMESPACE/NAME/SYSTEM for a module or NAMESPACE/TYPE for a provider, "
            "perhaps with @CONSTRAINT"
        ) from error
    return request


_TYPED = ("resource", "data", "ephemeral")


@dataclass
class _Folder:
    """One module. Its providers go by local names, which hold only inside it."""

    calls: list[tuple[str, str]] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)
    uses: list[tuple[str, str]] = field(default_factory=list)

    def use(self, type_name: str, provider: str) -> None:
        self.uses.append((provider.partition(".")[0] or type_name.partition("_")[0], ""))

    def require(self, name: str, source: str, constraint: str) -> None:
        self.sources[name] = source
        self.uses.append((name, constraint))

    def requests(self) -> Iterator[Request]:
        for source, constraint in self.calls:
            if source and not source.startswith(("./", "../")):
                yield Request(kind="module", source=source, constraint=constraint)
        for name, constraint in self.uses:
            source = self.sources.get(name) or name
            if source and source != "terraform" and not source.endswith("/builtin/terraform"):
                yield Request(kind="provider", source=source, constraint=constraint)


def needs(files: Files) -> set[Request]:
    folders: defaultdict[str, _Folder] = defaultdict(_Folder)
    for name, content in files.items():
        if is_configuration(name):
            (_read_json if name.endswith(".json") else _read_hcl)(content, folders[posixpath.dirname(name)])
    return {request for folder in folders.values() for request in folder.requests()}


def _read_hcl(content: bytes, folder: _Folder) -> None:
    for block in outline(content).blocks:
        given = block.attributes if block.kind in ("module", "provider", *_TYPED) else {}
        if block.kind == "module":
            folder.calls.append((_literal(given.get("source")), _literal(given.get("version"))))
        elif block.kind == "provider" and block.labels:
            folder.uses.append((block.labels[0], _literal(given.get("version"))))
        elif block.kind in _TYPED and block.labels:
            folder.use(block.labels[0], _literal(given.get("provider")))
        elif block.kind == "terraform":
            for required in (inner for inner in block.blocks if inner.kind == "required_providers"):
                for name, entry in required.attributes.items():
                    start, end = entry.span
                    keys = {key.name: key for key in required.entries() if start <= key.span[0] < end}
                    old_form = entry if entry.value.startswith('"') else None
                    folder.require(name, _literal(keys.get("source")), _literal(keys.get("version", old_form)))


def _literal(attribute: Attribute | None) -> str:
    """Returns an attribute's text. An expression stays as written, and so will fit no address."""
    return attribute.value.strip('"') if attribute else ""


def _read_json(content: bytes, folder: _Folder) -> None:
    document = None
    with contextlib.suppress(ValueError, RecursionError):  # Terraform will say what is wrong with it.
        document = json.loads(content)
    for _, call in _members(document, "module"):
        folder.calls.append((_string(call, "source"), _string(call, "version")))
    for name, settings in _members(document, "provider"):
        folder.uses.append((name, _string(settings, "version")))
    for kind in _TYPED:
        for type_name, instances in _members(document, kind):
            for _, body in _members(instances):
                folder.use(type_name, _string(body, "provider"))
    for name, entry in _members(document, "terraform", "required_providers"):
        folder.require(name, _string(entry, "source"), entry if isinstance(entry, str) else _string(entry, "version"))


def _members(node: Any, *path: str) -> Iterator[tuple[str, Any]]:
    """Yields the keys and values under a path.

    Terraform's JSON allows a list of objects wherever it allows an object, and `//` as a comment.
    """
    for part in node if isinstance(node, list) else [node]:
        if isinstance(part, dict) and path:
            yield from _members(part.get(path[0]), *path[1:])
        elif isinstance(part, dict):
            yield from ((key, value) for key, value in part.items() if key != "//")


def _string(node: Any, key: str) -> str:
    return next((value for name, value in _members(node) if name == key and isinstance(value, str)), "")
