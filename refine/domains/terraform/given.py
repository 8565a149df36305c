"""An answer among the files that its task gives, none of which it may change."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from refine.core.task import Task
from refine.domains.terraform import program
from refine.domains.terraform.entries import Entry, edited, entries
from refine.domains.terraform.extract import read_reply
from refine.domains.terraform.program import MAIN, Files

_LABELS = {"resource": 2, "data": 2, "ephemeral": 2}


def names_main(reply: str) -> bool:
    """Say whether the reply itself calls a file main.tf. Code with no name gets that name too."""
    other = f"named-{MAIN}"
    return other in read_reply(re.sub(rf"(?<![\w.-]){re.escape(MAIN)}", other, reply))[0]


def placed(code: Mapping[str, str], given: Files) -> dict[str, str]:
    """Put the answer's main.tf beside the task's, if it has one, without the blocks that it only repeats."""
    if MAIN not in code or not program.changed({MAIN: code[MAIN]}, given) or MAIN not in given:
        return dict(code)
    theirs = {_words(block) for block in _blocks(MAIN, given[MAIN])}
    content = code[MAIN].encode()
    repeated = [(block.value, b"") for block in _blocks(MAIN, content) if _words(block) in theirs]
    name = "answer.tf"
    while name in code or name in given:
        name = f"_{name}"
    return {name: edited(content, repeated).decode(), **{other: code[other] for other in code if other != MAIN}}


def changes(code: Mapping[str, str], task: Task) -> list[str]:
    """Return one sentence for each way in which the answer would change what the task gives."""
    said = [f"The answer replaces {name}." for name in program.changed(code, task.files)]
    own = {name: text.encode() for name, text in code.items() if name not in task.files}
    for name, content in own.items():
        if name.endswith((".tofu", ".tofu.json")) and (hidden := ".tf".join(name.rsplit(".tofu", 1))) in task.files:
            said.append(f"{name} takes the place of {hidden}.")
        if program.is_override(name):
            said += _overridden(name, content, task.files)
    return [*said, *_overridden_values(own, task)]


def redeclared(code: Mapping[str, str], given: Files) -> list[str]:
    """Return one sentence for each block of the task's main.tf that the answer's main.tf gives in another form."""
    if MAIN not in code or MAIN not in given:
        return []
    rest = next(iter(placed({MAIN: code[MAIN]}, given).items()))
    both = set(_declared(MAIN, given[MAIN])) & set(_declared(MAIN, rest[1].encode())) if rest[0] != MAIN else set()
    return [f"The answer changes {name} of {MAIN}." for name in sorted(both) if not name.startswith("terraform.")]


def _overridden(name: str, content: bytes, given: Files) -> Iterator[str]:
    overridden = set(_declared(name, content))
    for other in given:
        if program.is_configuration(other) and posixpath.dirname(other) == posixpath.dirname(name):
            for block in sorted(overridden.intersection(_declared(other, given[other]))):
                yield f"{name} overrides {block} of {other}."


def _overridden_values(own: Files, task: Task) -> Iterator[str]:
    """Yield the values that the answer overrides. Terraform reads files of values in a fixed order; the last wins."""
    files = {**own, **task.files}
    given: dict[str, tuple[str, list[str]]] = {}
    last: dict[str, tuple[str, list[str]]] = {}
    for name in [*program.automatic_var_files(files), *task.var_files]:
        values = {e.path[0]: (name, _words(e).split()) for e in entries(name, files[name]) if len(e.path) == 1}
        last |= values
        given |= {} if name in own else values
    for variable, (name, value) in given.items():
        if last[variable][1] != value:
            yield f"{last[variable][0]} overrides the value that {name} gives to {variable}."


def _declared(name: str, content: bytes) -> Iterator[str]:
    """Yield the names under which an override file finds a file's blocks, locals and settings."""
    for entry in entries(name, content):
        kind = entry.path[0]
        labels = 2 if entry.path[:2] == ("terraform", "required_providers") else _LABELS.get(kind, 1)
        if len(entry.path) == labels + 1 and kind not in ("moved", "import", "removed"):
            yield ".".join(filter(None, [*entry.path, entry.string_of("alias") if kind == "provider" else None]))


def _blocks(name: str, content: bytes) -> list[Entry]:
    found = entries(name, content)
    inner = {id(each) for entry in found for each in entry.inner}
    return [entry for entry in found if id(entry) not in inner]


def _words(entry: Entry) -> str:
    """Return the text without its layout. Spaces within a string count."""
    return " ".join(re.findall(r'"(?:[^"\\\n]|\\.)*"|\w+|\S', entry.text))
