"""What a program declares, in one form for plans and for text, and the graph of resources that follows from it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from refine.core.specification import Resource, Specification

Reference = tuple[str, ...]
"""`aws_subnet.a["x"].id` is `("aws_subnet", "a", "[x]", "id")`."""
Path = tuple[tuple[str, str | None], ...]
"""From the root to an instance of a module: each call's name, and its key under `count` or `for_each`."""

UNKNOWN = object()


@dataclass(frozen=True)
class Expression:
    references: tuple[Reference, ...] = ()
    constant: object = UNKNOWN
    node: Node | None = None
    loops: tuple[tuple[str, Node], ...] = ()
    """The iterator and the collection of each dynamic block around it."""


@dataclass
class Declared:
    """A resource, a data source, or the call of a module."""

    arguments: dict[str, list[Expression]] = field(default_factory=dict)
    """By dotted key. A repeated block gives a key several expressions."""
    after: list[Expression] = field(default_factory=list)
    """What it refers to outside its arguments, such as in `depends_on`."""
    count: Expression | None = None
    for_each: Expression | None = None
    module: "Module | None" = None
    """The module that it calls, if that can be read."""


@dataclass
class Module:
    blocks: dict[Reference, Declared] = field(default_factory=dict)
    """By address, such as `("data", "aws_ami", "a")` or `("module", "network")`."""
    defaults: dict[str, Expression] = field(default_factory=dict)
    locals: dict[str, Expression] = field(default_factory=dict)
    outputs: dict[str, Expression] = field(default_factory=dict)


@dataclass(frozen=True)
class Instance:
    path: Path
    address: Reference
    key: str | None
    values: dict[str, dict[str, str]]
    """The flattened values of each argument."""
    unknown: frozenset[str]
    """The arguments that are set, to a value that is not wholly known."""


# A reference, where it is made, and the key that picks among the instances that it names.
_Step = tuple[Path, Reference, str | None]


def linked(root: Module, instances: Sequence[Instance]) -> Specification:
    program = _Program(root, instances)
    resources, edges = [], set()
    for at, instance in enumerate(instances):
        path, key = instance.path, instance.key
        block = program.module(path).blocks[instance.address]
        attributes: dict[str, str] = {}
        derived: dict[str, str] = {}
        targets = program.reached(_ordering(path, block, key))
        for depth, (_, call_key) in enumerate(path):
            # What orders a module orders all that is in it.
            targets |= program.reached(_ordering(path[:depth], program.call(path[: depth + 1]), call_key))
        for name, expressions in block.arguments.items():
            referred = program.reached(_steps(path, expressions, key))
            targets |= referred
            (derived if referred else attributes).update(instance.values.get(name, {}))
            if name in instance.unknown:
                derived[name] = ""
        edges |= {(at, target) for target in targets if target != at}
        kind = ".".join(instance.address[:-1])
        attributes, derived = dict(sorted(attributes.items())), dict(sorted(derived.items()))
        resources.append(Resource(type=kind, name=_name(instance), attributes=attributes, derived=derived))
    return Specification(resources=tuple(resources), edges=tuple(sorted(edges)))


def _name(instance: Instance) -> str:
    steps = (*instance.path, (instance.address[-1], instance.key))
    return ".".join(name if key is None else f"{name}[{key}]" for name, key in steps)


def _ordering(path: Path, block: Declared, key: str | None) -> Iterator[_Step]:
    yield from _steps(path, [*block.after, *([block.count] if block.count else [])], key)
    if block.for_each:
        yield from ((path, reference, key) for reference in block.for_each.references)


def _steps(path: Path, expressions: Iterable[Expression], key: str | None) -> Iterator[_Step]:
    """Yields the references to follow.

    A plan does not say which instance `a[count.index]` names, so that with the same key is taken.
    """
    for expression in expressions:
        is_keyed = any(reference[0] in ("count", "each") for reference in expression.references)
        yield from ((path, reference, key if is_keyed else None) for reference in expression.references)


class _Program:
    def __init__(self, root: Module, instances: Sequence[Instance]) -> None:
        self._root = root
        self._instances: dict[tuple[Path, Reference], dict[str | None, int]] = {}
        self._inside: dict[tuple[Path, str], dict[str | None, list[int]]] = {}
        for at, instance in enumerate(instances):
            self._instances.setdefault((instance.path, instance.address), {})[instance.key] = at
            for depth, (name, key) in enumerate(instance.path):
                self._inside.setdefault((instance.path[:depth], name), {}).setdefault(key, []).append(at)

    def module(self, path: Path) -> Module:
        return (self.call(path).module or Module()) if path else self._root

    def call(self, path: Path) -> Declared:
        return self.module(path[:-1]).blocks["module", path[-1][0]]

    def reached(self, steps: Iterable[_Step]) -> set[int]:
        pending: list[_Step | int] = list(steps)
        seen: set[_Step | int] = set()
        while pending:
            if (step := pending.pop()) not in seen:
                seen.add(step)
                pending += () if isinstance(step, int) else self._follow(*step)
        return {step for step in seen if isinstance(step, int)}

    def _follow(self, path: Path, reference: Reference, key: str | None) -> Iterator[_Step | int]:
        module = self.module(path)
        size = 3 if reference[0] == "data" else 2
        address, rest = reference[:size], reference[size:]
        kind, name = address[0], address[-1]
        if rest and rest[0].startswith("["):
            key, rest = rest[0][1:-1], rest[1:]
        if kind == "local" and name in module.locals:
            yield from ((path, inner, key) for inner in module.locals[name].references)
        elif kind == "var" and path:
            given = self.call(path).arguments.get(name, [])
            yield from ((at, inner, own or key) for at, inner, own in _steps(path[:-1], given, path[-1][1]))
        elif found := self._instances.get((path, address)):
            yield from [found[key]] if key in found else found.values()
        elif kind == "module" and address in module.blocks and (called := module.blocks[address].module):
            inside = self._inside.get((path, name), {None: []})
            for each in [key] if key in inside else inside:
                if rest and rest[0] in called.outputs:
                    picked = rest[1][1:-1] if rest[1:] and rest[1].startswith("[") else key if each is None else None
                    yield from (((*path, (name, each)), inner, picked) for inner in called.outputs[rest[0]].references)
                else:
                    yield from inside[each]
