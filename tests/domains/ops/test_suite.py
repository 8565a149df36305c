"""The built-in questions, and the audit that tests them through the real servers."""

from collections import Counter

import pytest

import refine
from refine.core.duplicates import similar_groups
from refine.domains.ops import audit
from refine.domains.ops import verifier as grader
from refine.domains.ops.history import END
from refine.domains.ops.key import Key
from refine.domains.ops.questions.oracle import Oracle
from tests.domains.ops.players import TASKS

pytestmark = pytest.mark.usefixtures("borrowed")


def test_the_suite_has_its_kinds_of_question_on_every_seed():
    for name in ("ops", "ops:1", "ops:999999999"):
        tasks = refine.load_suite(name).tasks
        tags = Counter(tag for task in tasks for tag in task.tags)
        assert tags == {"simple": 30, "chained": 26, "follow-up": 6, "no-answer": 5, "file": 6}
        assert len(tasks) == 62 and not any(task.reference for task in tasks)
    with pytest.raises(refine.InputError, match="as in ops:1"):
        refine.load_suite("ops:one")


def test_every_chain_reaches_the_oracles_answer_and_no_cheap_answer_passes():
    audit = refine.audit("ops")
    assert [task.task for task in audit.tasks if task.error or task.reference.outcome != "pass"] == []
    found = {task.task: [each.kind for each in task.findings] for task in audit.tasks if task.findings}
    assert found == {
        name: ["same_on_every_seed"] for name in ("ninety-hours-ago", "black-friday", "wishlist-extension")
    }


def test_the_audit_finds_a_grader_that_accepts_anything(monkeypatch):
    monkeypatch.setattr(grader, "is_right", lambda key, value: True)
    (task,) = refine.audit("ops", tasks=["crash-looping"]).tasks
    assert {each.kind for each in task.findings} == {"empty_passes", "hedge_passes", "other_seed_passes"}


def test_the_audit_finds_a_key_that_the_cluster_does_not_bear_out():
    other = refine.load_suite("ops:1").model_copy(update={"toolchain": "seed-0"})
    (task,) = refine.audit(other, tasks=["checkout-port"]).tasks
    assert task.reference.outcome == "fail" and task.findings[0].kind == "reference_fails"


def test_of_each_pair_of_questions_just_one_has_an_answer_and_the_seed_says_which():
    tasks = {task.id: task for task in refine.load_suite("ops").tasks}
    for pair in (("istio-version", "linkerd-version"), ("cart-route", "indexer-route"), ("gpu-metric", "disk-metric")):
        absent = {tuple(audit.of_seed(tasks[name], seed) is None for name in pair) for seed in range(9)}
        assert absent == {(True, False), (False, True)}


@pytest.mark.parametrize(
    ("name", "passes", "fails"),
    [("checkout-latency", (-0.5, 0.5), (-0.7, 0.7)), ("february-memory", (-0.05, 0.05), (-0.07, 0.07))],
)
def test_a_figure_must_be_rounded_to_the_nearest(name, passes, fails):
    key = Key.model_validate(TASKS[name].details)
    assert [grader.is_right(key, key.value + off) for off in (*passes, *fails)] == [True, True, False, False]


def test_no_figure_can_be_guessed_and_a_wrong_range_gives_a_wrong_one():
    seeds, guesses, slips = range(9), Counter(), 0
    for seed in seeds:
        keys = {task.id: Key.model_validate(task.details) for task in refine.load_suite(f"ops:{seed}").tasks}
        guesses.update((name, round(key.value)) for name, key in keys.items() if isinstance(key.value, float))
        (week,) = Oracle(seed).series("request_latency_p95_ms", (END - 7 * 86_400, END), app="checkout")
        slips += grader.is_right(keys["checkout-latency"], round(week.mean))
    assert max(guesses.values()) <= len(seeds) / 3 and slips <= 1


def test_a_split_keeps_a_follow_up_with_its_earlier_question():
    groups = [group for group in similar_groups(refine.load_suite("ops").tasks) if group[1:]]
    assert len(groups) == 6 and all(first.prompt == second.earlier for first, second in groups)
