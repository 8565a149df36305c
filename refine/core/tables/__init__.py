"""One reader for CSV, TSV, xlsx and JSON Lines, as people save them. Suites and outputs both come through it."""

import re
from pathlib import Path

from refine.core.errors import InputError
from refine.core.files import read_text
from refine.core.tables import delimited, json_lines, workbook
from refine.core.tables.table import Columns, Row, Table, column_key

__all__ = ["SUFFIXES", "Columns", "Row", "Table", "column_key", "read_table"]

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".ndjson", ".json")


def read_table(path: Path, columns: Columns, limit: int) -> Table:
    """The rows that are not empty, holding only the columns that `columns` knows."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return workbook.read(path, columns, limit)
    text = read_text(path, limit)
    if not text or text.isspace():
        raise InputError(f"{path} is empty")
    is_json = suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\{\s*"', text)
    return (json_lines if is_json else delimited).read(path, text, columns)
