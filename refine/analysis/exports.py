"""The files that `--export` and `--html` write: the report, the figures, and tables as Markdown, LaTeX and CSV.

A file is replaced only if it is still as refine wrote it. Whatever a name holds, it stays text in every format.
"""

import csv
import hashlib
import io
import json
import os
import re
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from refine.analysis.comparison import Comparison
from refine.analysis.comparison_tables import Cell, Number, Range, ResultTable, all_tables
from refine.analysis.figures import FIGURE_FILES, figure_files
from refine.core.console import notice
from refine.core.durable import replace_bytes
from refine.core.errors import InputError

_HASHES = ".refine-export.json"
"""The file that lists, by file name, the hashes of what an export wrote."""
_SEAL = re.compile(rb"<!-- refine (\w+) -->\n")
_UNSEALED_REPORT = re.compile(
    rb'\s*<!doctype html>\n.*\n<main>\n<p class="note">refine \xc2\xb7 .*</html>\s*', re.DOTALL
)


def check_report(file: Path) -> None:
    """Refuses a file that is the user's. A report begins with the hash of its rest, unless release 0.1 wrote it."""
    if file.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report's name must end in .html, so that it replaces nothing else: {file}")
    if not os.path.lexists(file):
        return
    content = file.read_bytes() if file.is_file() else b""
    seal = _SEAL.match(content)
    if not (_hash(content[seal.end() :]) == seal[1].decode() if seal else _UNSEALED_REPORT.fullmatch(content)):
        raise InputError(f"{file} is not as refine wrote it, so it is kept. Remove it, or choose another --html")


def write_report(page: str, file: Path) -> None:
    check_report(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    content = page.encode()
    replace_bytes(file.resolve(), f"<!-- refine {_hash(content)} -->\n".encode() + content)


def write_exports(comparison: Comparison, folder: Path) -> None:
    """Writes the exports. The folder may be a paper's own, so a user's file is kept and ours is written beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    files, known = _files(comparison), _written_before(folder)
    places = {name: _place(folder / name, content, known) for name, content in files.items()}
    hashes = {places[name].name: [_hash(content)] for name, content in files.items()}
    # Both hashes stand while the files change, so that a crash leaves each of them known as ours.
    _save_hashes(folder, known | {name: [*known.get(name, []), *new] for name, new in hashes.items()})
    for name, content in files.items():
        replace_bytes(places[name].resolve(), content)
    _save_hashes(folder, known | hashes)
    for name, place in places.items():
        if place.name != name:
            notice(f"{folder / name} is not as refine wrote it, so it is kept. This comparison's is {place.name}.")
    table_files = (f"{table.name}.{kind}" for table in all_tables(comparison) for kind in ("md", "tex", "csv"))
    others = dict.fromkeys(name for name in (*table_files, *FIGURE_FILES, *known) if name not in files.keys() | hashes)
    if stale := [name for name in others if os.path.lexists(folder / name)]:
        notice(f"These files in {folder} are not of this comparison, and were left as they are: {', '.join(stale)}.")


def _files(comparison: Comparison) -> dict[str, bytes]:
    paragraphs = [comparison.methods, *(f"Warning: {each.text}" for each in comparison.warnings)]
    texts = {
        "comparison.json": comparison.model_dump_json(indent=2) + "\n",
        "methods.md": "\n\n".join(map(markdown_text, paragraphs)) + "\n",
        "methods.tex": "\n\n".join(map(latex_text, paragraphs)) + "\n",
    }
    for table in all_tables(comparison):
        if table.rows:
            texts[f"{table.name}.md"], texts[f"{table.name}.tex"] = markdown(table), latex(table)
            # Without the mark, Excel reads the file in a legacy encoding.
            texts[f"{table.name}.csv"] = "\ufeff" + comma_separated(table)
    return {name: text.encode() for name, text in texts.items()} | figure_files(comparison)


def _written_before(folder: Path) -> dict[str, list[str]]:
    """Returns the hashes of earlier exports. If the folder lists none, they are worked out from `comparison.json`."""
    with suppress(OSError, ValidationError):
        return TypeAdapter(dict[str, list[str]]).validate_json((folder / _HASHES).read_bytes())
    with suppress(OSError, ValidationError):
        stored = (folder / "comparison.json").read_bytes()
        files = _files(Comparison.model_validate_json(stored)) | {"comparison.json": stored}
        return {name: [_hash(content)] for name, content in files.items()}
    return {}


def _place(file: Path, content: bytes, known: dict[str, list[str]]) -> Path:
    beside = file.with_suffix(f".refine{file.suffix}")
    for place in (file, beside):
        ours = [_hash(content), *known.get(place.name, [])]
        if not os.path.lexists(place) or (place.is_file() and _hash(place.read_bytes()) in ours):
            return place
    raise InputError(f"neither {file} nor {beside} is as refine wrote it. Remove one, or choose another --export")


def _save_hashes(folder: Path, hashes: dict[str, list[str]]) -> None:
    replace_bytes(folder / _HASHES, json.dumps(hashes, indent=2, sort_keys=True).encode() + b"\n")


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


_LATEX = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        **{mark: f"{{{mark}}}" for mark in "[]*"},  # After a row's end they would be read as its options.
        **{mark: f"${mark}$" for mark in "<>|"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "–": "--",
        "−": "$-$",
        "’": "'",
    }
)


def markdown(table: ResultTable) -> str:
    def row(cells: tuple[Cell, ...]) -> str:
        return f"| {' | '.join(markdown_text(cell) if isinstance(cell, str) else cell.text for cell in cells)} |"

    rule = f"| {' | '.join('---:' if is_numeric else '---' for is_numeric in table.numeric)} |"
    lines = [f"## {table.title}", "", row(table.columns), rule, *map(row, table.rows)]
    return "\n".join([*lines, *(["", markdown_text(table.note)] if table.note else []), ""])


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", _one_line(text))


def latex(table: ResultTable) -> str:
    """Returns the table in LaTeX, for a document that uses the package booktabs."""

    def row(cells: tuple[Cell, ...]) -> str:
        texts = (
            latex_text(c) if isinstance(c, str) else re.sub(r"(?<!-)-(?=\d)", "$-$", latex_text(c.text)) for c in cells
        )
        return rf"    {' & '.join(texts)} \\"

    lines = [
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{latex_text(f'{table.title}. {table.note}')}}}",
        rf"  \label{{tab:{table.name}}}",
        rf"  \begin{{tabular}}{{{''.join('r' if is_numeric else 'l' for is_numeric in table.numeric)}}}",
        r"    \toprule",
        row(table.columns),
        r"    \midrule",
        *map(row, table.rows),
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])


def latex_text(text: str) -> str:
    return _one_line(text).translate(_LATEX)


def comma_separated(table: ResultTable) -> str:
    """Returns the table as CSV. Figures are unrounded, rates are fractions, and what is unknown is empty."""
    file = io.StringIO()
    writer, headings = csv.writer(file), list[str]()
    for column, cell in zip(table.columns, table.rows[0], strict=True):
        headings += [f"{column} low", f"{column} high"] if isinstance(cell, Range) else [column]
    for row in (headings, *table.rows):
        writer.writerow([value for cell in row for value in _values(cell)])
    return file.getvalue()


def _values(cell: Cell) -> tuple[str | float | None, ...]:
    if isinstance(cell, Range):
        return cell.value or (None, None)
    if isinstance(cell, Number):
        return (cell.value,)
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
    return (re.sub(r"""(^|;)(?=[\s"]*[=+\-@＝＋－＠])""", r"\1'", _one_line(cell)) if cell != "-" else "",)


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))
