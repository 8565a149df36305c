import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refine.core import limits
from refine.core.errors import InputError
from refine.core.suites import load_suite
from refine.core.task import Policy, Suite, Task
from refine.domains.terraform.suites import table

IAC_EVAL = Path(__file__).parents[5] / "shared/data/iac-eval-v1/data.csv"
REGO = 'package p\n\nmain if input.name in {"a", "b"}; true\n'
HEADER = ["id", "prompt", "policy", "difficulty", "tags"]
ROWS = [["1", 'Une file "été",\nvite; merci', REGO, "3", "a, b"], ["2", "A bucket", REGO, "", ""]]
POLICY = Policy(modules={"policy.rego": REGO})
EXPECTED = Suite(
    name="tâches à faire",
    tasks=(
        Task(id="1", prompt=ROWS[0][1], policy=POLICY, difficulty=3, tags=("a", "b")),
        Task(id="2", prompt="A bucket", policy=POLICY),
    ),
)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def load(folder, content, suffix=".csv"):
    path = folder / f"tâches à faire{suffix}"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return table.read(path)


PLAIN = as_csv([HEADER, *ROWS])
JSON_LINES = "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in ROWS)
SAVED = {
    "plain": (".csv", PLAIN),
    "byte-order mark": (".CSV", PLAIN.encode("utf-8-sig")),
    "Excel's Unicode text": (".txt", as_csv([HEADER, *ROWS], delimiter="\t").replace("\n", "\r\n").encode("utf-16")),
    "CR": (".csv", PLAIN.replace("\n", "\r")),
    "semicolons": (".csv", "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";")),
    "other headings": (".csv", as_csv([["Task ID", " PROMPT ", "Rego-Policy", "Difficulty", "Tags"], *ROWS])),
    "title and empty rows": (".csv", as_csv([["Prompt", ""], [], HEADER, ["", " "], *ROWS, []])),
    "repeated header": (".csv", as_csv([HEADER, ROWS[0], HEADER, ROWS[1]])),
    "floats": (".csv", as_csv([HEADER, ["1.0", *ROWS[0][1:3], "3.0", "a;b"], ["2.0", *ROWS[1][1:3]]])),
    "xlsx": (".xlsx", as_xlsx([["Notes"]], [["Title"], [], HEADER, [1, *ROWS[0][1:3], 3.0, "a,b", "note"], ROWS[1]])),
    "JSON Lines": (".jsonl", JSON_LINES.replace("\n", "\r\n\r\n").encode("utf-16")),
    "JSON list": (".json", json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=2)),
    "exponent": (".csv", PLAIN.replace(",3,", ",3.00E+00,")),
    "JSON types": (".jsonl", JSON_LINES.replace('"a, b"', '["a", "b"]').replace('"3"', "3.0").replace(': ""', ": NaN")),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_gives_the_same_suite_however_it_was_saved(tmp_path, form):
    suffix, content = SAVED[form]
    suite = load(tmp_path, content, suffix)
    assert suite == EXPECTED
    assert suite.digest() == EXPECTED.digest()


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        (".csv", " \n", "is empty"),
        (".csv", "prompt,policy\n", "holds no tasks"),
        (".csv", PLAIN.replace("prompt", "Promt"), "no 'prompt' column; the nearest is 'Promt'"),
        (".csv", "prompt;Rego intnt\na;b\n", "no 'policy' column; the nearest is 'Rego intnt'"),
        (".csv", "x;y\n1;2\n", "no 'prompt' column; found 'x', 'y'"),
        (".csv", "prompt,policy,Prompt\n", "line 1: 'Prompt' is a second 'prompt' column"),
        (".csv", "id,prompt,policy\na,x,package p\na,y,package p\n", "line 3: the id 'a' is already used at .*line 2"),
        (".csv", 'prompt,policy\n"a\nb",package p\n,package p\n', "line 4: 'prompt' is empty"),
        (".csv", "prompt,policy\na, b,package p\n", "line 2: 3 cells under 2 headings"),
        (".csv", 'prompt,policy\na,"package p\nb,package q\n', "line 2: broken quotes"),
        (".csv", "prompt,policy\na,policies/a.rego\n", "line 2: 'policy' must be Rego"),
        (".csv", "prompt,policy,difficulty\na,package p,2.5\n", "line 2: 'difficulty' is '2.5'; expected a whole"),
        (".csv", "prompt,policy,split\na,package p,dev\n", "line 2: 'split' is 'dev'; expected 'train'"),
        (".csv", "prompt,policy,has_starting_state\na,package p,True\n", "line 2: 'has_starting_state' is set"),
        (".csv", PLAIN.encode("cp1252"), "line 2: not UTF-8"),
        (".jsonl", JSON_LINES[:-9], "line 2: not JSON"),
        (".jsonl", "[1]", "item 1: not a JSON object"),
        (".jsonl", JSON_LINES.replace('"3"', "Infinity"), "line 1: 'difficulty' is 'Infinity'"),
        (".jsonl", '{"prompt": ["a"], "policy": "package p"}', "line 1: 'prompt' must be text"),
        (".xlsx", PLAIN, "not a readable xlsx"),
        (".xlsx", as_xlsx([HEADER, *ROWS], [HEADER, *ROWS]), "both have the columns"),
        (".xlsx", as_xlsx([HEADER, [1, "x" * 40_000, REGO]]), "row 2: a cell was cut"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_bad_table_is_refused_in_one_line_with_file_place_and_cause(tmp_path, suffix, content, message):
    with pytest.raises(InputError, match=f"tâches à faire.*{message}") as refusal:
        load(tmp_path, content, suffix)
    assert "\n" not in str(refusal.value)


def test_a_misspelt_optional_column_is_pointed_out(tmp_path, capsys):
    load(tmp_path, PLAIN.replace("difficulty", "dificulty"))
    assert "'dificulty' is not read; did you mean 'difficulty'?" in capsys.readouterr().err


def test_ids_that_are_not_all_whole_numbers_stay_as_written(tmp_path):
    suite = load(tmp_path, "id,prompt,policy\n1.0,a,package p\n1.1,b,package p\n")
    assert [task.id for task in suite.tasks] == ["1.0", "1.1"]


def test_a_long_cell_loads_up_to_the_limit(tmp_path):
    longest = "x" * limits.PROMPT_BYTES
    assert load(tmp_path, f"prompt,policy\n{longest},package p\n").tasks[0].prompt == longest
    with pytest.raises(InputError, match="line 2: 'prompt' is over the limit of 1 MiB"):
        load(tmp_path, f"prompt,policy\n{longest}x,package p\n")


def test_too_large_a_file_or_too_many_tasks_are_refused(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.SUITE_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 256 MiB"):
        load_suite(str(tmp_path / "huge.csv"))
    monkeypatch.setattr(limits, "TASKS", 1)
    with pytest.raises(InputError, match="over the limit of 1 tasks"):
        load(tmp_path, PLAIN)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    prompts=st.lists(st.text("ab é,;\t|\"'\n\u2028{").filter(str.strip), min_size=1, max_size=4),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_any_prompt_survives_any_dialect(tmp_path_factory, prompts, delimiter, encoding, line_end):
    text = as_csv([["prompt", "policy"], *([prompt, REGO] for prompt in prompts)], delimiter=delimiter)
    suite = load(tmp_path_factory.getbasetemp(), text.replace("\n", line_end).encode(encoding))
    assert [(task.prompt, task.policy) for task in suite.tasks] == [(prompt.strip(), POLICY) for prompt in prompts]


@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(form=st.sampled_from(list(SAVED)), at=st.floats(0, 1), cut=st.integers(0, 9), junk=st.binary(max_size=4))
def test_a_damaged_table_loads_or_is_refused_in_one_line(tmp_path_factory, form, at, cut, junk):
    suffix, content = SAVED[form]
    content = content if isinstance(content, bytes) else content.encode()
    start = int(at * len(content))
    try:
        assert load(tmp_path_factory.getbasetemp(), content[:start] + junk + content[start + cut :], suffix).tasks
    except InputError as error:
        assert "\n" not in str(error)


def test_reading_a_table_imports_no_heavy_library(tmp_path):
    (tmp_path / "a.csv").write_text(PLAIN)
    script = "import sys, refine; refine.load_suite('a.csv'); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert not {"pandas", "numpy", "openpyxl", "huggingface_hub", "dspy"} & set(imported)


@pytest.mark.skipif(not IAC_EVAL.exists(), reason="IaC-Eval's data.csv is not beside the repository")
def test_iac_eval_v1_loads_whole_on_its_own_toolchain():
    suite = load_suite(str(IAC_EVAL))
    assert suite.toolchain == "iac-eval-v1"
    assert [task.id for task in suite.tasks] == [f"task-{n}" for n in range(1, 459)]
    assert all(task.reference and task.resources and task.difficulty for task in suite.tasks)
    assert "aws_route53_query_log" in suite.tasks[0].resources


@pytest.mark.parametrize(
    ("headings", "convention"),
    [("Rego intent,x", "all-true"), ("rego_policy,opa_input_path", "main"), ("rego_policy,x", None)],
)
def test_a_benchmarks_format_states_its_convention_and_moves_no_hash(tmp_path, headings, convention):
    (tmp_path / "t.csv").write_text(f"prompt,{headings}\nAsk,package p,y\n")
    (task,) = load_suite(tmp_path / "t.csv").tasks
    assert task.policy.convention == convention
    assert task.digest() == Task(id="task-1", prompt="Ask", policy=Policy(modules=task.policy.modules)).digest()
