from functools import cache
from math import comb

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from refine.analysis.statistics import detectable_gain, power


@cache
def shown(wins, losses):
    return wins > losses and binomtest(wins, wins + losses).pvalue < 0.05


def enumerated(n, gain, losses):
    """The chance of each table of wins and losses, summed over those that SciPy's exact test accepts as a gain."""
    win, tie = gain + losses, 1 - gain - 2 * losses
    tables = ((w, lost) for w in range(n + 1) for lost in range(n + 1 - w) if shown(w, lost))
    return sum(comb(n, w) * comb(n - w, lost) * win**w * losses**lost * tie ** (n - w - lost) for w, lost in tables)


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.integers(1, 30), st.integers(0, 80), st.integers(0, 10))
def test_power_is_the_chance_of_a_table_that_the_exact_test_accepts(n, gain, losses):
    assert power(n, gain / 100, losses / 100) == pytest.approx(enumerated(n, gain / 100, losses / 100), abs=1e-9)


def test_six_tasks_must_all_be_won_and_five_can_show_nothing():
    assert detectable_gain(6, losses=0) == pytest.approx(0.8 ** (1 / 6))
    assert detectable_gain(5, losses=0) is None
    assert detectable_gain(6) is None  # 0.95 ** 6 is 0.74.
    assert detectable_gain(0) is None


def test_the_detectable_gain_has_the_stated_power():
    assert enumerated(30, detectable_gain(30), 0.05) == pytest.approx(0.8, abs=1e-5)


def test_with_many_tasks_it_nears_the_normal_approximation():
    """By the usual sample-size formula, for a gain d and a share q of tasks on which the arms differ."""
    d, q = 0.0138, 0.1138
    n = round((1.96 * q**0.5 + 0.8416 * (q - d * d) ** 0.5) ** 2 / d**2)
    assert detectable_gain(n) == pytest.approx(d, rel=0.03)
