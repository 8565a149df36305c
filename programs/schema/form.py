"""The form that a model fills in for one resource."""

import functools
from dataclasses import dataclass

from refine.core.console import notice
from refine.domains.terraform.schema import ProviderSchema
from refine.programs.schema import bounds
from refine.programs.schema.fields import Fields, count, fields_of
from refine.programs.schema.outline import Outline, Resource
from refine.programs.schema.pruning import pruned


@dataclass(frozen=True)
class Form:
    fields: Fields
    remark: str
    """A comment for the program, if the type was too large to offer whole."""


def form_for(resource: Resource, outline: Outline, request: str, provider: ProviderSchema, *, prune: bool) -> Form:
    whole = _fields(provider, resource.type)
    fields = bounds.bounded(whole, request)
    remark = ""
    if left_out := count(whole) - count(fields):
        _say_once(resource.type)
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
def _say_once(kind: str) -> None:
    notice(
        f"schema: {kind} is cut to {bounds.MAX_FIELDS} arguments and blocks on {bounds.MAX_LEVELS} levels; "
        "a comment in each program says how many were left out."
    )
