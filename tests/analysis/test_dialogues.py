import csv

import pytest
from rich.console import Console

import refine
from refine.analysis import summary_table, terminal
from refine.analysis.summary import summarize
from refine.records.folder import RunFolder
from tests.studies import write_run

CURVES = {"long": [(0.2,), (0.4, 0.6, 1.0)], "short": [(0.1, 0.3), (0.3, 0.5)], "silent": [(), ()]}
ASKED = [{"text": "A?", "answer": "yes", "claim": ("topology", "a", "b")}, {"text": "B?", "answer": "no"}]


def record(arm, n):
    curve = CURVES[arm][n]
    metrics = {"structure": n / 2, "structure.exact": n, "structure.planned": 1}
    rounds = {f"structure@{k}": value for k, value in enumerate(curve)}
    return {"metrics": metrics | rounds, "dialogue": ASKED[: max(0, len(curve) - 1)]}


@pytest.fixture
def run(tmp_path):
    settings = {"long": {"answers": "oracle"}, "short": {"answers": "model", "model": "openai/small"}}
    return write_run(tmp_path / "run", dict.fromkeys(CURVES, "o+"), settings=settings, record=record)


def printed(renderable):
    console = Console(width=80)
    with console.capture() as capture:
        console.print(renderable)
    return " ".join(capture.get().split())


def test_an_attempt_or_an_arm_that_stops_asking_keeps_its_last_score(run, tmp_path):
    found = refine.compare(run, export=tmp_path / "paper")
    rows = list(csv.DictReader((tmp_path / "paper/rounds.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["arm"], row["answers"], row["tasks"]) for row in rows] == [
        (arm, k, "2") for arm in ("long", "short") for k in "012"
    ]
    assert [float(row["mean"]) for row in rows] == pytest.approx([0.3, 0.4, 0.6, 0.2, 0.4, 0.4])
    assert {"rounds.pdf", "metrics.svg", "questions.tex"} <= {path.name for path in (tmp_path / "paper").iterdir()}
    assert "structure #1 2 0.600" in printed(terminal.render(found))


def test_a_curve_says_which_attempts_it_lacks(tmp_path):
    run = write_run(tmp_path / "run", {"a": "++"}, record=lambda arm, n: {"metrics": {"s@0": 0.0} if n else {"s@1": 1}})
    found = refine.compare(run)
    assert {name: (each.tasks, each.mean) for name, each in found.arms[0].metrics.items()} == {
        "s@0": (1, 0),
        "s@1": (2, 0.5),
    }
    assert found.warnings[0].text.startswith("s@0 is missing for 1 attempt of a")


def test_a_mark_is_counted_and_never_scored(run):
    found = refine.compare(run)
    assert {each.metric for each in found.agreement} == set(found.pairs[0].metrics) == {"structure"}
    assert not [name for arm in found.arms for name in arm.metrics if "." in name]
    assert "Of 6 structure scores, 3 gave only a bound. Of 6 structure scores, 0 compared texts" in found.methods


def test_arms_that_answer_with_their_own_models_differ_in_who_answered(tmp_path):
    for second, kinds in (("one", []), ("two", ["answers"])):
        settings = {"a": {"answers": "model", "model": "one"}, "b": {"answers": "model", "model": second}}
        found = refine.compare(write_run(tmp_path / second, {"a": "+", "b": "+"}, settings=settings))
        assert [each.kind for each in found.warnings] == kinds


def test_questions_are_counted_and_who_answered_is_said(run):
    found = refine.compare(run)
    long, short, silent = (arm.questions for arm in found.arms)
    assert (long.per_attempt, long.yes, short.yes, silent) == (1, 0.5, 1, None)
    assert long.by_axis == {"resources": 0, "topology": 0.5, "attributes": 0, "free": 0.5}
    assert [each.kind for each in found.warnings] == ["answers"]
    assert "short were answered by the model openai/small, which saw the reference" in found.methods
    assert list(refine.records(run)["questions"]) == [0, 2, 1, 1, 0, 0]
    shown = printed(summary_table.render(summarize(RunFolder(run))))
    assert "long 0.250 1.0 silent 0.250 -" in shown and "short 0.250 1.0" in shown
    assert "1 of 2 structure scores gave only a bound" in shown
