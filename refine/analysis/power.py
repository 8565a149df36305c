"""How large a gain the exact paired test can be expected to show, on so many tasks."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from refine.analysis.paired import ALPHA

if TYPE_CHECKING:
    from numpy.typing import NDArray

POWER = 0.8
LOSSES = 0.05
"""The share of tasks that only the weaker arm is assumed to pass: a changed prompt seldom wins without losing some."""

ASSUMPTIONS = f"exact McNemar test at p < {ALPHA:g}, {POWER:.0%} power, if {LOSSES:.0%} of tasks get worse"


def power(n: int, gain: float, losses: float = LOSSES) -> float:
    """Returns the chance that the two-sided test on `n` independent tasks finds for the arm that is `gain` better."""
    import numpy as np
    from scipy.stats import binom

    if (differing := min(1.0, gain + 2 * losses)) == 0:
        return 0.0
    counts = np.arange(1, n + 1)
    likely = (chances := binom.pmf(counts, n, differing)) > 1e-14
    return float(chances[likely] @ binom.cdf(_allowed(n)[likely], counts[likely], losses / differing))


@cache
def _allowed(n: int) -> "NDArray":
    """Returns, for 1 to `n` tasks on which the arms differ, the most losses with which the test still rejects."""
    from scipy.stats import binom

    return binom.ppf(ALPHA / 2, range(1, n + 1), 0.5) - 1


@cache
def detectable_gain(n: int, losses: float = LOSSES) -> float | None:
    """Returns the smallest true gain in pass rate that is found with POWER, or None if `n` tasks are too few."""
    from scipy.optimize import brentq

    largest = 1 - 2 * losses
    if n < 1 or power(n, largest, losses) < POWER:
        return None
    return float(brentq(lambda gain: power(n, gain, losses) - POWER, 0, largest, xtol=1e-7))


def detectable_difference(gains: Sequence[float], samples: float) -> float | None:
    """Returns the detectable gain for two arms that have been run, which show how much they disagree by chance.

    `gains` are by task, and `samples` is the effective number of a task.
    """
    import numpy as np
    from scipy.stats import t

    n = len(gains)
    if samples == 1 and all(gain in (-1, 0, 1) for gain in gains):
        losses = min(sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)) / n
        return detectable_gain(n, losses) or _with_fewer_losses(n)
    if (least := detectable_gain(n, 0.0)) is None:
        return None
    spread = float(np.std([*gains, 1 / samples, -1 / samples])) / (n - 1) ** 0.5
    # However steady the gains, the exact test needs enough tasks that differ at all.
    found = max(float(t.ppf(1 - ALPHA / 2, n - 1) + t.ppf(POWER, n - 1)) * spread, least / samples)
    return found if found <= 1 else _with_fewer_losses(n)


def _with_fewer_losses(n: int) -> float | None:
    """Returns the detectable gain if the arms differ on every task, for a gain with no room for the losses seen."""
    from scipy.optimize import brentq

    if power(n, 1, 0) < POWER:
        return None
    return float(brentq(lambda gain: power(n, gain, (1 - gain) / 2) - POWER, 0, 1, xtol=1e-7))
