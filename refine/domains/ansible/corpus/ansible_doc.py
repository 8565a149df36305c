"""Reads what `ansible-doc` says of ansible.builtin, once for each version of ansible-core."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import JsonValue, TypeAdapter

from refine.core.cache import built_once
from refine.core.console import notice
from refine.core.errors import SystemFault
from refine.core.redaction import one_line
from refine.core.values import Value

BUILTIN = "ansible.builtin."
KINDS = ("module", "keyword", "filter", "lookup", "test")
"""A bare name that several kinds have means the first."""

_LINK = re.compile(r"\b[LR]\(([^,)]*),[^)]*\)")
_MARKUP = re.compile(r"\b(?:[BCEIMOPUV]|RV)\(((?:\\.|[^\\)])*)\)")


class Option(Value):
    description: str = ""
    type: str = ""
    required: bool = False
    default: JsonValue = None
    choices: tuple[JsonValue, ...] = ()
    aliases: tuple[str, ...] = ()
    members: dict[str, "Option"] = {}

    @classmethod
    def read(cls, doc: Mapping[str, Any]) -> "Option":
        return cls(
            description=_plain(doc.get("description")),
            type=doc.get("type", "") + (f" of {doc['elements']}" if doc.get("elements") else ""),
            required=doc.get("required", False),
            default=doc.get("default"),
            choices=tuple(doc.get("choices") or ()),
            aliases=doc.get("aliases", ()),
            members=_options(doc.get("suboptions") or doc.get("contains")),
        )


class Entry(Value):
    kind: str
    name: str
    summary: str
    description: str = ""
    options: dict[str, Option] = {}
    returns: dict[str, Option] = {}
    examples: tuple[str, ...] = ()
    runs_on_debian: bool = True

    @property
    def address(self) -> str:
        return f"{BUILTIN}{self.name}" if self.kind == "module" else f"{self.kind}.{self.name}"

    @classmethod
    def read(cls, kind: str, name: str, page: Mapping[str, Any]) -> "Entry":
        name = name.removeprefix(BUILTIN)
        if kind == "keyword":
            places = f"Applies to: {', '.join(page['applies_to'])}. Type: {page.get('type', 'any')}."
            return cls(kind=kind, name=name, summary=_plain(page["description"]), description=places)
        doc = page["doc"]
        platforms = _plain(doc.get("attributes", {}).get("platform", {}).get("platforms", "all"))
        return cls(
            kind=kind,
            name=name,
            summary=_plain(doc.get("short_description")) + " (deprecated)" * bool(doc.get("deprecated")),
            description=_plain(doc.get("description")),
            options=_options(doc.get("options")),
            returns=_options(page.get("return")),
            examples=_examples(page.get("examples") or ""),
            runs_on_debian=bool(re.search("all|posix|debian", platforms)),
        )


def _options(docs: Mapping[str, Any] | None) -> dict[str, Option]:
    return {name: Option.read(doc) for name, doc in (docs or {}).items()}


def _plain(text: str | list[str] | None) -> str:
    """Removes Ansible's markup, such as `O(state=present)`."""
    joined = _LINK.sub(r"\1", text if isinstance(text, str) else " ".join(text or ())).replace("``", "")
    return " ".join(_MARKUP.sub(lambda found: re.sub(r"\\(.)|#\w+$", r"\1", found[1]), joined).split())


def _examples(text: str) -> tuple[str, ...]:
    """Splits examples at blank lines before the margin. A comment that stands alone stays with what follows it."""
    found, held = [], ""
    for part in re.split(r"\n\s*\n(?=\S)", text.strip()):
        held = f"{held}\n{part}".strip()
        if re.search(r"^[^#\n]", part.removeprefix("---"), re.MULTILINE):
            found.append(held)
            held = ""
    return tuple(found)


FORMAT = 1
"""Raise it when a change to the code changes the entries or their passages."""

_ENTRIES = TypeAdapter(tuple[Entry, ...])


def entries(version: str) -> tuple[Entry, ...]:
    def build(folder: Path) -> None:
        notice(f"Reading the documentation of ansible-core {version}, once")
        with tempfile.TemporaryDirectory() as home:
            found = tuple(entry for kind in KINDS for entry in _read(kind, Path(home)))
        (folder / "entries.json").write_bytes(_ENTRIES.dump_json(found, exclude_defaults=True))

    def load(folder: Path) -> tuple[Entry, ...]:
        return _ENTRIES.validate_json((folder / "entries.json").read_bytes())

    return load(built_once(f"documentation/ansible-core-{version}-{FORMAT}", build, is_whole=load))


def _read(kind: str, home: Path) -> list[Entry]:
    names = _ask(home, kind, "--list", *(() if kind == "keyword" else ("ansible.builtin",)))
    pages = _ask(home, kind, *names)
    # A keyword that applies to nothing has been removed.
    return [Entry.read(kind, name, page) for name, page in sorted(pages.items()) if page.get("applies_to", True)]


def _ask(home: Path, kind: str, *arguments: str) -> dict[str, Any]:
    """Runs `ansible-doc` with none of the user's configuration, plugins or collections."""
    (home / "ansible.cfg").write_text("[defaults]\ncollections_path = ~\ncollections_scan_sys_path = false\n")
    done = subprocess.run(
        [sys.executable, "-m", "ansible.cli.doc", "--json", "--type", kind, *arguments],
        cwd=home,
        env={"HOME": str(home), "LC_ALL": "C.UTF-8", "PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise SystemFault(f"ansible-doc failed: {one_line(done.stderr[-300:])}")
    pages: dict[str, Any] = json.loads(done.stdout)
    return pages
