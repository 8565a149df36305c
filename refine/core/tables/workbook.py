"""Excel workbooks."""

import io
import warnings
import zipfile
from pathlib import Path

from refine.core import limits
from refine.core.errors import InputError
from refine.core.files import plain_line_ends, read_bytes
from refine.core.tables import grid
from refine.core.tables.table import Columns, Table

_LONGEST_CELL = 32_767


def read(path: Path, columns: Columns, limit: int) -> Table:
    """The one visible sheet that has the wanted columns."""
    sheets = _sheets(path, min(limit, limits.WORKBOOK_BYTES))
    headers = {name: grid.find_header(lines, columns) for name, lines in sheets.items()}
    if not headers:
        raise InputError(f"{path} has no visible sheet")
    best = max(headers, key=lambda name: headers[name][:2])
    if rivals := [name for name in headers if name != best and headers[name][0] == headers[best][0] > 0]:
        raise InputError(f"{path}: sheets {best!r} and {rivals[0]!r} both have the columns; hide or remove one")
    for place, cells in sheets[best]:
        if any(len(cell) == _LONGEST_CELL for cell in cells):
            raise InputError(f"{place}: a cell was cut at Excel's {_LONGEST_CELL:,} characters; use CSV or JSON Lines")
    lines = [(place, [plain_line_ends(cell) for cell in cells]) for place, cells in sheets[best]]
    # A sheet has no quotes to lose, so a note to the right of the table is only a column with no heading.
    width = max((len(cells) for _, cells in lines), default=0)
    if lines:
        lines[headers[best][2]][1].extend([""] * (width - len(lines[headers[best][2]][1])))
    return grid.table(path, lines, headers[best][2], columns)


def _sheets(path: Path, limit: int) -> dict[str, list[grid.Line]]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    content = io.BytesIO(read_bytes(path, limit))
    sheets: dict[str, list[grid.Line]] = {}
    count = size = 0
    try:
        with zipfile.ZipFile(content) as archive:
            limits.check_size(f"{path}, unpacked,", sum(part.file_size for part in archive.infolist()), limit)
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions that a save would drop.
            for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state != "visible":
                    continue
                sheet.reset_dimensions()  # Some writers state a wrong size, and rows past it would be lost.
                lines = sheets[sheet.title] = []
                for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
                    # A small file can put a cell far away, or repeat one long text in every cell.
                    count += len(values) or 1
                    size += sum(len(value) for value in values if isinstance(value, str))
                    limits.check_count(path, count, limits.WORKBOOK_CELLS, "cells")
                    limits.check_size(f"{path}, unpacked,", size, limit)
                    cells = ["" if value is None else unescape(str(value)) for value in values]
                    if any(cell.strip() for cell in cells):
                        lines.append((f"{path}, sheet {sheet.title!r}, row {number}", cells))
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever zipfile, zlib and the XML parser raise.
        raise InputError(f"{path}: not a readable xlsx workbook ({' '.join(str(error).split())})") from error
    return sheets
