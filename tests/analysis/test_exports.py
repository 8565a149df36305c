import csv
import io
import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import refine
from refine.analysis import exports as exports
from refine.analysis.comparison_tables import Number, ResultTable
from tests.studies import write_run

seeded = settings(derandomize=True, max_examples=200, deadline=None)
names = st.text(st.sampled_from([*"=+-@;,\"'|\\`*_[]<>&%$#{}~^!()\t\n\r a1é"]), max_size=10)


def table(name):
    return ResultTable("any", "Any", (name, "figure"), ((name, Number("-1.0", -0.01)),))


@seeded
@given(names)
def test_no_cell_becomes_a_formula_whatever_the_list_separator(name):
    text = exports.comma_separated(table(name))
    assert list(csv.reader(io.StringIO(text)))[1][1] == "-0.01"
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell != "-0.01" and re.match(r"\s*[=+\-@]", cell)]


@seeded
@given(names)
def test_markdown_shows_a_name_as_it_is(name):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(exports.markdown(table(name)))
    cells = [[(part.type, part.content) for part in token.children] for token in tokens if token.type == "inline"]
    assert cells[3:] == [[("text", " ".join(name.split()))] if name.strip() else [], [("text", "-1.0")]]


@seeded
@given(names)
def test_latex_leaves_no_special_character_bare(name):
    known = r"\\[&%$#_{}]|\\text(backslash|asciitilde|asciicircum)\{\}|\$[<>|]\$|\{[\[\]*]\}"
    assert not set(re.sub(known, "", exports.latex_text(name))) & set("\\&%$#_{}~^[]<>|\n")


def test_the_export_has_every_table_in_three_forms_and_every_figure_in_two(tmp_path):
    run = write_run(tmp_path / "run", {"=a_1": "+-o", "tuned": "++o"}, settings={"tuned": {"trained_on": ["task-0"]}})
    refine.compare(run, export=tmp_path / "paper")
    files = {path.name: path.read_bytes() for path in (tmp_path / "paper").iterdir()}
    for table in ("scores", "pairs", "stages", "causes", "flow"):
        assert all(b"tuned (trained on 1 of 3)" in files[f"{table}.{form}"] for form in ("md", "tex", "csv"))
    first = next(csv.DictReader(io.StringIO(files["scores.csv"].decode("utf-8-sig"))))
    assert (first["arm"], float(first["pass@1"]), float(first["95% interval low"]) > 0) == ("'=a_1", 1 / 3, True)
    assert rb"=a\_1 & 33.3\% & 6.1--79.2\% & 1 & 3 \\" in files["scores.tex"]
    assert b"Warning: tuned was trained on" in files["methods.md"]
    drawn = [name.removesuffix(".svg") for name in files if name.endswith(".svg")]
    assert drawn and all(files[f"{name}.pdf"].startswith(b"%PDF") for name in drawn)


def test_what_is_left_of_another_comparison_is_named_and_kept(tmp_path, capsys):
    (paper := tmp_path / "paper").mkdir()
    for name in ("main.tex", "scores.tex", "pairs.tex", "significance.pdf"):
        (paper / name).write_text("earlier")
    refine.compare(write_run(tmp_path / "run", {"alone": "+-o"}), export=paper)
    assert "left as they are: pairs.tex, significance.pdf." in " ".join(capsys.readouterr().err.split())
    assert (paper / "pairs.tex").read_text() == "earlier" == (paper / "scores.tex").read_text()
