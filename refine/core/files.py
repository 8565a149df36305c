"""Reading a user's files, within a limit. Every fault is an InputError that names the file."""

import os
import re
import unicodedata
from pathlib import Path

import webencodings

from refine.core import limits
from refine.core.errors import InputError


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        limits.check_size(path, path.stat().st_size, limit)
        with path.open("rb") as file:
            content = file.read(limit + 1)  # A pipe has no size to check beforehand.
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    limits.check_size(path, len(content), limit)
    return content


def read_text(path: Path, limit: int) -> str:
    """Reads UTF-8, or what a byte-order mark says, with `\\n` for every line end."""
    try:
        text, _ = webencodings.decode(read_bytes(path, limit), "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text (it holds NUL bytes); save the file as UTF-8")
    return plain_line_ends(text)


def read_code(path: Path, limit: int) -> str:
    """Reads text and ends it in one newline, whatever an editor left at the end. An empty file is refused."""
    if not (text := read_text(path, limit).rstrip()):
        raise InputError(f"{path} is empty")
    return text + "\n"


def plain_line_ends(text: str) -> str:
    # Python's csv module on Windows writes \r\r\n, unless told otherwise.
    return re.sub(r"\r\r?\n|\r", "\n", text)


def storable_text(text: str) -> str:
    """Replaces half surrogate pairs, which UTF-8 cannot hold, and cuts a long reply.

    One character past the limit is kept, to show that the limit was passed.
    """
    return re.sub("[\ud800-\udfff]", "\ufffd", text[: limits.REPLY_BYTES + 1])


def composed(name: str) -> str:
    """Returns one spelling for an accented name: macOS stores the letter and its accent apart."""
    # A file name in a legacy encoding reaches Python with surrogates, which no record could store.
    return unicodedata.normalize("NFC", name.encode(errors="surrogateescape").decode(errors="replace"))


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


def entries(folder: Path) -> list[Path]:
    """Returns what a folder holds, in order, without what is hidden."""
    try:
        return sorted(entry for entry in folder.iterdir() if not is_hidden(entry.name))
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from error


def files_under(folder: Path, *, hidden: bool = False) -> dict[str, Path]:
    """Returns every file at any depth, by relative name, in order."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error

    found: dict[str, Path] = {}
    seen = 0
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if hidden or not is_hidden(name)]
        seen += len(folders) + len(names)
        limits.check_count(folder, seen, limits.FOLDER_FILES, "files")
        paths = (Path(parent, name) for name in names if hidden or not is_hidden(name))
        found |= {composed(path.relative_to(folder).as_posix()): path for path in paths}
    return dict(sorted(found.items()))
