"""Writing that survives a crash or a full disk at any moment: lines that are added, and files that are replaced."""

import contextlib
import mmap
import os
import secrets
import threading
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from refine.core.errors import InputError, SystemFault

_appending = threading.Lock()


def whole_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Yield each whole line with its number. A line with no end is still being written, or was torn by a crash."""
    if path.exists():
        with path.open("rb") as lines:
            yield from ((number, line) for number, line in enumerate(lines, 1) if line.endswith(b"\n") and line.strip())


def append_line(path: Path, line: str) -> None:
    """Append a line, whole or not at all. Any thread may call it, in the one process that holds the folder."""
    with _appending:
        size = path.stat().st_size if path.exists() else 0
        try:
            path.parent.mkdir(exist_ok=True)
            with path.open("ab") as file:
                file.write(line.encode() + b"\n")
        except OSError as error:
            with contextlib.suppress(OSError):
                os.truncate(path, size)
            raise SystemFault(f"cannot write {path}: {error.strerror}") from None


def drop_torn_line(path: Path) -> bool:
    """Remove a last line that has no end, and tell whether there was one.

    Call it before adding to a file that an earlier process wrote.
    """
    if not path.exists() or not (size := path.stat().st_size):
        return False
    with path.open("r+b") as file:
        with mmap.mmap(file.fileno(), 0) as content:
            whole = content.rfind(b"\n") + 1
        file.truncate(whole)
    return whole < size


def replace_bytes(path: Path, content: bytes) -> None:
    """Replace a file in one step. The file keeps its permissions, and no other file is touched."""
    partial = path.with_name(f".refine-{secrets.token_hex(4)}")
    try:
        partial.write_bytes(content)
        if path.is_file():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def replace_text(path: Path, text: str) -> None:
    try:
        replace_bytes(path, text.encode())
    except OSError as error:
        raise SystemFault(f"cannot write {path}: {error.strerror}") from None


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder, and keeps every other refine from writing to it. The lock dies with the process."""
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"another refine is writing to {folder}") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
