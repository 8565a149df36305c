"""Finding a domain's stages, and running them in order."""

import dataclasses
import inspect
import pkgutil

import pytest

from refine.core.domains import all_domains, default_domain, domain_at
from refine.core.errors import InputError
from refine.core.stages import Answer, Stage, load_stages, run_stages
from refine.core.task import Task
from refine.core.verdict import Verdict


def ran(*checks):
    return run_stages([Stage(f"s{n}", check) for n, check in enumerate(checks)], Answer(Task(id="t", prompt=""), "x"))


def test_every_domain_has_the_stages_that_it_names():
    assert [each.name for each in all_domains()] == ["terraform", "ansible", "ops"]
    for each in all_domains():
        assert tuple(stage.name for stage in load_stages(each)) == each.stages


def test_every_function_that_a_domain_loads_lazily_exists():
    functions = [value for each in all_domains() for value in vars(each).values() if inspect.isfunction(value)]
    targets = [inspect.getclosurevars(each).nonlocals["target"] for each in functions if "lazy." in each.__qualname__]
    assert targets
    assert all(callable(pkgutil.resolve_name(target)) for target in targets)


def test_a_stage_that_is_not_installed_is_refused():
    with pytest.raises(InputError, match=r"did you mean 'terraform\.plan'"):
        load_stages(dataclasses.replace(default_domain(), stages=("plann",)))


def test_the_first_failure_ends_the_run_and_keeps_what_earlier_stages_reported():
    verdict = ran(
        lambda answer: answer.files.update(main=answer.reply),
        lambda answer: Verdict(outcome="pass", notices=("a",), does_nothing=True),
        lambda answer: Verdict(outcome="fail", cause=answer.files["main"], notices=("b",)),
        lambda answer: pytest.fail("a stage ran after a failure"),
    )
    assert verdict == Verdict(outcome="fail", stage="s2", cause="x", notices=("a", "b"), does_nothing=True)


@pytest.mark.parametrize("outcome", ["pass", "error"])
def test_a_pass_and_an_error_name_no_stage(outcome):
    assert ran(lambda answer: Verdict(outcome=outcome)) == Verdict(outcome=outcome)


def test_a_folder_belongs_to_the_first_domain_that_claims_it(tmp_path):
    assert domain_at(tmp_path) == domain_at(tmp_path / "reply.md") == default_domain().name
    (tmp_path / "playbook.yml").touch()
    assert domain_at(tmp_path) == domain_at(tmp_path / "site.YAML") == "ansible"
    (tmp_path / "main.tf").touch()
    assert domain_at(tmp_path) == "terraform"
