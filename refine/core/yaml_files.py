"""A user's YAML file, read safely, which can say on what line a value stands."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from refine.core import limits
from refine.core.errors import InputError
from refine.core.files import read_text
from refine.core.toml_files import Address

_VALUES = 100_000
_MERGE = "tag:yaml.org,2002:merge"


class _Loader(yaml.CSafeLoader):
    """A date stays text, since a task is stored as JSON."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_yaml_str)


@dataclass(frozen=True)
class YamlFile:
    path: Path
    content: Any
    lines: dict[tuple[str, ...], int]

    @classmethod
    def read(cls, path: Path, limit: int) -> "YamlFile":
        text = read_text(path, limit)
        try:
            _check_size(path, text, limit)
            loader = _Loader(text)
            if (root := loader.get_single_node()) is None:
                raise InputError(f"{path} is empty")
            lines: dict[tuple[str, ...], int] = {}
            _note_lines(path, root, (), lines)
            return cls(path, loader.construct_document(root), lines)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            cause = ", ".join(filter(None, (error.context, error.problem)))
            typed = "".join(text.split("\n")[line - 1 : line])
            if re.match(r" *\t", typed):
                cause = "a tab; indent with spaces"
            elif odd := re.search(r"[^\S \t]|[\u200b\ufeff]", typed):
                cause = f"an invisible character, U+{ord(odd[0]):04X}; type the line again"
            raise InputError(f"{path}, line {line}: not YAML: {cause}") from None
        except (yaml.YAMLError, ValueError, LookupError) as error:  # The last two for such as `!!int x`.
            raise InputError(f"{path}: not YAML: {str(error).splitlines()[0]:.160}") from None

    def place(self, address: Address) -> str:
        """Returns the file, and the line of as much of the address as the file has."""
        keys = tuple(map(str, address))
        line = next((self.lines[keys[:end]] for end in range(len(keys), 0, -1) if keys[:end] in self.lines), None)
        return f"{self.path}, line {line}" if line else str(self.path)


def _check_size(path: Path, text: str, limit: int) -> None:
    """Counts each alias as all that it stands for, before anything is built: libyaml's composer recurses in C."""
    anchors: dict[str, tuple[int, int]] = {}
    opened: list[tuple[str | None, int, int]] = []
    values = characters = 0
    for event in yaml.parse(text, _Loader):
        place = f"{path}, line {event.start_mark.line + 1}"
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            values += 1
            if len(opened) > limits.NESTING:
                raise limits.too_deep(path)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            anchors[anchor or ""] = (values - values_before, characters - characters_before)
        elif isinstance(event, yaml.ScalarEvent):
            values, characters = values + 1, characters + len(event.value)
            anchors[event.anchor or ""] = (1, len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise InputError(f"{place}: *{event.anchor} names no finished anchor; put text with * in quotes")
            values, characters = values + anchors[event.anchor][0], characters + anchors[event.anchor][1]
        limits.check_count(f"{place}: with its aliases written out, the file", values, _VALUES, "values")
        limits.check_size(f"{place}: with its aliases written out, the file", characters, limit)


def _note_lines(path: Path, node: yaml.Node, address: tuple[str, ...], lines: dict[tuple[str, ...], int]) -> None:
    if len(address) > limits.NESTING:  # Aliases can nest deeper than the text does.
        raise limits.too_deep(path)
    if isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            lines[*address, str(index)] = item.start_mark.line + 1
            _note_lines(path, item, (*address, str(index)), lines)
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{path}, line {line}: a key is not text; put a value that starts with {{{{ in quotes")
            inner = (*address, key.value)
            if inner in lines:
                again = "write <<: [*one, *other]" if key.tag == _MERGE else "remove one"
                raise InputError(f"{path}, line {line}: {key.value!r:.60} is already at line {lines[inner]}; {again}")
            lines[inner] = line
            _note_lines(path, value, inner, lines)
