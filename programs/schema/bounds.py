"""Cuts the few huge types, which nest thousands of blocks, down to what a server and a prompt can take."""

import heapq
from dataclasses import replace
from typing import Any

from refine.programs.schema.fields import Field, Fields, count
from refine.programs.schema.words import words

MAX_FIELDS = 400
# OpenAI's limit on nesting. It does not say whether a list is a level, so we count it as one.
MAX_LEVELS = 10

Path = tuple[str, ...]


def bounded(fields: Fields, request: str) -> Fields:
    """Keeps what is required, then what is nearest the top. A name that the request mentions counts as nearer."""
    said = set(words(request))
    kept: set[Path] = set()
    waiting: list[tuple[float, Path, int, Field]] = []

    def offer(children: Fields, parent: Path, distance: float, level: int) -> None:
        for field in children:
            if field.required:
                keep(field, (*parent, field.name), distance, level)
            else:
                name = words(field.name)
                step = 1 - 0.75 * sum(word in said for word in name) / max(len(name), 1)
                heapq.heappush(waiting, (distance + step if parent else 0, (*parent, field.name), level, field))

    def keep(field: Field, path: Path, distance: float, level: int) -> None:
        kept.add(path)
        offer(field.children, path, distance, level + _levels(field))

    offer(fields, (), 0, 1)
    while waiting:
        distance, path, level, field = heapq.heappop(waiting)
        least = _least(field)
        if len(kept) + count((least,)) <= MAX_FIELDS and level + _height(least) <= MAX_LEVELS:
            keep(field, path, distance, level)
    return _only(fields, (), kept)


def _only(fields: Fields, parent: Path, kept: set[Path]) -> Fields:
    chosen = []
    for field in fields:
        if (path := (*parent, field.name)) in kept:
            children = _only(field.children, path, kept)
            if children or field.required or not field.children:  # A block that lost all it held is of no use.
                chosen.append(replace(field, children=children))
    return tuple(chosen)


def _least(field: Field) -> Field:
    return replace(field, children=tuple(_least(child) for child in field.children if child.required))


def _height(field: Field) -> int:
    return _levels(field) + max(map(_height, field.children), default=0)


def _levels(field: Field) -> int:
    return 1 + field.repeats if field.is_block else _type_levels(field.type)


def _type_levels(kind: Any) -> int:
    match kind:
        case ["object", members]:
            return 1 + max(map(_type_levels, members.values()), default=0)
        case [collection, element]:
            return (2 if collection == "map" else 1) + _type_levels(element)
    return 0
