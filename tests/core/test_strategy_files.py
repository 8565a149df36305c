import re
from pathlib import Path

import pytest

from refine import InputError
from refine.core.spec import parse_spec
from refine.strategy.loading import build
from tests.queues import records

MINE = """
import dspy
import refine


class Mine(dspy.Module):
    def __init__(self, tries=1, hint: str = ""):
        self.write = dspy.Predict(refine.Write)
        self.tries, self.hint = tries, hint

    def forward(self, request, notes=""):
        return self.write(request=request, notes=self.hint)
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "restores-the-path")
    return tmp_path


def test_a_file_nests_and_takes_settings_under_any_name(here):
    (here / "my (new), one.py").write_text(MINE)
    program = build(parse_spec("""repair("my (new), one.py:Mine"(tries=4, hint='say "a, b"'), rounds=2)""")).deepcopy()
    assert (program.inner.tries, program.inner.hint) == (4, 'say "a, b"')
    assert build(parse_spec("my (new), one.py")).tries == 1


@pytest.mark.parametrize(
    ("source", "text", "message"),
    [
        (None, "my.py", "cannot read my.py: No such file"),
        ("import dspy\nclass (", "my.py", "my.py, line 2: SyntaxError"),
        ("\n\nimport no_such_library", "my.py", "my.py, line 3: ModuleNotFoundError"),
        ("raise SystemExit('one\\ntwo')", "my.py", "my.py, line 1: SystemExit: one two"),
        ("from refine.programs.direct import Direct", "my.py", "defines no strategy"),
        (MINE + "class Other(Mine): pass", "my.py", "defines Mine, Other; name one, as in my.py:Other"),
        (MINE, "my.py:Mien", "did you mean 'Mine'"),
        (MINE, "my.py(tries=many)", "valid integer"),
        (MINE.replace("tries=1", "tries"), "my.py", "my.py: TypeError: .* 'tries'"),
        (MINE.replace("= tries, hint", "= 1 / 0"), "repair(my.py)", "my.py, line 9: ZeroDivisionError"),
        (MINE, "my.py(hint='a)", "a quote is not closed"),
    ],
    ids=range(11),
)
def test_a_broken_file_gets_one_line_with_its_place(here, source, text, message):
    if source:
        (here / "my.py").write_text(source)
    with pytest.raises(InputError, match=message) as raised:
        build(parse_spec(text))
    assert "\n" not in str(raised.value)


def test_a_resume_knows_the_file_by_any_path_and_notices_a_change(run, model, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "restores-the-path")
    (tmp_path / "my.py").write_text(f"import my_neighbour\n{MINE}")
    (tmp_path / "my_neighbour.py").write_text("A = 1")
    (tmp_path / "link").symlink_to(tmp_path)
    first = run(strategies=[f"'{tmp_path}/my.py'(hint=HINT)"])
    assert [(record["arm"], record["outcome"]) for record in records(first.folder)] == [("my.py(hint=HINT)", "pass")]
    assert "HINT" in model.requests[0].question
    assert run(strategies=[f"'{tmp_path}/link/my.py'(hint=HINT)"]).arms == first.arms
    (tmp_path / "my_neighbour.py").write_text("A = 2")
    with pytest.raises(InputError, match=r"file_hash of my\.py"):
        run(strategies=[f"'{tmp_path}/my.py'(hint=HINT)"])
    assert len(model.requests) == 1


@pytest.mark.parametrize("example", [0, 1])
def test_the_manuals_example_runs(run, tmp_path, example):
    page = (Path(__file__).parents[2] / "docs/strategies/own-strategy.md").read_text()
    (tmp_path / "my.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[example])
    assert run(strategies=[tmp_path / "my.py"]).arms[0].passed == 1


@pytest.mark.parametrize(
    ("neighbour", "top", "inside"),
    [
        ("hints.py", "import hints", "pass"),
        ("hints.py", "", "import hints"),
        ("hints.py", "import importlib", "hints = importlib.import_module('hints')"),
        ("kit/hints.py", "from kit import hints", "pass"),
        ("kit/hints.py", "", "import kit.hints; hints = kit.hints"),
        ("kit/hints.py", "", "import kit.hints as hints"),
    ],
)
def test_each_file_runs_its_own_neighbours_as_they_are_now(here, neighbour, top, inside):
    def write(folder, word):
        (here / folder / neighbour).parent.mkdir(parents=True, exist_ok=True)
        (here / folder / neighbour).write_text("def word():\n    from words import WORD\n    return WORD")
        (here / folder / "words.py").write_text(f"WORD = {word!r}")
        (here / folder / "json.py").write_text("raise SystemExit('a neighbour hid a library')")
        forward = f"    def forward(self):\n        {inside}\n        return hints.word()"
        (here / folder / "my.py").write_text(f"import dspy, json\n{top}\nclass Mine(dspy.Module):\n{forward}")
        return build(parse_spec(f"{folder}/my.py")), parse_spec(f"{folder}/my.py").file_hash()

    (first, before), (second, _) = write("a", "one"), write("b", "two")
    assert (first(), second()) == ("one", "two")
    edited, after = write("a", "six")
    assert (edited(), first()) == ("six", "one")
    assert before != after
