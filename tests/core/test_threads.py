import threading

import pytest

from refine.core.errors import OutOfBudget
from refine.core.threads import as_finished


@pytest.mark.parametrize(("items", "threads"), [(0, 2), (1, 8), (500, 1), (500, 7)])
def test_each_item_is_done_once_and_few_results_are_held(items, threads):
    started, seen = [], []
    for result in as_finished(lambda item: started.append(item) or item, range(items), threads):
        assert len(started) - len(seen) <= 2 * threads
        seen.append(result)
    assert sorted(seen) == list(range(items))


@pytest.mark.parametrize(("fault", "expected"), [(OutOfBudget, [0]), (ValueError, [])])
def test_only_a_spending_limit_waits_for_the_work_under_way(fault, expected):
    failed, release, seen = threading.Event(), threading.Event(), []

    def work(item):
        if item:
            failed.set()
            raise fault
        (failed if fault is OutOfBudget else release).wait()
        return item

    with pytest.raises(fault):
        for result in as_finished(work, [0, 1], 2):
            seen.append(result)
    release.set()
    assert seen == expected
