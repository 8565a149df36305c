"""The user's cache: tools, models and indexes that are made once, checked at each use, and made again if damaged.

Beside each entry lies a manifest, with the size, time and checksum of each of its files. A check reads only the files
whose time has changed, so it usually reads none.
"""

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import platformdirs
from filelock import FileLock

from refine.core.console import notice
from refine.core.durable import replace_bytes
from refine.core.errors import SystemFault


class _File(NamedTuple):
    size: int
    modified: int
    sha256: str | None
    """None for a link."""


_Manifest = dict[str, _File]


def cache_dir() -> Path:
    return Path(os.environ.get("REFINE_CACHE") or platformdirs.user_cache_dir("refine")).absolute()


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _has_content(folder: Path) -> bool:
    return any(path.is_file() and path.stat().st_size for path in folder.rglob("*"))


def built_once(name: str, build: Callable[[Path], None], *, is_whole: Callable[[Path], object] = _has_content) -> Path:
    """Return the cache folder `name`, which `build` fills on first use, and again if it has been damaged.

    Two processes build it once. It appears whole or not at all, so an interrupted build is simply redone.
    `is_whole` is asked about a folder that has no manifest, which is kept unless the answer is false or an exception.
    Nothing may write to the folder after the build, since that would count as damage.
    """
    folder = cache_dir() / name
    if folder.exists() and (manifest := _read_manifest(folder)) is not None and not _damage(folder, manifest):
        return folder
    with contextlib.ExitStack() as held:
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(_beside(folder, "lock")))
            refusal = None
        except OSError as error:  # A cache that is read-only still serves what it has.
            refusal = error
        if folder.exists():
            if (manifest := _read_manifest(folder)) is not None:
                damage = _damage(folder, manifest)
            elif not (damage := _inspect(folder, is_whole)) and not refusal:
                _write_manifest(folder, _list(folder))
            if not damage:
                return folder
            notice(f"{folder} is made again, because {damage}")
        if refusal:
            raise SystemFault(f"cannot write the cache: {refusal}. Set REFINE_CACHE to another folder") from refusal
        _rebuild(folder, build)
    return folder


def damage(name: str) -> str | None:
    """Say how an entry differs from its manifest. Return None if it does not, or if it has no manifest."""
    folder = cache_dir() / name
    return _damage(folder, _read_manifest(folder) or {}) if folder.exists() else None


class Watch:
    """Notices that files which were whole when a run began have changed since."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._stamps = {path: _stamp(path) for path in paths}

    def check(self) -> None:
        """Raise SystemFault if one has. Call it after the files were used, and before the result is believed."""
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise SystemFault(f"{path} was changed or removed while in use. Run the command again to mend it")


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns, found.st_mode


def _rebuild(folder: Path, build: Callable[[Path], None]) -> None:
    partial = _beside(folder, "partial")
    _remove(partial)
    partial.mkdir()
    try:
        build(partial)
        manifest = _list(partial)
        # In this order, no interruption leaves a damaged folder without the manifest that shows it.
        _remove(folder)
        _write_manifest(folder, manifest)
        partial.rename(folder)
    finally:
        _remove(partial)


def _inspect(folder: Path, is_whole: Callable[[Path], object]) -> str | None:
    with contextlib.suppress(Exception):  # Each library has exceptions of its own for a file that it can't read.
        if is_whole(folder):
            return None
    return "it could not be shown to be whole"


def _list(folder: Path) -> _Manifest:
    manifest = {}
    for path in folder.rglob("*"):
        if path.is_symlink() or path.is_file():
            found = path.lstat()
            sha256 = None if path.is_symlink() else file_hash(path)
            manifest[path.relative_to(folder).as_posix()] = _File(found.st_size, found.st_mtime_ns, sha256)
    return manifest


def _damage(folder: Path, manifest: _Manifest) -> str | None:
    touched = {}
    for name, file in manifest.items():
        try:
            found = os.lstat(f"{folder}/{name}")
            if found.st_size < file.size:
                return f"{name} has {found.st_size:,} of its {file.size:,} bytes"
            if file.sha256 and (found.st_size, found.st_mtime_ns) != (file.size, file.modified):
                if file_hash(folder / name) != file.sha256:
                    return f"{name} has changed"
                touched[name] = file._replace(modified=found.st_mtime_ns)
        except OSError as error:
            return f"{name} can't be read ({error.strerror})"
    if touched:  # A cache that was copied or restored is read in full only once.
        _write_manifest(folder, manifest | touched)
    return None


def _read_manifest(folder: Path) -> _Manifest | None:
    try:
        return {name: _File(*file) for name, file in json.loads(_beside(folder, "manifest").read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return None


def _write_manifest(folder: Path, manifest: _Manifest) -> None:
    write_if_possible(_beside(folder, "manifest"), json.dumps(manifest))


def write_if_possible(path: Path, text: str) -> None:
    """Replace a file in one step. It is for notes that only save time, so a full or read-only disk is no fault."""
    with contextlib.suppress(OSError):
        replace_bytes(path, text.encode())


def _beside(folder: Path, suffix: str) -> Path:
    return folder.with_name(f"{folder.name}.{suffix}")


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
