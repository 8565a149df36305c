"""Typed resources, the references between them, and their attributes."""

from collections.abc import Iterator, Mapping
from typing import Self

from pydantic import model_validator

from refine.core.values import Value


class Resource(Value):
    type: str
    """A data source's starts with `data.`."""
    name: str
    """For people to read. It never counts in a comparison."""
    attributes: dict[str, str] = {}
    """As `flattened` gives them. A reference to another resource is an edge, and no attribute."""
    derived: dict[str, str] = {}
    """What it sets from a resource, or to a value that is unknown, which is then empty. No score counts these."""


class Specification(Value):
    resources: tuple[Resource, ...] = ()
    edges: tuple[tuple[int, int], ...] = ()
    """By index, from the resource that refers to the one referred to. Each once, and none from a resource to itself."""

    @model_validator(mode="after")
    def _is_a_graph(self) -> Self:
        ends = range(len(self.resources))
        if len(set(self.edges)) < len(self.edges) or any(
            a == b or a not in ends or b not in ends for a, b in self.edges
        ):
            raise ValueError("an edge is repeated, or does not join two resources")
        return self


def flattened(values: Mapping[str, object]) -> dict[str, str]:
    """Return nested values as one flat mapping of texts.

    Nested keys are joined by dots, and the values of a list or a repeated block by commas, in sorted order. What is
    null or empty is left out. `1`, `1.0` and `"1"` are one value, as they are to Terraform.
    """
    found: dict[str, set[str]] = {}
    for key, text in _leaves(values, ""):
        found.setdefault(key, set()).add(text)
    return {key: ", ".join(sorted(found[key])) for key in sorted(found)}


def _leaves(value: object, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _leaves(inner, f"{key}.{name}" if key else str(name))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _leaves(inner, key)
    elif isinstance(value, bool):
        yield key, str(value).lower()
    elif isinstance(value, float) and value.is_integer():
        yield key, str(int(value))
    elif value is not None and (text := " ".join(str(value).split())):
        yield key, text
