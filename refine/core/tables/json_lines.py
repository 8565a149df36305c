"""JSON Lines, or one JSON list: objects whose keys are the columns."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from refine.core.errors import InputError
from refine.core.tables.table import Columns, Row, Table, wanted_columns


def read(path: Path, text: str, columns: Columns) -> Table:
    headings: dict[str, None] = {}
    rows = []
    for place, pairs in _values(path, text):
        if not isinstance(pairs, tuple):
            raise InputError(f"{place}: not a JSON object")
        keys = [key for key, _ in pairs]
        headings |= dict.fromkeys(keys)
        rows.append(Row(place, {name: pairs[at][1] for name, at in wanted_columns(keys, columns, place).items()}))
    return Table(path, tuple(headings), tuple(dict.fromkeys(name for row in rows for name in row.cells)), rows)


def _values(path: Path, text: str) -> Iterator[tuple[str, object]]:
    if re.match(r"\s*\[", text):
        yield from ((f"{path}, item {number}", item) for number, item in enumerate(_parse(text, path, 1), 1))
        return
    # Not splitlines(), which also breaks at characters that a JSON string may hold.
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.lstrip("\ufeff").strip():  # Files joined end to end keep their byte-order marks.
            yield f"{path}, line {number}", _parse(line, path, number)


def _parse(text: str, path: Path, line: int) -> Any:
    try:
        # Pairs keep a repeated key in sight. NaN is how Python writes a missing value.
        return json.loads(text, object_pairs_hook=tuple, parse_constant=lambda name: None if name == "NaN" else name)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {line + error.lineno - 1}: not JSON ({error.msg}: column {error.colno}); "
            "write one whole object on each line"
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}, line {line}: a JSON value is too long or too deeply nested") from error
