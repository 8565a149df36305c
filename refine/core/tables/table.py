"""Rows by column name, each of which knows its place in the file."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from refine.core import limits
from refine.core.errors import InputError

Columns = Callable[[str], str | None]
"""From a heading's `column_key` to the column's name, or None for a column that is not wanted."""


def column_key(heading: str) -> str:
    """A heading without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", heading.casefold())


def wanted_columns(headings: Iterable[str], columns: Columns, place: str) -> dict[str, int]:
    """The position of each wanted column. Two headings for one column are refused."""
    positions: dict[str, int] = {}
    for position, heading in enumerate(headings):
        if name := columns(column_key(heading)):
            if name in positions:
                raise InputError(f"{place}: {heading.strip()!r} is a second {name!r} column; remove or rename one")
            positions[name] = position
    return positions


@dataclass(frozen=True)
class Row:
    place: str
    """The file and the line, to start a message with."""
    cells: Mapping[str, object]

    def verbatim(self, column: str, limit: int) -> str:
        """The cell as written; empty where it is absent."""
        value = self.cells.get(column)
        if isinstance(value, list | tuple):
            raise InputError(f"{self.place}: {column!r} must be text, not a JSON list or object")
        # JSON can spell half a surrogate pair, as when a reply is cut inside an emoji. No file can store that.
        content = ("" if value is None else str(value)).encode(errors="replace")
        limits.check_size(f"{self.place}: {column!r}", len(content), limit)
        return content.decode()

    def text(self, column: str, limit: int = limits.SETTINGS_BYTES) -> str:
        return self.verbatim(column, limit).strip()

    def required(self, column: str, limit: int = limits.SETTINGS_BYTES) -> str:
        if not (text := self.text(column, limit)):
            raise InputError(f"{self.place}: {column!r} is empty")
        return text


@dataclass(frozen=True)
class Table:
    path: Path
    headings: tuple[str, ...]
    """Every heading as written, wanted or not."""
    columns: tuple[str, ...]
    rows: Iterable[Row]
    """Read on demand, and only once, so that a fault early in a large file is reported at once."""

    def require(self, *names: str) -> None:
        for name in names:
            if name not in self.columns:
                raise InputError(f"{self.path}: no {name!r} column; {self._hint(name)}")

    def nearest(self, name: str, cutoff: float) -> str | None:
        """The heading that looks most like a misspelling of `name`."""
        headings = {column_key(heading): heading for heading in self.headings}
        near = difflib.get_close_matches(column_key(name), headings, n=1, cutoff=cutoff)
        return headings[near[0]] if near else None

    def _hint(self, name: str) -> str:
        if near := self.nearest(name, cutoff=0.5):
            return f"the nearest is {near[:40]!r}"
        return "found " + ", ".join(repr(heading[:40]) for heading in self.headings[:12])
