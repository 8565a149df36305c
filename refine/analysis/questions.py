"""What an arm asked about its requests."""

from collections import Counter
from collections.abc import Sequence

from refine.core.claims import AXES
from refine.core.values import Value
from refine.records.manifest import Arm
from refine.records.slim import SlimRecord
from refine.strategy.answering.choice import ORACLE, OWN_MODEL

FREE = "free"
"""In place of an axis, for a question that was not made from specifications."""


class Questions(Value):
    asked: int
    per_attempt: float
    """Over all scored attempts, those that asked nothing too."""
    by_axis: dict[str, float]
    """Parts of `per_attempt`."""
    yes: float | None
    """The share answered yes. None if nothing was asked."""


def answerer(arm: Arm) -> str | None:
    """In words. Plain `model` is the arm's own, so two arms that say it may differ."""
    if arm.answers in (None, ORACLE):
        return arm.answers and "the exact oracle"
    return f"the model {arm.model}" if arm.answers == OWN_MODEL else arm.answers


def questions(arm: Arm, scored: Sequence[SlimRecord]) -> Questions | None:
    """None for an arm that does not ask."""
    asked = [exchange for record in scored for exchange in record.dialogue]
    if not scored or not (asked or arm.answers):
        return None
    axes = Counter(exchange.claim.axis if exchange.claim else FREE for exchange in asked)
    return Questions(
        asked=len(asked),
        per_attempt=len(asked) / len(scored),
        by_axis={axis: axes[axis] / len(scored) for axis in (*AXES, FREE)},
        yes=sum(exchange.answer == "yes" for exchange in asked) / len(asked) if asked else None,
    )
