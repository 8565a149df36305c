"""`refine verify` on a user's own folder: what it reads of the disk, and the values that it takes."""

import pytest
from click.testing import CliRunner

import refine
from refine.cli.printing import echo
from refine.cli.verify import command, describe
from refine.core.errors import InputError
from refine.core.task import Task
from refine.core.verdict import Diagnostic, Verdict
from refine.domains.terraform.answers import read_answer

NAMED = 'variable "name" {}\nresource "aws_sqs_queue" "q" { name = var.name }\n'
UNRELATED = [".env", ".git/config", ".terraform/modules/a/main.tf", "terraform.tfstate", "dump.sql", "old/main.tf"]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    ("code", "needed"),
    [
        ('locals { a = file("${path.module}/.version") }', [".version"]),
        ('locals { a = fileexists("a.txt") }', ["a.txt"]),
        ('locals { a = templatefile("${path.module}/t/${var.a}.tpl", {}) }', ["t/a.tpl", "t/b.tpl"]),
        ('variable "a" { default = "t/a.tpl" }\nlocals { a = file("${path.module}/${var.a}") }', ["t/a.tpl"]),
        ('locals { a = file(format("%s/a.json", path.module)) }', ["a.json"]),
        ('locals {\n in = "${path.module}/t"\n a = file("${local.in}/a.tpl")\n}', ["t/a.tpl"]),
        ('locals { a = fileset(path.module, "site/**/*.{html,css}") }', ["site/a.html", "site/b/c.css"]),
        ('data "archive_file" "a" { source_dir = "${path.module}/src" }', ["src/.rc", "src/lib/a.py"]),
        ('module "a" { source = "../m" }', ["../m/main.tf"]),
        ('resource "aws_s3_object" "a" {\n key = ".env"\n content = "*"\n}', []),
    ],
)
def test_only_what_the_program_needs_is_read(tmp_path, code, needed):
    folder = write(tmp_path / "app", {"main.tf": code + "\n", **dict.fromkeys([*UNRELATED, *needed], "")})
    answer, files = read_answer(folder)
    assert (answer, sorted(files)) == (f"# ==> main.tf <==\n{code}\n", needed)


def test_a_file_elsewhere_in_the_repository_is_read(tmp_path):
    write(tmp_path, {".git/HEAD": "", "shared/a.json": "1", "app/main.tf": 'locals { a = file("../shared/a.json") }'})
    assert read_answer(tmp_path / "app")[1] == {"../shared/a.json": b"1"}


def test_no_path_or_link_reaches_a_file_outside_the_programs_folders(tmp_path):
    write(tmp_path, {"secret.txt": "a", "private/key": "a", "shared.tf": "locals {}"})
    paths = ["../secret.txt", f"{tmp_path}/secret.txt", "link.txt", "linked/key", ".git/config", "terraform.tfstate"]
    code = "".join(f'output "a{index}" {{ value = file("{path}") }}\n' for index, path in enumerate(paths))
    code += 'locals { a = fileset("..", "**") }\nmodule "a" { source = "../private" }\n'
    folder = write(tmp_path / "app", {"main.tf": code, **dict.fromkeys(UNRELATED, "")})
    for name, target in {"link.txt": "secret.txt", "linked": "private", "shared.tf": "shared.tf"}.items():
        (folder / name).symlink_to(tmp_path / target)
    answer, files = read_answer(folder)
    assert ("locals {}" in answer, files) == (True, {})
    (folder / "secret.tf").symlink_to(tmp_path / "secret.txt")
    with pytest.raises(InputError, match="links to a file that is no Terraform code"):
        read_answer(folder)


def test_modules_above_the_folder_plan_with_their_files_and_leave_nothing(warm_verifier, tmp_path):
    files = {
        "main.tf": 'resource "aws_sqs_queue" "q" { name = file("${path.module}/.name") }\n',
        ".name": "jobs",
        "envs/prod/main.tf": 'module "a" { source = "../../" }\nmodule "b" { source = "../../envs/common" }\n',
        "envs/common/main.tf": 'terraform { required_version = "0.12" }\nmodule "c" { source = "../.." }\n',
    }
    answer, others = read_answer(write(tmp_path, files) / "envs/prod")
    changes = warm_verifier.plan(Task(id="", prompt="", files=others), answer)["resource_changes"]
    assert [change["change"]["after"]["name"] for change in changes] == ["jobs", "jobs"]
    assert warm_verifier.verify(Task(id="", prompt=""), answer).cause == "MISSING_FILE"


@pytest.mark.usefixtures("whole_verifier")
def test_values_come_from_files_and_then_from_options(tmp_path):
    code = NAMED + 'variable "tags" { type = map(string) }\noutput "tags" { value = var.tags }\n'
    rules = 'package main\nmain if {\ninput.variables.name.value == "007"\ninput.variables.tags.value.a == "b"\n}\n'
    files = {"app/main.tf": code, "app/terraform.tfvars": 'name = "a"', "p.rego": rules, "v.tfvars": 'name = "b"'}
    write(tmp_path, files)
    app, policy, values = (str(tmp_path / name) for name in ("app", "p.rego", "v.tfvars"))
    options = ["--var-file", values, "--var", "name=007", "--var", 'tags={ a = "b" }']
    assert CliRunner().invoke(command, [app, "--policy", policy, *options]).output.startswith("pass")
    assert refine.verify(app, policy=policy, var={"name": "007", "tags": {"a": "b"}}).outcome == "pass"
    assert refine.verify(app, policy=policy, var={"tags": {"a": "b"}}, var_files=[values]).stage == "opa"
    unset = refine.verify(app)
    assert (unset.outcome, "--var" in unset.diagnostics[-1].detail) == ("undecided", True)
    refused = refine.verify(app, var={"name": "hunter2!", "tags": {}})
    assert (refused.outcome, "hunter2" in refused.model_dump_json()) == ("fail", False)


def test_a_value_that_the_program_itself_spells_out_is_not_hidden(warm_verifier):
    task = Task(id="t", prompt="", files={"terraform.tfvars": b'name = "favourite_colour"'})
    verdict = warm_verifier.verify(task, 'variable "name" {}\nresource "aws_sqs_queue" "a" { favourite_colour = 1 }')
    assert '"favourite_colour"' in verdict.diagnostics[0].detail


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"var": {"nme": "a"}}, "did you mean 'name'"),
        ({"var": {"ids": "[a"}}, "no HCL expression"),
        ({"var_files": ["absent.tfvars"]}, "cannot read absent.tfvars"),
        ({"var_files": "a.tfvars"}, "a list of files"),
    ],
)
def test_values_that_cannot_be_used_are_refused(tmp_path, values, said):
    write(tmp_path, {"main.tf": NAMED + 'variable "ids" { type = list(string) }\n'})
    with pytest.raises(InputError, match=said):
        refine.verify(tmp_path, **values)


def test_all_that_a_verdict_notes_is_shown_and_steers_no_terminal(capsys):
    notes = {"warnings": ("no \x1b[2Jtags",), "lifted_pins": ("aws 5",), "notices": ("backend",), "reading": "fence 2"}
    for outcome in ("pass", "fail"):
        echo(describe(Verdict(outcome=outcome, diagnostics=(Diagnostic(summary="a\x07\rb"),), **notes)))
        shown = capsys.readouterr().out
        assert all(words in shown for words in ("Warnings:\n  no [2Jtags", "aws 5", "backend", "fence 2", "ab"))


def test_a_computed_path_above_the_folder_does_not_open_the_whole_repository(tmp_path):
    code = 'variable "a" { default = "src" }\ndata "archive_file" "a" { source_dir = "../${var.a}" }\n'
    write(tmp_path, {"app/main.tf": code, "src/a.py": "", "keys/a.pem": "", ".git/config": ""})
    assert set(read_answer(tmp_path / "app")[1]) == {"../src/a.py"}


def test_a_file_that_a_given_value_names_is_read(whole_verifier, tmp_path):
    code = NAMED.replace("var.name", "file(var.name)")
    app = write(tmp_path / "app", {"main.tf": code, "names/a.txt": "jobs"})
    assert refine.verify(app, var={"name": "names/a.txt"}).outcome == "pass"
