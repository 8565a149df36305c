"""From rows of cells to a table: finding the header below a title, and naming each cell."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from refine.core.errors import InputError
from refine.core.tables.table import Columns, Row, Table, column_key, wanted_columns

Line = tuple[str, list[str]]
"""A place and its cells."""

_HEADER_WITHIN = 20


def find_header(lines: Iterable[Line], columns: Columns) -> tuple[int, int, int]:
    """Of the first row that looks most like the header: its wanted columns, its filled cells and its position."""
    best = (0, 0, 0)
    for position, (_, cells) in enumerate(islice(_filled(lines), _HEADER_WITHIN)):
        wanted = {columns(column_key(cell)) for cell in cells} - {None}
        # Headings are short, which keeps a row of prose and its commas from passing for a misspelt header.
        width = sum(0 < len(cell.strip()) <= 40 for cell in cells)
        if len(wanted) > best[0] or (not best[0] and best[1] < 2 and width > best[1]):
            best = (len(wanted), width, position)
    return best


def table(path: Path, lines: Iterable[Line], header_at: int, columns: Columns) -> Table:
    rest = islice(_filled(lines), header_at, None)
    if (first := next(rest, None)) is None:
        raise InputError(f"{path} is empty")
    place, header = first
    positions = wanted_columns(header, columns, place)
    headings = tuple(heading.strip() for heading in header if heading.strip())
    return Table(path, headings, tuple(positions), _rows(rest, header, positions))


def _rows(lines: Iterable[Line], header: list[str], positions: dict[str, int]) -> Iterator[Row]:
    for place, cells in lines:
        if [cell.lstrip("\ufeff") for cell in cells] == header:  # Two files, joined end to end.
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{place}: {len(cells)} cells under {len(header)} headings; is a cell missing its quotes?")
        # Workbooks, and some writers of CSV, leave out the empty cells at the end of a row.
        yield Row(place, {name: cells[at] if at < len(cells) else "" for name, at in positions.items()})


def _filled(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if any(cell.strip() for cell in line[1]))
