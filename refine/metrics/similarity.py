"""Ambig-IaC's two scores of one specification against another. Neither depends on names, order or load."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from refine.core.specification import Resource, Specification
from refine.metrics.alignment import WORK, Matrix, aligned
from refine.metrics.canonical import canonical_order
from refine.retrieval import embedding

# Cosines are counted in millionths, so that ties are exact.
_WHOLE = 1_000_000


class Distance(NamedTuple):
    edits: int
    exact: bool
    """If not, fewer edits may do."""


class Score(NamedTuple):
    value: float
    exact: bool


def distance(first: Specification, second: Specification, work: int = WORK) -> Distance:
    """Adding or removing a resource or an edge is one edit, and so is changing a resource's type."""
    (ours, left), (theirs, right) = (_ordered(each, [one.type for one in each.resources]) for each in (first, second))
    found = aligned(left, right, _saved(ours, theirs), 1, work)
    return Distance(_size(first) + _size(second) - found.worth, found.exact)


def structure(first: Specification, second: Specification, work: int = WORK) -> Score:
    edits, exact = distance(first, second, work)
    return Score(1 - edits / max(_size(first) + _size(second), 1), exact)


def attributes(first: Specification, second: Specification, work: int = WORK) -> Score:
    """Of the alignments with the fewest edits, the best."""
    if not (nodes := max(len(first.resources), len(second.resources))):
        return Score(1.0, True)
    (ours, left), (theirs, right) = (_ordered(each, list(map(_text, each.resources))) for each in (first, second))
    edit = nodes * _WHOLE + 1  # One edit outweighs all the cosines.
    found = aligned(left, right, edit * _saved(ours, theirs) + _cosines(ours, theirs), edit, work)
    return Score(found.worth % edit / (nodes * _WHOLE), found.exact)


def _size(specification: Specification) -> int:
    return len(specification.resources) + len(specification.edges)


def _ordered(specification: Specification, labels: list[str]) -> tuple[list[Resource], Matrix]:
    order = canonical_order(labels, specification.edges)
    adjacent = np.zeros((len(order), len(order)))
    for edge in specification.edges:
        adjacent[edge] = 1
    return [specification.resources[at] for at in order], adjacent[order][:, order]


def _saved(ours: Sequence[Resource], theirs: Sequence[Resource]) -> Matrix:
    """The edits that a pair saves, against removing one resource and adding the other."""
    return np.array([[1.0 + (a.type == b.type) for b in theirs] for a in ours]).reshape(len(ours), len(theirs))


def _cosines(ours: Sequence[Resource], theirs: Sequence[Resource]) -> Matrix:
    texts = [[(_text(each), not each.attributes) for each in side] for side in (ours, theirs)]
    rows = [[_WHOLE if a == b or (bare and empty) else _cosine(a, b) for b, empty in texts[1]] for a, bare in texts[0]]
    return np.array(rows, np.float64).reshape(len(ours), len(theirs))


def _cosine(first: str, second: str) -> int:
    return min(max(round(float((_vector(first) * _vector(second)).sum()) * _WHOLE), 0), _WHOLE)


def _text(resource: Resource) -> str:
    return " ".join([resource.type, *(f"{key}={value}" for key, value in sorted(resource.attributes.items()))])


@functools.lru_cache(maxsize=16_384)
def _vector(text: str) -> Matrix:
    """One at a time, since the last digits of a vector depend on what shares its batch."""
    vector: Matrix = embedding.embed([text])[0].astype(np.float64)
    return vector
