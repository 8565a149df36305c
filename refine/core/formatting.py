"""How figures are written, wherever they are shown."""

from collections.abc import Iterable

UNMARKED = {
    f"{metric}.{mark}": words
    for metric in ("structure", "attributes")
    for mark, words in (("exact", "gave only a bound"), ("planned", "compared texts, not plans"))
}
"""The words that describe scores for which one of these marks is 0."""

UNEVEN = "tasks have different numbers of samples, so the rate is the mean of their own rates"
"""The note that is shown where a rate is not the share of attempts that passed."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.1%}"


def interval(ci: tuple[float, float] | None) -> str:
    return f"{ci[0] * 100:.1f}–{ci[1]:.1%}" if ci else "-"


def points(difference: float | None) -> str:
    return "-" if difference is None else f"{difference * 100:+.1f}"


def p_value(p: float) -> str:
    """Formats a p-value. It is never rounded up to 0.05, where it would seem to miss the level that it meets."""
    return "<0.0001" if p < 0.0001 else f"{min(p, 0.0499) if p < 0.05 else p:.3g}"


def p_is(p: float) -> str:
    return f"p {p_value(p).replace('<', '< ')}" if p < 0.0001 else f"p = {p_value(p)}"


def listed(names: Iterable[str], most: int = 4) -> str:
    """Joins the distinct names as in `a, b and c`. A long list gives the first `most` and counts the rest."""
    items = list(dict.fromkeys(names))
    if len(items) > most + 1:
        items[most:] = [f"{len(items) - most} more"]
    return f"{', '.join(items[:-1])} and {items[-1]}" if items[1:] else "".join(items)
