import random

import pytest
from scipy.stats import binomtest

from refine.analysis.statistics import pass_rate, wilson


@pytest.mark.parametrize(("passes", "n"), [(26, 186), (0, 4), (4, 4), (1, 1), (34, 458), (1, 2)])
def test_one_sample_a_task_gives_scipys_wilson_interval(passes, n):
    rate, interval = pass_rate([(1, 1)] * passes + [(0, 1)] * (n - passes))
    assert rate == passes / n
    assert interval == pytest.approx(tuple(binomtest(passes, n).proportion_ci(method="wilson")))


def test_identical_samples_add_no_certainty():
    assert pass_rate([(10, 10)] * 5 + [(0, 10)] * 15) == (0.25, wilson(0.25, 20))


@pytest.mark.parametrize("likeness", [0.2, 1, 20])
def test_the_interval_covers_the_truth_when_a_tasks_samples_are_alike(likeness):
    draw, covered = random.Random(0), 0
    for _ in range(1000):
        chances = [draw.betavariate(0.3 / likeness, 0.7 / likeness) for _ in range(40)]
        _, (low, high) = pass_rate([(sum(draw.random() < chance for _ in range(5)), 5) for chance in chances])
        covered += low <= 0.3 <= high
    assert 930 <= covered <= 980
