"""The exact paired test of two arms, with the task as the unit."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd, lcm

from refine.analysis.intervals import mean_interval
from refine.core.values import Value
from refine.records.record import Record

ALPHA = 0.05
"""A difference counts as shown where p is below this."""

# Gains are counted in whole steps. A task has up to `_GRID` of them, or more while all tasks together have `_STEPS`.
_GRID, _STEPS = 600, 50_000
# The convolution's rounding errors hide anything smaller.
_SMALLEST_P = 1e-12


class Pair(Value):
    a: str
    b: str
    n: int
    """Attempts that both arms scored."""
    passed_a: int
    passed_b: int
    only_a: int
    """Tasks that `a` passed more often than `b`: with one sample, those that only `a` passed."""
    only_b: int
    p: float


def paired(records: Iterable[Record], a: str, b: str) -> Pair:
    passed = {record.key: record.outcome == "pass" for record in records if record.outcome != "error"}
    both = [key for key in passed if key.arm == a and key._replace(arm=b) in passed]
    leads: dict[str, list[int]] = {}
    for key in both:
        leads.setdefault(key.task, []).append(passed[key] - passed[key._replace(arm=b)])
    gains = [sum(lead) / len(lead) for lead in leads.values()]
    only_a, only_b = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    passed_a, passed_b = (sum(passed[key._replace(arm=arm)] for key in both) for arm in (a, b))
    p = exact_p(gains)
    return Pair(a=a, b=b, n=len(both), passed_a=passed_a, passed_b=passed_b, only_a=only_a, only_b=only_b, p=p)


def mcnemar(only_a: int, only_b: int) -> float:
    """Returns the p-value of McNemar's exact two-sided test."""
    from statsmodels.stats import contingency_tables

    return float(contingency_tables.mcnemar([[0, only_a], [only_b, 0]], exact=True).pvalue)


def exact_p(gains: Sequence[float]) -> float:
    """Returns how often swapping the arms on any tasks gives so large a total of `gains`, each one task's in rate.

    With one sample a task, this is McNemar's exact test.
    """
    import numpy as np
    from scipy.signal import fftconvolve
    from scipy.stats import binom

    grid = _grid(gains)
    steps = Counter(round(gain * grid) for gain in gains)
    del steps[0]
    sizes = Counter(abs(step) for step in steps.elements())
    if len(sizes) <= 1:
        size = next(iter(sizes), 1)
        return mcnemar(steps[size], steps[-size])
    unit, chances = gcd(*sizes), np.ones(1)
    for size, count in sizes.items():
        spread = np.zeros(size // unit * count + 1)
        spread[:: size // unit] = binom.pmf(np.arange(count + 1), count, 0.5)
        chances = fftconvolve(chances, spread)
    won = sum(step for step in steps.elements() if step > 0) // unit
    tail = float(chances[: min(won, len(chances) - 1 - won) + 1].sum())
    return min(1.0, max(2 * tail, _SMALLEST_P))


def _grid(gains: Sequence[float]) -> int:
    """Returns a number of steps that divides the gains, so equal totals stay equal. Rare sample sizes are rounded."""
    finest = max(_GRID, int(_STEPS / (1 + sum(map(abs, gains)))))
    denominators: Counter[int] = Counter()
    for gain, count in Counter(gains).items():
        denominators[Fraction(gain).limit_denominator(finest).denominator] += count
    grid = 1
    for denominator in sorted(denominators, key=lambda each: (-denominators[each], each)):
        if lcm(grid, denominator) <= finest:
            grid = lcm(grid, denominator)
    return grid * (finest // grid)


def gain_interval(gains: Sequence[float], samples: float) -> tuple[float, float]:
    """Returns Bonett and Price's interval, which adds a task that gains one effective sample and one that loses it."""
    interval = mean_interval([*gains, 1 / samples, -1 / samples])
    assert interval is not None
    return max(interval[0], -1.0), min(interval[1], 1.0)
