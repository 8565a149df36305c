"""Results that fit their budget, and refusals that say what to do instead."""

import difflib
import heapq
from collections.abc import Collection, Sequence

from refine.core.tools import BadCall
from refine.retrieval import layout

TOKENS = 1200
ROOM = layout.room(TOKENS)

_NEAREST, _COMPARED = 10, 300


def fitted(head: Sequence[str], rows: Sequence[str], things: str, advice: str) -> str:
    """Returns the head, the first rows that fit, and a count of the rest."""
    lines = [layout.cut("\n".join(head), ROOM // 2)]
    if len(whole := "\n".join([*lines, *rows])) <= ROOM:
        return whole
    left = ROOM - len(lines[0]) - len(f"\n[{len(rows)} more {things} left out. {advice}]")
    for row in rows:
        if (left := left - len(row) - 1) < 0:
            break
        lines.append(row)
    return "\n".join([*lines, f"[{len(rows) - len(lines) + 1} more {things} left out. {advice}]"])


def short(text: str, characters: int = 80) -> str:
    line = " ".join(text.encode(errors="replace").decode().split())
    return line if len(line) <= characters else f"{line[: characters - 1]}…"


def some(names: Sequence[str], count: int = _NEAREST) -> str:
    return ", ".join(map(short, names[:count])) + (f" and {len(names) - count} more" if names[count:] else "")


def unknown(kind: str, name: str, known: Collection[str], advice: str = "") -> BadCall:
    said = short(name).casefold()
    # difflib takes seconds over the names of a big server, so it sees only those that share most with this one.
    pieces = {said[at : at + 3] for at in range(max(len(said) - 2, 1))}
    likely = heapq.nsmallest(
        _COMPARED, known, lambda each: (-sum(map(each.casefold().__contains__, pieces)), len(each))
    )
    likeness = {each: difflib.SequenceMatcher(None, said, each.casefold()).ratio() for each in sorted(likely)}
    names = sorted(likeness, key=lambda each: -likeness[each] - (said in each.casefold()))
    names += [each for each in known if each not in likeness]
    others = f"Those that exist, nearest first: {some(names)}." if names else "There are none."
    return BadCall(f"There is no {kind} {short(name)!r}. {others} {advice}".strip())
