import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refine import InputError
from refine.records.manifest import Arm
from refine.runner.arms import labelled


def sweep(strategies=("direct",), models=("openai/a",), temperatures=(None,), levels=("verdict",)):
    return [
        Arm(name="", strategy=strategy, model=model, temperature=temperature, feedback=level, file_hash=strategy)
        for model, temperature, strategy, level in itertools.product(models, temperatures, strategies, levels)
    ]


def names(wanted, stored=()):
    return [arm.name for arm in labelled(wanted, stored, "verdict")]


def test_a_name_tells_only_what_differs():
    assert names(sweep(["direct", "lib/my.py"])) == ["direct", "my.py"]
    assert names(sweep(["v1/my.py", "v2/my.py"])) == ["v1/my.py", "v2/my.py"]
    assert names(sweep(["repair"], levels=["verdict", "build"])) == ["repair", "repair [build]"]
    assert names(sweep(models=["openai/a", "local/o/b"], temperatures=[0.5])) == ["direct [a]", "direct [b]"]
    assert names(sweep(models=["x/a", "y/a"])) == ["direct [x/a]", "direct [y/a]"]
    assert names(sweep(temperatures=[0, 0.5])) == ["direct [t=0]", "direct [t=0.5]"]
    with pytest.raises(InputError, match="direct is named twice"):
        names(sweep(["direct", "direct"]))


def test_a_resume_that_adds_a_model_keeps_the_names_that_stand():
    stored = labelled(sweep(), [], "verdict")
    assert names(sweep(models=["openai/b", "openai/a"]), stored) == ["direct [b]", "direct"]


def some(*values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=2, unique=True)


SWEEPS = st.builds(
    sweep, some("direct", "a/m.py", "b/m.py"), some("x/a", "y/a", "x/b"), some(None, 0, 1), some("verdict", "build")
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(SWEEPS, st.sampled_from(["verdict", "build"])), min_size=2, max_size=3))
def test_names_are_unique_and_an_arm_keeps_its_own_through_any_resumes(resumes):
    def settings_of(arm):
        return arm.model_copy(update={"name": ""})

    stored = {}
    for wanted, level in resumes:
        arms = labelled(wanted, list(stored.values()), level)
        assert list(map(settings_of, arms)) == wanted
        assert len({arm.name for arm in arms}) == len(arms)
        earlier = {settings_of(arm): arm.name for arm in stored.values()}
        assert all(earlier.get(settings_of(arm), arm.name) == arm.name for arm in arms)
        if all(stored.get(arm.name, arm) == arm for arm in arms):  # Otherwise the folder refuses the resume.
            stored |= {arm.name: arm for arm in arms}
