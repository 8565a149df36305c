import pytest

import refine
from refine.analysis import exports as paper
from tests.studies import write_run


@pytest.fixture
def runs(tmp_path):
    return [write_run(tmp_path / name, {name: "+-o"}) for name in ("first", "second")]


@pytest.mark.parametrize("has_hashes", [True, False])
def test_an_export_replaces_only_what_is_still_ours(runs, tmp_path, capsys, monkeypatch, has_hashes):
    monkeypatch.setattr(paper, "figure_files", lambda comparison: {})  # They are slow to draw, and only more bytes.
    (folder := tmp_path / "paper").mkdir()
    (folder / "methods.tex").write_text("By hand")
    refine.compare(runs[0], export=folder)
    assert "This comparison's is methods.refine.tex" in capsys.readouterr().err
    (folder / "scores.md").write_text(edited := (folder / "scores.md").read_text() + "A remark")
    if not has_hashes:
        (folder / ".refine-export.json").unlink()
        (folder / "methods.refine.tex").unlink()
    refine.compare(runs[1], export=folder)
    assert [(folder / name).read_text() for name in ("methods.tex", "scores.md")] == ["By hand", edited]
    for name in ("methods.refine.tex", "scores.refine.md", "scores.csv", "methods.md", "comparison.json"):
        assert "second" in (folder / name).read_text()


def test_a_report_replaces_only_an_unedited_report(runs, tmp_path):
    file = tmp_path / "index.html"
    refine.compare(runs[0], html=file)
    refine.compare(runs[1], html=file)
    page = file.read_text()
    assert "<h1>second passes" in page
    for own in ("<!doctype html>\n<html>Mine</html>", page.replace("<h1>", "<h1>Draft: ")):
        file.write_text(own)
        with pytest.raises(refine.InputError, match="is not as refine wrote it, so it is kept"):
            refine.compare(runs[0], html=file)
        assert file.read_text() == own
    file.write_text(page.partition("\n")[2])  # As release 0.1 wrote it.
    paper.write_report("new", file)
    assert file.read_text().endswith("-->\nnew")
