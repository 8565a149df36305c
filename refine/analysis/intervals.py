"""Pass rates and their 95% intervals, with the task as the unit."""

from collections.abc import Sequence
from math import comb, fsum
from statistics import fmean


def wilson(rate: float, n: float) -> tuple[float, float]:
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(rate * n, n, method="wilson")
    return (0.0 if rate == 0 else float(low)), (1.0 if rate == 1 else float(high))


def pass_rate(tasks: Sequence[tuple[int, int]]) -> tuple[float, tuple[float, float]]:
    """Returns the mean of the tasks' own rates and its interval, from each task's (passes, samples)."""
    rates = [passes / samples for passes, samples in tasks]
    rate = fmean(rates)
    return rate, wilson(rate, _effective_size(rates, sum(samples for _, samples in tasks)))


def _effective_size(rates: Sequence[float], attempts: int) -> float:
    """Returns how many independent attempts would give a mean this steady: between one a task and all of them."""
    tasks, rate = len(rates), fmean(rates)
    if tasks == 1 or rate in (0, 1):
        return tasks  # Nothing shows how alike a task's samples are, so assume the worst.
    # One more task, which is always or never solved, stands for those that a small suite may lack by chance.
    between = (fsum((each - rate) ** 2 for each in rates) + max(rate, 1 - rate) ** 2) / tasks
    return min(max(tasks * rate * (1 - rate) / between, tasks), attempts)


def effective_samples(*arms: Sequence[tuple[int, int]]) -> float:
    """Returns how many independent samples a task's are worth in the arm where they are most alike (1 for copies)."""
    mixed = (tasks for tasks in arms if 0 < sum(passes for passes, _ in tasks) < sum(samples for _, samples in tasks))
    worth = (_effective_size([p / n for p, n in tasks], sum(n for _, n in tasks)) / len(tasks) for tasks in mixed)
    return min(worth, default=1)


def pass_at(k: int, tasks: Sequence[tuple[int, int]]) -> tuple[float, tuple[float, float]]:
    """Returns the unbiased pass@k of Chen et al. (2021), from each task's (passes, samples), with samples >= k."""
    if k == 1:
        return pass_rate(tasks)
    chances = [1 - comb(samples - passes, k) / comb(samples, k) for passes, samples in tasks]
    rate = fmean(chances)
    return rate, wilson(rate, _effective_size(chances, sum(samples // k for _, samples in tasks)))


def mean_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Returns Student's t interval, or None if the values are all equal, since a width of 0 would claim certainty."""
    from statsmodels.stats.weightstats import DescrStatsW

    if not values or max(values) - min(values) < 1e-12:
        return None
    low, high = DescrStatsW(values).tconfint_mean()
    return float(low), float(high)
