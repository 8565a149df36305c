"""The yes/no facts of a specification, on three axes. None of them depends on a name or on an order."""

import hashlib
import re
from collections import Counter
from typing import Literal, NamedTuple

from refine.core.specification import Resource, Specification

Axis = Literal["resources", "topology", "attributes"]
AXES: tuple[Axis, ...] = ("resources", "topology", "attributes")

# What a thing is called is the writer's choice, and no reading of the request.
_LABEL = re.compile(
    r"(name|bucket|identifier)(_prefix)?|\w*(function|cluster|stream|vault|group)_(name|identifier)"
    r"|description|comment|tags(\..*)?"
)
# These mostly refer to a resource, and a draft gives a link without its argument. To lack one is not to leave it unset.
_OFTEN_A_LINK = re.compile(
    r"(.*[._])?((id|arn|identifier|name|role|zone)s?|policy|subnets|groups|ami|uri|location|bucket)"
)
# Nobody can say yes or no to a whole policy document.
_LONGEST_VALUE = 80


class Claim(NamedTuple):
    axis: Axis
    type: str
    other: str = ""
    """The type at the other end of a link, or an attribute's key."""
    value: str = ""
    """Of the attribute. Empty claims only that it is set."""
    least: int = 1
    """How many such resources or links there are, at least."""


def claims_of(specification: Specification) -> frozenset[Claim]:
    """Return the claims worth asking about. A link has no direction, since the provider chooses which side holds it."""
    resources = specification.resources
    links = {frozenset(edge) for edge in specification.edges}
    counts = Counter(Claim("resources", resource.type) for resource in resources)
    for link in links:
        first, second = sorted(resources[end].type for end in link)
        counts[Claim("topology", first, second)] += 1
    found = {claim._replace(least=least) for claim, count in counts.items() for least in range(1, count + 1)}
    for resource in resources:
        for key, value in _choices(resource):
            if not _OFTEN_A_LINK.fullmatch(key):
                found.add(Claim("attributes", resource.type, key))
            if len(value) <= _LONGEST_VALUE:
                found.add(Claim("attributes", resource.type, key, value))
    return frozenset(found)


def facts_of(specification: Specification) -> frozenset[Claim]:
    """Return every claim that is true of the specification, also those that hold through what it derives."""
    return claims_of(specification) | {
        Claim("attributes", resource.type, key, claimed)
        for resource in specification.resources
        for key, value in resource.derived.items()
        for claimed in ("", value)
    }


def identity(specification: Specification) -> str:
    """Return Weisfeiler and Leman's hash of the graph, which ignores names and order."""
    marks = [_hashed((resource.type, _choices(resource))) for resource in specification.resources]
    neighbours: list[set[int]] = [set() for _ in marks]
    for a, b in specification.edges:
        neighbours[a].add(b)
        neighbours[b].add(a)
    for _ in range(3):
        marks = [
            _hashed((mark, sorted(marks[at] for at in near))) for mark, near in zip(marks, neighbours, strict=True)
        ]
    return _hashed(sorted(marks))


def _choices(resource: Resource) -> list[tuple[str, str]]:
    return sorted((key, value) for key, value in resource.attributes.items() if not _LABEL.fullmatch(key))


def _hashed(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
