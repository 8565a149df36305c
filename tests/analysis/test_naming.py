import refine
from tests.studies import write_run


def test_a_change_of_model_is_not_put_down_to_the_strategy(tmp_path):
    small = {"direct": {"model": "x/small", "temperature": 0}}
    big = {"few-shot": {"strategy": "few-shot", "model": "x/big", "reasoning_effort": "high"}}
    runs = [
        write_run(tmp_path / "a", {"direct": "-" * 12}, settings=small),
        write_run(tmp_path / "b", {"few-shot": "+" * 12}, settings=big),
    ]
    names = ["direct [small, t=0]", "few-shot [big, reasoning_effort=high]"]
    comparison = refine.compare(*runs)
    assert [arm.name for arm in comparison.arms] == names == list(refine.records(*runs)["arm"].unique())
    title = f"{names[1]} wins, but the arms also differ in model, temperature and reasoning_effort"
    assert comparison.headline.title == title
    assert "model (x/big against x/small), temperature (the default against 0.0)" in comparison.headline.detail
    assert [arm.name for arm in refine.compare(*runs, arms=[names[1], "direct"]).arms] == names[::-1]


def test_models_are_compared_under_one_strategy_and_no_mark_is_repeated(tmp_path):
    settings = {"direct": {"model": "x/small"}, "direct [big]": {"model": "x/big"}}
    run = write_run(tmp_path / "a", {"direct": "-" * 12, "direct [big]": "+" * 12}, settings=settings)
    comparison = refine.compare(run)
    assert [arm.name for arm in comparison.arms] == ["direct [small]", "direct [big]"]
    assert comparison.headline.title == "direct [big] wins, and the difference is real"
    other = write_run(tmp_path / "b", {"direct [small]": "-" * 12}, settings={"direct [small]": {"model": "x/small"}})
    assert len({arm.name for arm in refine.compare(run, other).arms}) == 3


def test_a_server_that_the_environment_named_tells_arms_apart(tmp_path):
    settings = {"one": {"model": "x/a"}, "two": {"model": "x/a", "address": "http://localhost:1/v1"}}
    frame = refine.records(write_run(tmp_path / "a", {"one": "+", "two": "-"}, settings=settings))
    assert list(frame["arm"]) == ["one", "two [at localhost:1]"]
