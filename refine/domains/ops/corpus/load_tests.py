"""A user's table of load tests: its numeric columns are settings, but for one that was measured."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from refine.core import limits
from refine.core.errors import InputError
from refine.core.tables import Row, column_key, read_table
from refine.domains.ops.corpus.results import short

THROUGHPUT = re.compile(r"persec|throughput|^[rqt]ps|[rqt]ps$")
"""Like the next three, it is matched with a heading's `column_key`."""
_MEASURE = re.compile(rf"{THROUGHPUT.pattern}|latency|responsetime|^p[59]\d")
_SETTING = re.compile(r"replicas|pods|nodes|instances|workers|threads|(cpu)?cores|v?cpus?|memory([mg]i?b?)?")
_BOOKKEEPING = re.compile(r"(run|test|trial|repeat)(id|no|number)?|id|no|index|unnamed\d+|date|timestamp")

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|average:?|mean:?", re.IGNORECASE)
_NUMERIC = re.compile(r"[-+]?[\d.,]*\d\.?(e[-+]?\d{1,2})?", re.IGNORECASE)
_WITH_UNIT = re.compile(r"[$€£][\d.,]+|\d[\d.,]*\s*(%|[a-z/]{1,10})", re.IGNORECASE)
_SPACING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_GROUPED_BY_POINTS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?")


@dataclass(frozen=True)
class LoadTests:
    settings: tuple[str, ...]
    measure: str
    configurations: NDArray[np.float64]
    """A row for each test, and a column for each setting."""
    results: NDArray[np.float64]
    ignored: tuple[str, ...]
    """The columns that are text, or only number or date the tests."""


def read_load_tests(path: Path) -> LoadTests:
    table = read_table(path, lambda key: key if key and not key.isdigit() else None, limits.WORKBOOK_BYTES)
    headings = {column_key(each): short(each) for each in table.headings}
    rows = [row for row in table.rows if not any(_TOTAL.fullmatch(row.text(each)) for each in table.columns[:1])]
    if table.columns and not rows:
        raise InputError(f"{path} has no rows below its header")
    numeric = [each for each in table.columns if not _BOOKKEEPING.fullmatch(each) and _is_numeric(rows, each)]
    if len(numeric) < 2:
        raise InputError(
            f"{path} needs a header over two columns of numbers or more: the settings, and last what was measured"
        )
    values = {column: _numbers(rows, column, headings[column]) for column in numeric}
    measure = _measure(path, values, headings)
    for row, result in zip(rows, results := values.pop(measure), strict=True):
        if result <= 0:
            raise InputError(f"{row.place}: {headings[measure]!r} must be above 0; remove a test that failed")
    return LoadTests(
        settings=tuple(headings[column] for column in values),
        measure=headings[measure],
        configurations=np.array(list(values.values())).T,
        results=np.array(results),
        ignored=tuple(heading for column, heading in headings.items() if column not in numeric),
    )


def _measure(path: Path, values: dict[str, list[float]], headings: dict[str, str]) -> str:
    """The last column, unless its heading is plainly a setting's and just one other is plainly a measure's."""
    *others, last = values
    named = [each for each in others if _MEASURE.search(each)]
    if _SETTING.fullmatch(last):
        if len(named) == 1:
            return named[0]
        raise InputError(f"{path}: {headings[last]!r} is a setting; keep one measured column, and put it last")
    # A rate may also be the load that was offered, but then it has a few levels, like any setting.
    if rival := next((each for each in named if len(set(values[each])) > 0.8 * len(values[each])), None):
        raise InputError(
            f"{path}: {headings[rival]!r} looks measured, but the last column of numbers is {headings[last]!r}; "
            "keep one measured column, and put it last"
        )
    return last


def _is_numeric(rows: list[Row], column: str) -> bool:
    """By most cells, and with units too, so that a slip is reported and does not make another column the measure."""
    cells = [_SPACING.sub("", text) for row in rows if (text := row.text(column))]
    plain = [cell for cell in cells if _NUMERIC.fullmatch(cell)]
    count = sum(cell.count(".") < 2 or bool(_GROUPED_BY_POINTS.fullmatch(cell)) for cell in plain)  # Not 16.03.2026.
    if len(set(cells)) > 1:
        count += sum(bool(_WITH_UNIT.fullmatch(cell)) for cell in cells)
    if _MEASURE.search(column):  # Even where most tests failed.
        return count > 0 or not cells
    return 2 * count > len(cells)


def _numbers(rows: list[Row], column: str, heading: str) -> list[float]:
    cells = [_SPACING.sub("", row.text(column)) for row in rows]
    marks = _marks(rows, cells)
    numbers = []
    for row, cell in zip(rows, cells, strict=True):
        if not cell:
            raise InputError(f"{row.place}: {heading!r} is empty; fill it in, or remove the row")
        try:
            numbers.append(float(cell.translate(marks)))
        except ValueError:
            numbers.append(np.nan)
        if not np.isfinite(numbers[-1]):
            advice = "; put the unit in the heading" if _WITH_UNIT.fullmatch(cell) else ""
            raise InputError(f"{row.place}: {short(cell)!r} under {heading!r} is not a number{advice}")
    return numbers


def _marks(rows: list[Row], cells: list[str]) -> dict[int, str]:
    """What a column's commas and points stand for. Raises InputError where its cells leave that open."""
    commas, points = ([cell for cell in cells if mark in cell] for mark in ",.")
    by_commas, by_points = all(map(_GROUPED.fullmatch, commas)), all(map(_GROUPED_BY_POINTS.fullmatch, points))
    if by_points and (not by_commas or any(cell.count(".") > 1 for cell in points)):
        return {ord("."): "", ord(","): "."}
    if commas and by_commas and (not by_points or any(cell.count(",") > 1 for cell in commas)):
        return {ord(","): ""}
    # 1.234 is mostly a decimal, but not among whole numbers in the hundreds and under 1000.
    whole = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    doubtful = commas * by_commas or points * (by_points and 100 <= max(whole, default=0) < 1000)
    if doubtful:
        place = rows[cells.index(doubtful[0])].place
        raise InputError(f"{place}: the mark in {doubtful[0]!r} may be for thousands or decimals; write it with none")
    return {ord(","): "."}
