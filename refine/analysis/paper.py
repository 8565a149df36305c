"""The files that `--export` and `--html` write. One is replaced only if it is still as refine wrote it."""

import hashlib
import json
import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from refine.analysis import exports
from refine.analysis.comparison import Comparison
from refine.analysis.figures import FIGURE_FILES, figure_files
from refine.analysis.sheets import every_sheet
from refine.core.console import notice
from refine.core.durable import replace_bytes
from refine.core.errors import InputError

_HASHES = ".refine-export.json"
"""By file name, the hashes of what was written there."""
_SEAL = re.compile(rb"<!-- refine (\w+) -->\n")
_UNSEALED_REPORT = re.compile(
    rb'\s*<!doctype html>\n.*\n<main>\n<p class="note">refine \xc2\xb7 .*</html>\s*', re.DOTALL
)


def check_report(file: Path) -> None:
    """Refuses a file that is the user's. A report begins with the hash of its rest, unless release 0.1 wrote it."""
    if file.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report's name must end in .html, so that it replaces nothing else: {file}")
    if not os.path.lexists(file):
        return
    content = file.read_bytes() if file.is_file() else b""
    seal = _SEAL.match(content)
    if not (_hash(content[seal.end() :]) == seal[1].decode() if seal else _UNSEALED_REPORT.fullmatch(content)):
        raise InputError(f"{file} is not as refine wrote it, so it is kept. Remove it, or choose another --html")


def write_report(page: str, file: Path) -> None:
    check_report(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    content = page.encode()
    replace_bytes(file.resolve(), f"<!-- refine {_hash(content)} -->\n".encode() + content)


def write_exports(comparison: Comparison, folder: Path) -> None:
    """The folder may be a paper's own: nothing in it is deleted, and ours goes beside a file that is the user's."""
    folder.mkdir(parents=True, exist_ok=True)
    files, known = _files(comparison), _written_before(folder)
    places = {name: _place(folder / name, content, known) for name, content in files.items()}
    hashes = {places[name].name: [_hash(content)] for name, content in files.items()}
    # Both hashes stand while the files change, so that a crash leaves each of them known as ours.
    _note(folder, known | {name: [*known.get(name, []), *new] for name, new in hashes.items()})
    for name, content in files.items():
        replace_bytes(places[name].resolve(), content)
    _note(folder, known | hashes)
    for name, place in places.items():
        if place.name != name:
            notice(f"{folder / name} is not as refine wrote it, so it is kept. This comparison's is {place.name}.")
    tables = (f"{sheet.name}.{kind}" for sheet in every_sheet(comparison) for kind in ("md", "tex", "csv"))
    others = dict.fromkeys(name for name in (*tables, *FIGURE_FILES, *known) if name not in files.keys() | hashes)
    if stale := [name for name in others if os.path.lexists(folder / name)]:
        notice(f"These files in {folder} are not of this comparison, and were left as they are: {', '.join(stale)}.")


def _files(comparison: Comparison) -> dict[str, bytes]:
    paragraphs = [comparison.methods, *(f"Warning: {each.text}" for each in comparison.warnings)]
    texts = {
        "comparison.json": comparison.model_dump_json(indent=2) + "\n",
        "methods.md": "\n\n".join(map(exports.markdown_text, paragraphs)) + "\n",
        "methods.tex": "\n\n".join(map(exports.latex_text, paragraphs)) + "\n",
    }
    for sheet in every_sheet(comparison):
        if sheet.rows:
            texts[f"{sheet.name}.md"], texts[f"{sheet.name}.tex"] = exports.markdown(sheet), exports.latex(sheet)
            # Without the mark, Excel reads the file in a legacy encoding.
            texts[f"{sheet.name}.csv"] = "\ufeff" + exports.comma_separated(sheet)
    return {name: text.encode() for name, text in texts.items()} | figure_files(comparison)


def _written_before(folder: Path) -> dict[str, list[str]]:
    """In a folder with no list of hashes, ours are the files that its `comparison.json` gives again."""
    with suppress(OSError, ValidationError):
        return TypeAdapter(dict[str, list[str]]).validate_json((folder / _HASHES).read_bytes())
    with suppress(OSError, ValidationError):
        stored = (folder / "comparison.json").read_bytes()
        files = _files(Comparison.model_validate_json(stored)) | {"comparison.json": stored}
        return {name: [_hash(content)] for name, content in files.items()}
    return {}


def _place(file: Path, content: bytes, known: dict[str, list[str]]) -> Path:
    beside = file.with_suffix(f".refine{file.suffix}")
    for place in (file, beside):
        if _is_free(place, [_hash(content), *known.get(place.name, [])]):
            return place
    raise InputError(f"neither {file} nor {beside} is as refine wrote it. Remove one, or choose another --export")


def _is_free(file: Path, ours: Collection[str]) -> bool:
    return not os.path.lexists(file) or (file.is_file() and _hash(file.read_bytes()) in ours)


def _note(folder: Path, hashes: dict[str, list[str]]) -> None:
    replace_bytes(folder / _HASHES, json.dumps(hashes, indent=2, sort_keys=True).encode() + b"\n")


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
