"""What a model may set in a resource: the provider's arguments and nested blocks, as one tree."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from refine.domains.terraform.schema import Body, NestedBlock

Choices = tuple[str | float, ...]


@dataclass(frozen=True)
class Field:
    """An argument, or a nested block if it has no type."""

    name: str
    type: Any = None
    """In Terraform's notation: `"string"`, `["list", "string"]`, `["object", {...}]`."""
    required: bool = False
    deprecated: bool = False
    children: tuple["Field", ...] = ()
    repeats: bool = False
    choices: Choices = ()
    """If given, the only values that it may hold."""

    @property
    def is_block(self) -> bool:
        return self.type is None


Fields = tuple[Field, ...]


def fields_of(body: Body) -> Fields:
    # The provider's SDK lists `id` and `tags_all` as optional, though they are its own to set.
    return tuple(field for field in _inside(body) if field.required or field.name not in ("id", "tags_all"))


def count(fields: Fields) -> int:
    return sum(1 + count(field.children) for field in fields)


def _inside(body: Body) -> Fields:
    arguments = [
        _argument(name, argument.type, argument.required, argument.deprecated)
        for name, argument in body.attributes.items()
        if argument.is_settable
    ]
    return _ordered([*arguments, *(_block(name, nested) for name, nested in body.block_types.items())])


def _argument(name: str, kind: Any, required: bool = False, deprecated: bool = False) -> Field:
    match kind:
        case ["list" | "set", ["object", members]]:
            # Terraform takes these as blocks too, as with a security group's `ingress`, and then demands no member.
            children = _ordered(_argument(*member) for member in members.items())
            return Field(name, None, required, deprecated, children, repeats=True)
    return Field(name, kind, required, deprecated)


def _block(name: str, nested: NestedBlock) -> Field:
    repeats = nested.nesting_mode in ("list", "set") and nested.max_items != 1
    return Field(name, None, nested.min_items > 0, nested.block.deprecated, _inside(nested.block), repeats)


def _ordered(fields: Iterable[Field]) -> Fields:
    """Servers enforce the order, so it is the one in which people write: the name first, the tags last."""
    return tuple(
        sorted(fields, key=lambda each: (each.name != "name", each.name == "tags", each.is_block, not each.required))
    )
