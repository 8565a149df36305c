"""The form that a model fills in for one resource.

The few huge types, which nest thousands of blocks, are cut down to what a server and a prompt can take.
"""

import functools
import heapq
from dataclasses import dataclass, replace
from typing import Any

from refine.programs.schema.fields import Field, FieldPath, Fields, count, fields_of
from refine.programs.schema.outline import Outline, Resource
from refine.programs.schema.pruning import pruned, words
from refine.strategy.toolkit import ProviderSchema, notice


@dataclass(frozen=True)
class Form:
    fields: Fields
    remark: str
    """A comment for the program, if the type was too large to offer whole."""


def form_for(resource: Resource, outline: Outline, request: str, provider: ProviderSchema, *, prune: bool) -> Form:
    whole = _fields(provider, resource.type)
    fields = bounded(whole, request)
    remark = ""
    if left_out := count(whole) - count(fields):
        _notify_once(resource.type)
        remark = f"# This type is too large to offer whole: {left_out:,} nested arguments and blocks were left out.\n"
    if prune:
        fields = pruned(fields, request, resource, [other for other in outline.resources if other != resource])
    return Form(fields, remark)


@functools.lru_cache(maxsize=256)
def _fields(provider: ProviderSchema, kind: str) -> Fields:
    body = Resource(kind, "").body(provider)
    assert body, "an outline holds real types only"
    return fields_of(body)


@functools.cache
def _notify_once(kind: str) -> None:
    notice(
        f"schema: {kind} is cut to {MAX_FIELDS} arguments and blocks on {MAX_LEVELS} levels; "
        "a comment in each program says how many were left out."
    )


MAX_FIELDS = 400
# OpenAI's limit on nesting. It does not say whether a list is a level, so we count it as one.
MAX_LEVELS = 10


def bounded(fields: Fields, request: str) -> Fields:
    """Keeps what is required, then what is nearest the top. A name that the request mentions counts as nearer."""
    said = set(words(request))
    kept: set[FieldPath] = set()
    waiting: list[tuple[float, FieldPath, int, Field]] = []

    def offer(children: Fields, parent: FieldPath, distance: float, level: int) -> None:
        for field in children:
            if field.required:
                keep(field, (*parent, field.name), distance, level)
            else:
                name = words(field.name)
                step = 1 - 0.75 * sum(word in said for word in name) / max(len(name), 1)
                heapq.heappush(waiting, (distance + step if parent else 0, (*parent, field.name), level, field))

    def keep(field: Field, path: FieldPath, distance: float, level: int) -> None:
        kept.add(path)
        offer(field.children, path, distance, level + _levels(field))

    offer(fields, (), 0, 1)
    while waiting:
        distance, path, level, field = heapq.heappop(waiting)
        least = _least(field)
        if len(kept) + count((least,)) <= MAX_FIELDS and level + _height(least) <= MAX_LEVELS:
            keep(field, path, distance, level)
    return _only(fields, (), kept)


def _only(fields: Fields, parent: FieldPath, kept: set[FieldPath]) -> Fields:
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
