"""An entry's options, in words."""

import json
import re
from collections.abc import Mapping

from refine.domains.ansible.corpus.entry import Entry, Option
from refine.retrieval import fitting

_SENTENCE_CHARACTERS = 160
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
# These modules document what they take, as in `command: ls`, under a name that is no option.
_NO_OPTIONS = {"free_form": "(its bare argument)", "free-form": "(its bare argument)", "key_value": "(any name)"}


def listing(entry: Entry, room: int) -> str:
    """Every option, the required first. Explanations give way before any option does."""
    for explained in (entry.options, {name for name, option in entry.options.items() if option.required}, ()):
        lines = [f"{entry.address}: {entry.summary}"]
        lines += [entry.description] if explained is entry.options and entry.kind != "module" else []
        for title, required in (("Required options", True), ("Optional options", False)):
            options = [(name, option) for name, option in entry.options.items() if option.required == required]
            lines += [f"{title}:"] if options else []
            lines += [f"  {line(name, option, name in explained)}" for name, option in options]
        if entry.kind == "module":
            lines += [f"A registered result has: {_names(entry.returns)}"] if entry.returns else []
            lines += [f"More on an option is under its path, such as {entry.name}.{name}" for name in entry.options][:1]
        if len(text := "\n".join(lines)) <= room:
            break
    return fitting.cut(text, room)


def in_full(place: str, option: Option) -> str:
    members = [f"  {line(name, member, explained=True)}" for name, member in option.members.items()]
    return "\n".join([line(place, option, explained=False), *_SENTENCE_END.split(option.description), *members])


def line(name: str, option: Option, explained: bool) -> str:
    facts = {
        option.type: option.type,
        f"one of {', '.join(map(_value, option.choices))}": option.choices,
        f"default {_value(option.default)}": option.default is not None,
        f"alias {', '.join(option.aliases)}": option.aliases,
        f"with {', '.join(option.members)}": option.members,
    }
    said = "; ".join(fact for fact, holds in facts.items() if holds)
    # A first sentence as short as "Used with state=present." explains nothing alone.
    end = _SENTENCE_END.search(option.description, 40)
    sentence = option.description[: end.start() if end else None] if explained else ""
    sentence = sentence[:_SENTENCE_CHARACTERS] + "…" * (len(sentence) > _SENTENCE_CHARACTERS)
    return _NO_OPTIONS.get(name, name) + f" ({said})" * bool(said) + f": {sentence}" * bool(sentence)


def _value(value: object) -> str:
    return value if isinstance(value, str) and value.strip() == value and value else json.dumps(value)


def _names(options: Mapping[str, Option]) -> str:
    return ", ".join(name + f" ({', '.join(each.members)})" * bool(each.members) for name, each in options.items())
