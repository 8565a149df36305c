"""Values as the cells of a table."""

from refine.analysis.comparison import ArmResult, Comparison, Interval
from refine.analysis.sheet import Number, Span
from refine.core import formatting


def flags(arm: ArmResult) -> list[str]:
    """What must be said wherever the arm is shown."""
    key = [arm.key_use] if arm.key_use else []
    return key + ([f"trained on {len(arm.trained_on)} of {arm.tasks}"] if arm.trained_on else [])


def label(arm: ArmResult) -> str:
    return f"{arm.name} ({'; '.join(flags(arm))})" if flags(arm) else arm.name


def labels(comparison: Comparison) -> dict[str, str]:
    return {arm.name: label(arm) for arm in comparison.arms}


def number(value: float | None, form: str = ",", unknown: str = "-") -> Number:
    return Number(unknown if value is None else format(value, form), value)


def rate(value: float | None) -> Number:
    return Number(formatting.percent(value), value)


def share(part: int, whole: int) -> Number:
    return rate(part / whole if whole else None)


def interval(ci: Interval | None) -> Span:
    return Span(formatting.interval(ci), ci)


def span(ci: Interval | None, form: str, scale: float = 1) -> Span:
    return Span(f"{ci[0] * scale:{form}} to {ci[1] * scale:{form}}" if ci else "-", ci)


def p(value: float) -> Number:
    return Number(formatting.p_value(value), value)
