"""Texts kept by key in a database of the user's cache. Damage to it, or a full disk, costs only what was kept."""

import contextlib
import shutil
import sqlite3
import threading
from collections.abc import Iterator

import diskcache

from refine.core.cache import cache_dir
from refine.core.console import notice

_SIZE = 1 << 30
# The plain error is SQLite's for a table that is missing.
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class TextCache:
    """Keeps texts by key for any thread or process. `name` is its folder, and says what it holds."""

    def __init__(self, name: str) -> None:
        self._name, self._folder = name, cache_dir() / name
        self._store: diskcache.Cache | None = None
        self._opening = threading.Lock()

    def get(self, key: str) -> str | None:
        with self._surviving_faults():
            text = self._open().get(key, retry=True)
            return text if isinstance(text, str) else None
        return None

    def put(self, key: str, text: str) -> None:
        with self._surviving_faults():
            self._open().set(key, text)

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
                    notice(f"The {self._name} kept in {self._folder} are dropped, because their database is damaged")
                    shutil.rmtree(self._folder, ignore_errors=True)
                    self._store = None
        except (OSError, diskcache.Timeout, ValueError, TypeError, AttributeError):
            pass  # The last three come from an entry that is no longer the text that was stored.
