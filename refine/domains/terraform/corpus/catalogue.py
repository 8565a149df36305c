"""The provider's schema, as text for a model and as passages for the index."""

import hashlib
import re
from collections.abc import Iterator
from functools import cached_property

from refine.domains.terraform.corpus.listing import listing, members, type_text
from refine.domains.terraform.corpus.references import References
from refine.domains.terraform.schema import Argument, Body, ProviderSchema
from refine.retrieval.passage import Passage, in_words, type_of
from refine.retrieval.spelling import NoSuchName, nearest

_BOILERPLATE = frozenset({"id", "tags_all", "timeouts", "region"})
_PLACEHOLDERS = {"string": '"..."', "number": "1", "bool": "true", "list": "[]", "set": "[]"}


class Catalogue:
    def __init__(self, schema: ProviderSchema) -> None:
        self._schema, self.version = schema, schema.version

    @cached_property
    def addresses(self) -> frozenset[str]:
        return self._schema.types() | {f"data.{name}" for name in self._schema.types("data")}

    @cached_property
    def types(self) -> tuple[str, ...]:
        return tuple(sorted(set(map(type_of, self.addresses))))

    @cached_property
    def digest(self) -> str:
        """A release's schema never changes, so its version and names stand for it."""
        return hashlib.sha256(" ".join([self.version, *sorted(self.addresses)]).encode()).hexdigest()

    @cached_property
    def _references(self) -> References:
        return References(self._schema.types())

    def locate(self, name: str) -> tuple[str, list[str]]:
        """The address in a name as a model may write it, and the path after it. Raises NoSuchName."""
        spelt = re.sub(r"^resource\.", "", ".".join(re.findall(r"[\w-]+", re.sub(r"\[\d*\]", "", name[:300].lower()))))
        first, *path = type_of(spelt).split(".")
        for bare in (first, f"aws_{first}"):
            for address in (f"data.{bare}",) if spelt.startswith("data.") else (bare, f"data.{bare}"):
                if address in self.addresses:
                    return address, path
        pool = [known for known in sorted(self.addresses) if spelt.startswith("data.") == known.startswith("data.")]
        near = [first] * (first in self.addresses) + nearest(first, pool)
        hint = f"Nearest real names: {', '.join(near)}." if first else "Name one, such as aws_s3_bucket."
        raise NoSuchName(
            f"AWS provider {self.version} has no type {spelt.removesuffix('.'.join(['', *path]))!r}. {hint}"
        )

    def address(self, name: str) -> str:
        """The resource of a type, or its data source if that is all it has."""
        return name if name in self.addresses else f"data.{name}"

    def body(self, address: str) -> Body:
        body = self._schema.body(type_of(address), "data" if address.startswith("data.") else "resource")
        assert body
        return body

    def describe(self, name: str) -> str:
        """What a type or one of its blocks accepts, the required first. Raises NoSuchName."""
        address, path = self.locate(name)
        place, body = address, self.body(address)
        for step in path:
            if step in body.attributes:
                argument = body.attributes[step]
                role = "a required argument" if argument.required else "an optional argument"
                role = f"{role}, written `{step} = ...`" if argument.is_settable else "read-only"
                return f"{place}.{step} is not a block. It is {role}: {type_text(argument.type)}"
            if step not in body.block_types:
                near = ", ".join(nearest(step, [*body.block_types, *body.attributes]))
                return f"{place} has no {step!r}. Nearest: {near}.\n{listing(place, body)}"
            place, body = f"{place}.{step}", body.block_types[step].block
        return listing(place, body)

    def members(self, address: str) -> Iterator[tuple[str, str]]:
        """The name of each argument and block near the top, with a line about it."""
        return members(self.body(address))

    def skeleton(self, address: str) -> str:
        """The least that the schema accepts."""
        kind = "data" if address.startswith("data.") else "resource"
        lines = self._required(type_of(address), self.body(address), "  ")
        return "\n".join([f'{kind} "{type_of(address)}" "example" {{', *lines, "}"])

    def _required(self, owner: str, body: Body, indent: str) -> Iterator[str]:
        for name, argument in body.attributes.items():
            if argument.required:
                yield f"{indent}{name} = {self._value(owner, name, argument)}"
        for name, nested in body.block_types.items():
            for _ in range(nested.min_items):
                yield f"{indent}{name} {{"
                yield from self._required(owner, nested.block, indent + "  ")
                yield f"{indent}}}"

    def _value(self, owner: str, name: str, argument: Argument) -> str:
        if target := self._references.target(owner, name, argument):
            ending = name.removesuffix("s").rpartition("_")[2]
            attribute = "arn" if ending == "role" and not owner.startswith("aws_iam_") else ending
            exported = self.body(target).attributes
            if (attribute := attribute if attribute in exported else "id") in exported:
                reference = f"{target}.example.{attribute}"
                return reference if argument.type == "string" else f"[{reference}]"
        if argument.type == "string" and name.endswith("name"):
            return '"example"'
        return _PLACEHOLDERS.get(type_text(argument.type).partition("(")[0], "{}")

    def passages(self) -> Iterator[Passage]:
        for name in self.types:
            body = self.body(address := self.address(name))
            targets = list(self._references.targets(name, body))
            # aws_s3_bucket_versioning belongs to aws_s3_bucket.
            parents = [name[:at] for at, letter in enumerate(name) if letter == "_" and name[:at] in self.addresses]
            needed = {target for target, required in targets if required}
            possible = {target for target, _ in targets}
            needed |= possible.intersection(parents)
            yield Passage(
                kind="schema",
                address=address,
                text=" ".join(dict.fromkeys(_names(body, depth=2))),
                descriptor=f"aws {in_words(name)}",
                uses=tuple(sorted(needed)),
                may_use=tuple(sorted(possible.union(parents[-1:]) - needed)),
            )


def _names(body: Body, depth: int) -> Iterator[str]:
    yield from (name for name, found in body.attributes.items() if found.is_settable and name not in _BOILERPLATE)
    for name, nested in body.block_types.items():
        if name not in _BOILERPLATE:
            yield name
            yield from _names(nested.block, depth - 1) if depth else ()
