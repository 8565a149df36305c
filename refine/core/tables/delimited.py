"""CSV, with commas, semicolons, tabs or bars."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from refine.core.errors import InputError
from refine.core.tables import grid
from refine.core.tables.table import Columns, Table

_START = 64 * 1024


def read(path: Path, text: str, columns: Columns) -> Table:
    # The limit is the whole process's, so it is only ever raised. Cells have limits of their own.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    # The header decides: csv.Sniffer counts characters, and cells of code hold every delimiter.
    headers = {mark: grid.find_header(_lines(path, text[:_START], mark, strict=False), columns) for mark in ",;\t|"}
    delimiter = max(headers, key=lambda mark: headers[mark][:2])
    return grid.table(path, _lines(path, text, delimiter, strict=True), headers[delimiter][2], columns)


def _lines(path: Path, text: str, delimiter: str, *, strict: bool) -> Iterator[grid.Line]:
    lines = (match[0] for match in re.finditer(r".*\n|.+", text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for cells in reader:
            yield f"{path}, line {start}", cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{path}, line {start}: broken quotes ({error}); close each quoted cell, and write "" for a quote in it'
        ) from error
