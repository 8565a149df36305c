"""Verdicts kept by the content of all that decides them."""

import contextlib
import hashlib
import shutil
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

import diskcache

from refine.cache import cache_dir
from refine.console import notice
from refine.verdict import Verdict

_SIZE = 1 << 30
# The plain error is SQLite's for a table that is missing.
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def content_hash(parts: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = part.encode() if isinstance(part, str) else part
        digest.update(len(data).to_bytes(8) + data)
    return digest.hexdigest()


def folder_hash(folder: Path, pattern: str = "*") -> str:
    def parts() -> Iterable[str | bytes]:
        for path in sorted(path for path in folder.rglob(pattern) if path.is_file()):
            with path.open("rb") as file:
                yield from (path.relative_to(folder).as_posix(), hashlib.file_digest(file, "sha256").digest())

    return content_hash(parts())


class VerdictCache:
    """`scope` is all that is the same for every verdict. The verifiers' source joins it: a mend changes verdicts.

    A damaged entry, a damaged database and a full disk cost only speed.
    """

    def __init__(self, scope: Iterable[str]) -> None:
        self._scope = content_hash([folder_hash(Path(__file__).parent, "*.py"), *scope])
        self._folder = cache_dir() / "verdicts"
        self._store: diskcache.Cache | None = None
        self._opening = threading.Lock()

    def get(self, key: str) -> Verdict | None:
        with self._surviving_faults():
            checksum, _, text = self._open().get(self._scope + key, "", retry=True).partition(" ")
            if checksum == content_hash([self._scope, key, text]):
                return Verdict.model_validate_json(text)
        return None

    def put(self, key: str, verdict: Verdict) -> None:
        if verdict.outcome == "error":
            return
        with self._surviving_faults():
            text = verdict.model_dump_json()
            self._open().set(self._scope + key, f"{content_hash([self._scope, key, text])} {text}")

    def close(self) -> None:
        if self._store is not None:
            self._store.close()

    def _open(self) -> diskcache.Cache:
        with self._opening:
            if self._store is None:
                # A mapped file that is truncated would end this process with SIGBUS.
                self._store = diskcache.Cache(self._folder, size_limit=_SIZE, timeout=5, sqlite_mmap_size=0)
            return self._store

    @contextlib.contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                with self._opening:
                    notice(f"The verdicts kept in {self._folder} are dropped, because their database is damaged")
                    shutil.rmtree(self._folder, ignore_errors=True)
                    self._store = None
        except (OSError, diskcache.Timeout, ValueError, TypeError, AttributeError):
            pass  # The last three come from an entry that is no longer the text that was stored.
