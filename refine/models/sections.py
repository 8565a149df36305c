"""Replies with several outputs, each under a Markdown heading or one of DSPy's field markers."""

import re
from collections.abc import Sequence

from refine.core.reasoning import Prose

_MARKER = r"\[\[ ?## ?(?P<field>\w++) ?## ?\]\]"
_ALONE = r"(?=[ \t]*+(?:\r?$|```))"


def heading(name: str) -> str:
    return f"## {name.replace('_', ' ').capitalize()}"


def split_sections(reply: str, names: Sequence[str]) -> dict[str, str]:
    """Return a text for every name, whatever the reply.

    The first name takes what precedes any heading. The last takes the whole reply if its heading is missing.
    """
    if len(names) == 1:
        texts = _sections(reply, [], "")
        return {names[0]: texts.get(names[0].lower(), texts[""] if texts.keys() == {"", "completed"} else reply)}
    texts = _sections(reply, names, names[0].lower())
    return {name: texts.get(name.lower(), reply if name == names[-1] else "") for name in names}


def answer_section(reply: str) -> str:
    """Return the answer of a reply that sets it apart from its reasoning, or else the whole reply."""
    texts = _sections(reply, ["reasoning", "answer"], "")
    is_apart = "reasoning" in texts or re.search(r"\[\[ ?## ?answer", reply)
    return texts["answer"] if is_apart and "answer" in texts else reply


def markers_on_own_lines(reply: str) -> str:
    """Put each field's marker on a line of its own, since DSPy reads one only at the start of a line."""
    parts, at = [], 0
    for marker in Prose(reply, _MARKER):
        parts += [reply[at : marker.start()], f"\n[[ ## {marker['field']} ## ]]\n"]
        at = marker.end()
    return "".join([*parts, reply[at:]])


def _headings(names: Sequence[str]) -> str:
    """Return a pattern for the headings of these names.

    `## Answer`, `**Answer:**` and `Answer:` are all common, and any of them may follow a sentence on its line.
    """
    title = "(?i:(?:final )?(?:{}))".format("|".join(re.escape(name).replace("_", "[ _]") for name in names))
    start = r"(?:^[ \t]*+|(?<=[.!?`])[ \t]?)"
    return "|".join(
        (
            rf"(?:^[ \t]*+#++|(?<!#)##++) *+\**+{title}(?:\**+:\**+|\**+{_ALONE})",
            rf"{start}\*\*{title}(?::\*\*|\*\*:|\*\*{_ALONE})",
            rf"{start}{title}:{_ALONE}",
        )
    )


def _sections(reply: str, names: Sequence[str], first: str) -> dict[str, str]:
    """Return the texts by name in lower case. Any marker ends a section, and so does a heading of one of `names`."""
    known = {name.lower() for name in names}
    parts: dict[str, list[str]] = {}
    current, at = first, 0
    for found in Prose(reply, f"{_MARKER}|{_headings(names)}" if names else _MARKER):
        parts.setdefault(current, []).append(reply[at : found.start()])
        title = (found["field"] or found[0].strip("#*: \t")).lower().replace(" ", "_")
        current, at = title if title in known or found["field"] else title.removeprefix("final_"), found.end()
    parts.setdefault(current, []).append(reply[at:])
    return {name: "\n".join(filter(None, map(str.strip, texts))) for name, texts in parts.items()}
