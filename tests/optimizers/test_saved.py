import json
import subprocess
import sys

import pytest

import refine
from refine.records.prompts import predictors, prompts_of
from tests.command_line import refine_command
from tests.tuned import CURE, built, tuned, write_tuned

OWN = """
import pathlib, dspy, refine
pathlib.Path(__file__).with_name("ran").touch()

class Mine(dspy.Module):
    def __init__(self):
        self.write = dspy.Predict(refine.Write)

    def forward(self, request, notes=""):
        return self.write(request=request, notes=notes)
"""


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("spec", "names"),
    [
        *((spec, ["write"]) for spec in ("direct", "few-shot", "cot", "rag", "repair(best-of-n(rag), rounds=2)")),
        ("react-mcp(steps=2)", ["act", "write"]),
        ("schema(prune=true)", ["pick", "fill"]),
    ],
)
def test_prompts_come_back_under_names_that_saved_files_rely_on(tmp_path, spec, names):
    file = write_tuned(tmp_path / "tuned.json", spec)
    assert list(json.loads(file.read_text())["predictors"]) == names
    assert prompts_of(built(file)) == prompts_of(tuned(spec)) != prompts_of(built(spec))


def test_predictors_of_one_name_are_told_apart():
    program = built("repair")
    program.second = built("direct")
    assert list(predictors(program)) == ["inner.write", "second.write"]


def test_a_saved_seed_is_folded_in_with_what_it_saw(tmp_path):
    first = write_tuned(tmp_path / "first.json", "cot", trained_on={"a": "One"}, saw_answer_key=True)
    second = write_tuned(tmp_path / "second.json", f"repair({first}, rounds=2)", trained_on={"a": "Two"})
    first.unlink()
    content = json.loads(second.read_text())
    assert (content["strategy"], content["saw_answer_key"]) == ("repair(cot, rounds=2)", True)
    assert content["trained_on"] == {"a": "Two", "other/a": "One"}
    assert built(second).rounds == 2


def test_a_python_file_runs_only_if_the_user_names_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.py").write_text(OWN)
    file = write_tuned(tmp_path / "tuned.json", f"repair({tmp_path / 'my.py'})")
    assert str(tmp_path) not in file.read_text()
    (tmp_path / "ran").unlink()
    (tmp_path / "my.py").write_text(f"{OWN}# Not the module that is already loaded.")
    with pytest.raises(refine.InputError, match=r"needs the file my\.py.*'tuned\.json\(repair\(my\.py\)\)'"):
        built("tuned.json")
    assert not (tmp_path / "ran").exists()
    assert built("tuned.json(repair(my.py))").inner.write.signature.instructions == CURE
    assert (tmp_path / "ran").exists()


def test_a_command_is_neither_saved_nor_taken_from_the_file(tmp_path):
    file = write_tuned(tmp_path / "tuned.json", "react-mcp(server='env MARK_COMMAND')")
    assert "MARK_COMMAND" not in file.read_text()
    for strategy in (json.loads(file.read_text())["strategy"], "repair(react-mcp(server=true))"):
        edit(file, strategy=strategy)
        with pytest.raises(refine.InputError, match="needs the setting server of react-mcp"):
            built(file)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda file: file.unlink(), "cannot read"),
        (lambda file: file.write_text(file.read_text()[:200]), "is damaged: Invalid JSON"),
        (lambda file: file.write_text('{"write": {"demos": []}}'), "is not a program that `refine optimize` saved"),
        (lambda file: edit(file, format=2, predictors=None), "has format 2; upgrade refine"),
        (lambda file: edit(file, predictors={"write": {}}), "instructions Field required"),
        (lambda file: edit(file, strategy="react"), "prompts for write, and the strategy's predictors are act, write"),
        (lambda file: edit(file, strategy="dirct"), "did you mean 'direct'"),
        (lambda file: edit(file, strategy=str(file)), "needs the file"),
        (lambda file: file.write_text(file.read_text().replace('"answer"', '"x\\ny"')), "which write lacks"),
    ],
)
def test_a_bad_file_gets_one_line(tmp_path, capsys, damage, said):
    file = write_tuned(tmp_path / "tuned.json")
    damage(file)
    status, out, err = refine_command(capsys, "export", file)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert said in err and "tuned.json" in err


@pytest.mark.parametrize("spec", ["direct", "few-shot(shots=2)", "cot", "repair(few-shot)"])
def test_the_export_is_what_the_model_is_sent(attempt, model, tmp_path, capsys, spec):
    file = write_tuned(tmp_path / "tuned.json", spec)
    assert attempt(str(file)).outcome == "pass"
    (sent,) = model.requests
    assert CURE in sent.messages[0] and "MARK_DEMONSTRATION" in sent.text
    assert refine.export(file, request=sent.question) == {"write": sent.body["messages"]}
    assert ("not the whole strategy" in capsys.readouterr().err) == spec.startswith("repair")


def test_a_new_process_exports_an_agent_with_blanks_for_its_inputs(tmp_path):
    write_tuned(tmp_path / "my tuned.json", "react")
    command = [sys.executable, "-m", "refine", "export", "my tuned.json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    messages = json.loads(done.stdout)
    assert messages["write"][-1]["content"] == "## Documentation\n{{documentation}}\n\n## Request\n{{request}}"
    assert messages["act"][0]["content"].startswith(CURE)
    assert "not the whole strategy" in done.stderr
