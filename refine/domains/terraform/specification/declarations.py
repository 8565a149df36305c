"""What a program declares, in one form, whether it was read from a plan or from text."""

from dataclasses import dataclass, field

from tree_sitter import Node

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
