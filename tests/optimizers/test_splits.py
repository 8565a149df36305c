from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refine import InputError, Suite, Task
from refine.optimizers.splits import folds, refit, split

quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)
families = st.lists(st.tuples(st.integers(1, 4), st.sampled_from([None, 1, 2, 3])), min_size=5, max_size=20)


def task(family, copy=0, **more):
    """Copies of a family differ by one word in twenty-one, and families have no word in common."""
    prompt = " ".join(f"w{family}x{word}" for word in range(20)) + f" copy{family}x{copy}"
    return Task(id=f"{family}-{copy}", prompt=prompt, **more)


def suite(tasks):
    return Suite(name="mine", tasks=tuple(tasks))


def of_families(sizes):
    return suite(task(n, copy, difficulty=level) for n, (size, level) in enumerate(sizes) for copy in range(size))


def assert_partition(whole, *parts):
    assert all(parts)
    assert sorted(id for part in parts for id in part) == sorted(each.id for each in whole.tasks)
    sides = Counter(family for part in parts for family in {id.split("-")[0] for id in part})
    assert set(sides.values()) == {1}


@quick
@given(families, st.integers(), st.integers(2, 5))
def test_every_task_has_one_side_and_its_duplicates_share_it(sizes, seed, k):
    whole = of_families(sizes)
    made = folds(whole, k, seed)
    for each in (split(whole, seed), *made):
        assert_partition(whole, each.train, each.validation, each.test)
    assert len(made) == k
    assert_partition(whole, *(fold.test for fold in made))
    assert_partition(whole, refit(whole, seed).train, refit(whole, seed).validation)


@quick
@given(st.lists(st.sampled_from([None, 1, 2, 3]), min_size=3, max_size=30), st.integers())
def test_each_difficulty_is_shared_evenly(levels, seed):
    parts = split(of_families([(1, level) for level in levels]), seed).model_dump().values()
    for wanted in (*({level} for level in levels), set(levels)):
        counts = [sum(levels[int(id.split("-")[0])] in wanted for id in part) for part in parts]
        assert max(counts) - min(counts) <= 1


def test_the_seed_decides_and_the_order_of_tasks_does_not():
    tasks = [task(n) for n in range(12)]
    assert set(split(suite(tasks), 1).test) == set(split(suite(reversed(tasks)), 1).test)
    assert split(suite(tasks), 1) != split(suite(tasks), 2)


def test_two_folds_work_beside_one_large_group():
    whole = of_families([(9, None), (1, None), (1, None), (1, None)])
    for fold in folds(whole, 2, 0):
        assert_partition(whole, fold.train, fold.validation, fold.test)


def test_too_few_tasks_are_refused():
    with pytest.raises(InputError, match="at least 3 tasks, and mine has 2 once duplicates count as one"):
        split(of_families([(3, None), (1, None)]), 0)
    with pytest.raises(InputError, match=r"5 folds need at least 5 tasks, and mine has 4$"):
        folds(of_families([(1, None)] * 4), 5, 0)
    with pytest.raises(InputError, match="at least 2, not 1"):
        folds(of_families([(1, None)] * 4), 1, 0)


def test_the_users_split_is_kept_and_its_leak_is_named(capsys):
    made = split(suite([task(0, split="train"), task(0, 1, split="test"), task(1, split="validation")]), 0)
    assert (made.train, made.validation, made.test) == (("0-0",), ("1-0",), ("0-1",))
    assert "such as 0-0 (train) and 0-1 (test)" in capsys.readouterr().err


def test_unmarked_tasks_follow_their_duplicates_or_fill_the_other_parts(capsys):
    made = split(suite([task(0, split="test"), task(0, 1), task(1), task(2)]), 0)
    assert made.test == ("0-0", "0-1")
    assert sorted([made.train, made.validation]) == [("1-0",), ("2-0",)]
    assert "3 tasks of mine name no split" in capsys.readouterr().err


def test_validation_is_taken_from_train_but_test_never_is(capsys):
    training = [task(n, split="train") for n in range(4)]
    made = split(suite([*training, task(9, split="test")]), 0)
    assert (len(made.train), len(made.validation), made.test) == (2, 2, ("9-0",))
    assert "half of its training tasks" in capsys.readouterr().err
    with pytest.raises(InputError, match="no task for test"):
        split(suite(training), 0)
