"""Seeded edits of a specification, on all three axes."""

from collections.abc import Callable, Sequence
from random import Random

from refine.core.specification import Resource, Specification

_Edit = Callable[[Specification, Random, Sequence[Resource]], Specification | None]


def perturbed(
    specification: Specification, random: Random, donors: Sequence[Specification], edits: int
) -> Specification:
    """Each edit changes something, though a later one may undo it. New types and values come from the donors."""
    stock = [resource for donor in donors for resource in donor.resources]
    for _ in range(edits):
        tried = (edit(specification, random, stock) for edit in random.sample(_EDITS, len(_EDITS)))
        specification = next((each for each in tried if each is not None), specification)
    return specification


def shuffled(specification: Specification, random: Random) -> Specification:
    """The same graph, under other names and in another order."""
    order = random.sample(range(len(specification.resources)), len(specification.resources))
    resources = []
    for at in order:
        old = specification.resources[at]
        attributes = dict(random.sample(list(old.attributes.items()), len(old.attributes)))
        resources.append(old.model_copy(update={"name": f"r{random.getrandbits(32):x}", "attributes": attributes}))
    edges = [(order.index(a), order.index(b)) for a, b in specification.edges]
    return Specification(resources=tuple(resources), edges=tuple(random.sample(edges, len(edges))))


def _drop_resource(old: Specification, random: Random, stock: Sequence[Resource]) -> Specification | None:
    if len(old.resources) < 2:
        return None
    at = random.randrange(len(old.resources))
    edges = tuple((a - (a > at), b - (b > at)) for a, b in old.edges if at not in (a, b))
    return Specification(resources=old.resources[:at] + old.resources[at + 1 :], edges=edges)


def _add_resource(old: Specification, random: Random, stock: Sequence[Resource]) -> Specification | None:
    if not stock:
        return None
    size = len(old.resources)
    link = ((size, random.randrange(size)),) if size and random.random() < 0.5 else ()
    return Specification(resources=(*old.resources, random.choice(stock)), edges=old.edges + link)


def _retype(old: Specification, random: Random, stock: Sequence[Resource]) -> Specification | None:
    if not old.resources:
        return None
    at = random.randrange(len(old.resources))
    others = [each for each in stock if each.type != old.resources[at].type]
    return _with(old, at, random.choice(others)) if others else None


def _drop_edge(old: Specification, random: Random, stock: Sequence[Resource]) -> Specification | None:
    if not old.edges:
        return None
    gone = random.choice(old.edges)
    return Specification(resources=old.resources, edges=tuple(edge for edge in old.edges if edge != gone))


def _add_edge(old: Specification, random: Random, stock: Sequence[Resource]) -> Specification | None:
    ends, joined = range(len(old.resources)), {frozenset(edge) for edge in old.edges}
    free = [(a, b) for a in ends for b in ends if a != b and {a, b} not in joined]
    return Specification(resources=old.resources, edges=(*old.edges, random.choice(free))) if free else None


def _drop_attribute(old: Specification, random: Random, stock: Sequence[Resource]) -> Specification | None:
    if not (held := [(at, key) for at, each in enumerate(old.resources) for key in each.attributes]):
        return None
    at, gone = random.choice(held)
    return _set(old, at, {key: value for key, value in old.resources[at].attributes.items() if key != gone})


def _change_attribute(old: Specification, random: Random, stock: Sequence[Resource]) -> Specification | None:
    return _borrow(old, random, stock, is_held=True)


def _add_attribute(old: Specification, random: Random, stock: Sequence[Resource]) -> Specification | None:
    return _borrow(old, random, stock, is_held=False)


def _borrow(old: Specification, random: Random, stock: Sequence[Resource], is_held: bool) -> Specification | None:
    """An attribute of a donor's resource of the same type."""
    offers = [
        (at, key, value)
        for at, own in enumerate(old.resources)
        for donor in stock
        if donor.type == own.type
        for key, value in donor.attributes.items()
        if (key in own.attributes) == is_held and own.attributes.get(key) != value
    ]
    if not offers:
        return None
    at, key, value = random.choice(offers)
    return _set(old, at, dict(sorted((old.resources[at].attributes | {key: value}).items())))


def _set(old: Specification, at: int, attributes: dict[str, str]) -> Specification:
    return _with(old, at, old.resources[at].model_copy(update={"attributes": attributes}))


def _with(old: Specification, at: int, resource: Resource) -> Specification:
    return Specification(resources=(*old.resources[:at], resource, *old.resources[at + 1 :]), edges=old.edges)


_EDITS: tuple[_Edit, ...] = (
    _drop_resource,
    _add_resource,
    _retype,
    _drop_edge,
    _add_edge,
    _drop_attribute,
    _change_attribute,
    _add_attribute,
)
