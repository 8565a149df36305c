"""Lays out passages as Markdown for a model, within a budget of tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

from refine.core.tokens import CHARACTERS_A_TOKEN
from refine.retrieval.passage import Passage


def room(tokens: int) -> int:
    return max(tokens, 0) * CHARACTERS_A_TOKEN


def cut(text: str, characters: int) -> str:
    """Returns the first lines that fit, and a count of the rest. An open fence is closed."""
    if len(text) <= characters:
        return text
    lines = text.split("\n")
    left = characters - len(f"```\n[{len(lines)} more lines left out]")
    kept = []
    for line in lines:
        if len(line) >= left:
            # A paragraph is one line, and may be all there is.
            kept += [line[: left - 2] + "…"] if len(line) > 200 and left > 40 else []
            break
        kept.append(line)
        left -= len(line) + 1
    closing = ["```"] * (sum(line.startswith("```") for line in kept) % 2)
    return "\n".join([*kept, *closing, f"[{len(lines) - len(kept)} more lines left out]"])[:characters]


def listed(opening: str, names: Sequence[str], characters: int) -> str:
    """Returns `[opening: a, b and 3 more]` with as many names as fit, or nothing if there are none or no room."""
    for count in range(len(names), -1, -1) if names else ():
        rest = f"{' and ' * bool(count)}{len(names) - count} more" if count < len(names) else ""
        if len(line := f"[{opening}: {', '.join(names[:count])}{rest}]") <= characters:
            return line
    return ""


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
    """Returns whole excerpts in order, and a last line that names the rest. Only the first is ever cut short."""
    characters = room(tokens)
    if len(whole := "\n\n".join(excerpt.forms[0] for excerpt in excerpts)) <= characters:
        return whole
    left = characters - min(max(characters // 8, 32), 300, characters)
    kept: list[str] = []
    omitted = []
    for excerpt in excerpts:
        # After the first, no one excerpt may crowd out the others.
        limit = min(left, max(characters // 3, 600)) if kept else left
        form = next((form for form in excerpt.forms if len(form) + 2 <= limit), "")
        if form := form or ("" if kept or left < 80 else cut(excerpt.forms[0], left - 2)):
            kept.append(form)
            left -= len(form) + 2
        else:
            omitted.append(excerpt.label)
    last = listed("Left out", omitted, characters - sum(len(form) + 2 for form in kept))
    return "\n\n".join(filter(None, [*kept, last]))
