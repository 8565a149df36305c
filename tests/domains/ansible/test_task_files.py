"""Ansible tasks in YAML."""

import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from refine import InputError, load_suite
from refine.domains.ansible.scenario import Scenario

ASSERTIONS = "assertions:\n  - name: it is there\n    run: test -e /a\n"
TASK = f"prompt: Make /a.\n{ASSERTIONS}"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


def write(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    return folder / name


def test_a_folder_is_read_at_any_depth_in_natural_order(tmp_path):
    whole = (
        "difficulty: '3'\ntags: [cron, web]\nprompts: {3: Long., 1: Short., 2: Usual.}\n"
        "setup: {web: one, 'db1, lb': two}\nvars: {web1: &own {since: 2024-01-31, port: 81}, db: {<<: *own, port: 5}}\n"
        f"files: {{templates/a.j2: é}}\nreference: right\nnear_miss: not right\n{ASSERTIONS}"
    )
    write(tmp_path, "web/deep/t10.yml", whole)
    write(tmp_path, "web/deep/t2.yaml", TASK)
    write(tmp_path, "README.md", "Not a task.")
    write(tmp_path, ".github/ci.yml", "on: push")
    suite = load_suite(tmp_path)
    plain, task = suite.tasks
    assert (suite.domain, suite.toolchain) == ("ansible", "current")
    assert (plain.id, plain.prompt, plain.levels) == ("t2", "Make /a.", {})
    assert (task.id, task.tags, task.difficulty) == ("t10", ("web", "deep", "cron"), 3)
    assert (task.prompt, task.at(1).prompt, task.at(3).prompt) == ("Usual.", "Short.", "Long.")
    assert (task.reference, task.near_miss, task.files) == ("right", "not right", {"templates/a.j2": "é".encode()})
    scenario = Scenario.of(task)
    assert list(scenario.setup.items()) == [("web", "one"), ("db1, lb", "two")]
    assert scenario.vars["db"] == {"since": "2024-01-31", "port": 5}
    assert scenario.assertions[0].hosts == "all"


def test_a_file_from_windows_is_the_same_task(tmp_path):
    (tmp_path / "w").mkdir()
    (tmp_path / "w/t.yaml").write_bytes(TASK.replace("\n", "\r\n").encode("utf-16"))
    assert load_suite(tmp_path / "w").tasks == load_suite(write(tmp_path, "t.yaml", TASK)).tasks


def test_the_example_of_the_docs_is_a_task(tmp_path):
    page = (Path(__file__).parents[3] / "docs/ansible/tasks.md").read_text()
    (task,) = load_suite(write(tmp_path, "t.yaml", re.search(r"```yaml\n(.*?)```", page, re.S)[1])).tasks
    assert len(Scenario.of(task).assertions) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TASK + "referense: x", "line 5: unknown key 'referense'; did you mean 'reference'"),
        (TASK.replace("run:", "runs:"), "line 4: unknown key 'runs'; did you mean 'run'"),
        (TASK.replace("    run: test -e /a\n", ""), "line 3: 'run' is missing"),
        (TASK + "    hosts: web3", "line 5: .*unknown host or group 'web3'; did you mean 'web"),
        (TASK + "setup:\n  web: a\n  wbe: b", "line 7: .*did you mean 'web'"),
        (TASK + "setup:\n  web: a\n  web: b", "line 7: 'web' is already at line 6"),
        (TASK + "vars:\n  stagin: {a: 1}", "line 6: .*did you mean 'staging'"),
        (TASK + "vars:\n  web:\n    ports: {80: http}", "line 7: vars.web.ports: .*in quotes"),
        (TASK + "vars:\n  web:\n    a: {{ b }}", "line 7: .*in quotes"),
        (TASK + "vars:\n  web:\n    a: .nan", "line 7: .*nan"),
        (TASK + "reference:\n  - hosts: all", r"line 5: reference: expected text; write \|"),
        (TASK + "files:\n  ../up: x", "line 6: .*below the playbook's folder"),
        (TASK + "files: {a: x, a/b: y}", "both a file and a folder"),
        (TASK + "files: {playbook.yml: x}", "the answer is playbook.yml"),
        (TASK + "  - {name: it is there, run: ls}", "line 5: two assertions"),
        (TASK.replace("test -e /a", "true"), "line 4: assertions.run: expected text, not True"),
        (TASK.replace("test -e /a", "''"), "line 3: an assertion needs"),
        (TASK + "prompts: {1: a}", "either prompt, or prompts"),
        (ASSERTIONS, "either prompt, or prompts"),
        (ASSERTIONS + "prompts:\n  4: a", "line 5: .*one of 1, 2, 3"),
        ("prompt: a\nassertions: []", "line 2: no assertions"),
        ("prompt: a\n  b: c", "line 2: not YAML"),
        ("prompt: !!python/name:os.getcwd ''", "line 1: not YAML"),
        ("prompt: &a [*a]", "line 1: .*no finished anchor"),
        (TASK.replace("    run", "\trun"), "line 4: not YAML: a tab"),
        (TASK + "    hosts:", "line 5: assertions.hosts: it is empty"),
        (TASK + "difficulty: true", "line 5: difficulty: expected a valid integer"),
        ("- hosts: all", "is not a task"),
        ("# nothing", "is empty"),
        pytest.param(BOMB, "aliases written out, the file is over the limit", id="bomb"),
        pytest.param("a: " + "[" * 100_000, "nesting", id="deep"),
        pytest.param(f"prompt: {'a' * 1_100_000}\n{ASSERTIONS}", "line 1: prompt: over the limit", id="long"),
    ],
)
def test_a_mistake_gets_one_line_with_its_place(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"t\.yaml.*{message}") as raised:
        load_suite(write(tmp_path, "t.yaml", text))
    assert "\n" not in str(raised.value)


def test_two_files_of_one_name_are_refused(tmp_path):
    write(tmp_path, "a/t.yaml", TASK), write(tmp_path, "b/t.yaml", TASK)
    with pytest.raises(InputError, match="the id 't' is already used"):
        load_suite(tmp_path)


def test_a_folder_of_other_yaml_is_no_suite(tmp_path):
    write(tmp_path, "site.yml", "- hosts: all")
    with pytest.raises(InputError, match="is not a suite"):
        load_suite(tmp_path)


KEYS = st.sampled_from(["prompts", "setup", "vars", "files", "assertions", "tags", "web", "name", "run", 1, None])
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | st.binary(max_size=2)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.dictionaries(KEYS, st.recursive(LEAVES, lambda v: st.lists(v) | st.dictionaries(KEYS, v), max_leaves=5)))
def test_any_yaml_is_a_task_that_can_be_stored_or_is_refused(tmp_path_factory, changes):
    text = yaml.safe_dump(yaml.safe_load(TASK) | changes, sort_keys=False)
    try:
        (task,) = load_suite(write(tmp_path_factory.getbasetemp(), "any.yaml", text)).tasks
    except InputError as error:
        assert "any.yaml" in str(error)
    else:
        assert type(task).model_validate_json(task.model_dump_json()) == task
