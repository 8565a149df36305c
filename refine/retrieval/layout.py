"""Passages as Markdown for a model, within a budget."""

from collections.abc import Sequence
from dataclasses import dataclass

from refine.retrieval import fitting
from refine.retrieval.passage import Passage


@dataclass(frozen=True)
class Excerpt:
    worth: float
    label: str
    forms: tuple[str, ...]
    """The best first, then what to show if that does not fit."""


def shown(passage: Passage) -> str:
    title = ": ".join(filter(None, (passage.address, passage.heading)))
    return f"## {title}\n```hcl\n{passage.text}\n```" if passage.kind == "example" else f"## {title}\n{passage.text}"


def fitted(excerpts: Sequence[Excerpt], tokens: int) -> str:
    """Whole excerpts in order, and a last line that names the rest. Only the first is ever cut short."""
    room = fitting.room(tokens)
    if len(whole := "\n\n".join(excerpt.forms[0] for excerpt in excerpts)) <= room:
        return whole
    left = room - min(max(room // 8, 32), 300, room)
    kept: list[str] = []
    omitted = []
    for excerpt in excerpts:
        # After the first, no one excerpt may crowd out the others.
        limit = min(left, max(room // 3, 600)) if kept else left
        form = next((form for form in excerpt.forms if len(form) + 2 <= limit), "")
        if form := form or ("" if kept or left < 80 else fitting.cut(excerpt.forms[0], left - 2)):
            kept.append(form)
            left -= len(form) + 2
        else:
            omitted.append(excerpt.label)
    last = fitting.listed("Left out", omitted, room - sum(len(form) + 2 for form in kept))
    return "\n\n".join(filter(None, [*kept, last]))
