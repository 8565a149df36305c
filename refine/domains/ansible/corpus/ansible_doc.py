"""Ask `ansible-doc` for all of ansible.builtin, once for each version of ansible-core."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from refine.core.cache import built_once
from refine.core.console import notice
from refine.core.errors import SystemFault
from refine.core.redaction import one_line
from refine.domains.ansible.corpus.entry import KINDS, Entry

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
    """With none of the user's configuration, plugins or collections."""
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
