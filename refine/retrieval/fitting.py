"""Fit lines of text to a budget of tokens."""

from collections.abc import Sequence

from refine.core.tokens import CHARACTERS_A_TOKEN


def room(tokens: int) -> int:
    return max(tokens, 0) * CHARACTERS_A_TOKEN


def cut(text: str, characters: int) -> str:
    """The first lines that fit, and a count of the rest. An open fence is closed."""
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
    """`[opening: a, b and 3 more]`, with as many names as fit. Empty if there are none, or no room."""
    for count in range(len(names), -1, -1) if names else ():
        rest = f"{' and ' * bool(count)}{len(names) - count} more" if count < len(names) else ""
        if len(line := f"[{opening}: {', '.join(names[:count])}{rest}]") <= characters:
            return line
    return ""
