"""A comparison for a terminal. The conclusion comes last, where the eye is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, takewhile
from textwrap import wrap

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from refine.analysis.comparison import Comparison
from refine.analysis.comparison_tables import ResultTable, tables, text_of
from refine.analysis.summary_table import plain_table

_ROWS, _HEADING, _NAME = 12, 5, 12
_BY_ARM = {"causes", "difficulty", "service", "tag"}
_MORE = "--html and --export have them all."


def render(comparison: Comparison) -> RenderableType:
    numbers = {arm.label: f"#{n}{'' if arm.label == arm.name else '*'}" for n, arm in enumerate(comparison.arms, 1)}
    parts = [part for table in tables(comparison) for part in _section(table, numbers)]
    warnings = [_text(f"Warning: {each.text}", "bold yellow") for each in comparison.warnings]
    headline = comparison.headline
    return Group(
        *parts, *warnings, *([""] if warnings else []), _text(f"{headline.title}.", "bold"), _text(headline.detail)
    )


def _section(table: ResultTable, numbers: dict[str, str]) -> Iterator[RenderableType]:
    if table.name == "flow":
        if len(numbers) > 2:
            yield from (_text("Where tasks moved: choose two arms with --arm, or see --html.", "dim"), "")
            return
        table = replace(table, rows=tuple(row for row in table.rows if row[2] != row[3]))
    if table.name == "rounds":
        curves = [list(rows) for _, rows in groupby(table.rows, key=lambda row: row[:2])]
        if any(len(rows) > 2 for rows in curves):
            outer = tuple(row for rows in curves for row in (rows[0], *rows[1:][-1:]))
            table = replace(table, rows=outer, note=f"{table.note} These are the first and last rounds: {_MORE}")
    hidden = max(0, len(table.rows) - _ROWS) if table.name in _BY_ARM else 0
    note = f"{table.note} {hidden} more rows: {_MORE}" if hidden else table.note
    if rows := table.rows[: len(table.rows) - hidden]:
        yield from (_text(table.title, "bold"), "", _layout(replace(table, rows=rows), numbers))
        yield from (_text(note, "dim"), "") if note else ("",)


@dataclass(frozen=True)
class _Column:
    heading: str
    cells: list[str]
    is_numeric: bool

    @property
    def least(self) -> int:
        """The least width that the column needs. Names may be folded, but figures may not."""
        width = max(map(cell_len, (*self.heading.split("\n"), *self.cells)))
        return width if self.is_numeric else min(width, _NAME)


@dataclass(frozen=True)
class _WrappingTable:
    """A table that goes on below, with its names repeated, if it is too wide. Rich would cut its figures short."""

    columns: list[_Column]
    padding: int

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        names = list(takewhile(lambda column: not column.is_numeric, self.columns))
        part = list(names)
        for column in self.columns[len(names) :]:
            width = sum(each.least + self.padding + 1 for each in (*part, column)) - 1
            if width > options.max_width and len(part) > len(names):
                yield from (self._drawn(part), "")
                part = list(names)
            part.append(column)
        yield self._drawn(part)

    def _drawn(self, columns: list[_Column]) -> Table:
        table = plain_table(padding=(0, 0, 0, self.padding))
        for column in columns:
            if column.is_numeric:
                table.add_column(Text(column.heading), justify="right", no_wrap=True)
            else:
                table.add_column(column.heading, overflow="fold")
        for row in zip(*(column.cells for column in columns), strict=True):
            table.add_row(*map(_text, row))
        return table


def _layout(table: ResultTable, numbers: dict[str, str]) -> _WrappingTable:
    """Lays out a table. After the first table an arm's number stands for its name, with a star if it is flagged."""
    columns = []
    for at, (name, is_numeric) in enumerate(zip(table.columns, table.numeric, strict=True)):
        heading = numbers[name] if table.name in _BY_ARM and is_numeric and name in numbers else name
        cells = [text_of(row[at]) for row in table.rows]
        if is_numeric:
            heading = "\n".join(wrap(heading, _HEADING, break_long_words=False))
        elif name in ("A", "B", "arm"):
            cells = [f"{numbers[text]} {text}" if table.name == "scores" else numbers[text] for text in cells]
        columns.append(_Column(heading, cells, is_numeric))
    return _WrappingTable(columns, int(table.name != "pairs"))


def _text(text: str, style: str = "") -> Text:
    return Text("".join(filter(str.isprintable, text)), style=style)
