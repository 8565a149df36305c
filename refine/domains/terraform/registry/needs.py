"""The modules and providers that a program asks for, found by reading it. Nothing in it is evaluated."""

import contextlib
import json
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from refine.core.hcl import Attribute, outline
from refine.domains.terraform.program import Files, is_configuration
from refine.domains.terraform.registry.addresses import Request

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
    """An expression stays as written, and so will fit no address."""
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
    """Terraform's JSON allows a list of objects wherever it allows an object, and `//` as a comment."""
    for part in node if isinstance(node, list) else [node]:
        if isinstance(part, dict) and path:
            yield from _members(part.get(path[0]), *path[1:])
        elif isinstance(part, dict):
            yield from ((key, value) for key, value in part.items() if key != "//")


def _string(node: Any, key: str) -> str:
    return next((value for name, value in _members(node) if name == key and isinstance(value, str)), "")
