"""A specification as a model writes and reads it. Its types and arguments are checked against the provider's schema."""

import json
import re
from collections.abc import Callable, Iterator, Sequence

from pydantic import BaseModel, Field, JsonValue, ValidationError

from refine.core.specification import Resource, Specification, flattened
from refine.domains.terraform.extract import extract
from refine.domains.terraform.program import to_text
from refine.domains.terraform.schema import ProviderSchema
from refine.domains.terraform.specification import written
from refine.programs.schema.json_schema import Schema, closed

FORMAT = (
    'Reply in JSON: {"resources": [{"type": "aws_...", "name": "...", "attributes": {"argument": "value"}, '
    '"refers_to": ["the names of other resources"]}]}. A data source\'s type starts with "data.".'
)
_MOST, _LONGEST = 100, 200_000


class Malformed(Exception):
    """The message is a reason that many candidates may share."""


class _Entry(BaseModel):
    type: str
    name: str
    attributes: dict[str, JsonValue] | None = None
    refers_to: list[str] | None = None


class _Reply(BaseModel):
    resources: list[_Entry] = Field(min_length=1, max_length=_MOST)


def read_candidate(reply: str, provider: ProviderSchema, notice: Callable[[str], None]) -> Specification:
    """Of JSON anywhere in the reply, or else of a program: small models often write one anyway."""
    if len(reply) > _LONGEST:
        raise Malformed("it was far too long")
    found = _from_json(reply)
    if found is None and (code := extract(reply)):
        found = written(to_text(code))
    if found is None or not found.resources:
        raise Malformed("it held no specification")
    return found.model_copy(update={"resources": tuple(_checked(each, provider, notice) for each in found.resources)})


def shown(specification: Specification) -> str:
    resources = specification.resources
    entries = (
        {
            **resource.model_dump(exclude_defaults=True, exclude={"derived"}),
            "refers_to": [_address(resources[b]) for a, b in specification.edges if a == index],
        }
        for index, resource in enumerate(resources)
    )
    return "\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries)


def schema_over(types: Sequence[str]) -> Schema:
    """For a model too small to keep to the format. It says nothing of attributes."""
    name = {"type": "string", "pattern": "^[a-z][a-z0-9_]{0,23}$"}
    links = {"type": "array", "items": name, "maxItems": 2}
    entry = closed({"type": {"type": "string", "enum": list(types)}, "name": name, "refers_to": links})
    return closed({"resources": {"type": "array", "items": entry, "minItems": 1, "maxItems": 4}})


def _from_json(text: str) -> Specification | None:
    for start in list(re.finditer(r'\{\s*"', text))[:20]:
        try:
            document = json.JSONDecoder(strict=False).raw_decode(text, start.start())[0]
            return _linked(_Reply.model_validate(document).resources)
        except (ValueError, ValidationError, RecursionError):
            continue
    return None


def _linked(entries: Sequence[_Entry]) -> Specification:
    addresses = [f"{entry.type}.{entry.name}" for entry in entries]

    def meant(name: str) -> Iterator[int]:
        """By address, with or without an attribute after it; else by a name that may be shared."""
        bare = name.removeprefix("${").removesuffix("}")
        exact = [at for at, address in enumerate(addresses) if f"{bare}.".startswith(f"{address}.")]
        yield from exact or (at for at, entry in enumerate(entries) if entry.name == bare)

    resources, edges = [], set()
    for index, entry in enumerate(entries):
        attributes, derived = {}, {}
        for key, value in flattened(entry.attributes or {}).items():
            targets = {at for word in re.findall(r"[\w.-]+\.[\w-]+", value) for at in meant(word)}
            edges |= {(index, at) for at in targets}
            if targets:
                derived[key] = ""
            else:
                attributes[key] = value
        for name in entry.refers_to or ():
            edges |= {(index, at) for at in [at for at in meant(name) if at != index][:1]}
        resources.append(Resource(type=entry.type, name=entry.name, attributes=attributes, derived=derived))
    return Specification(resources=tuple(resources), edges=tuple(sorted((a, b) for a, b in edges if a != b)))


def _checked(resource: Resource, provider: ProviderSchema, notice: Callable[[str], None]) -> Resource:
    name = resource.type.removeprefix("data.")
    if re.fullmatch(r"(archive|cloudinit|local|null|random|template|time|tls)_\w+", name):
        return resource  # We hold no schema of the small providers.
    if not (body := provider.body(name, "resource" if name == resource.type else "data")):
        raise Malformed("it named a type that the provider lacks")
    known = body.attributes.keys() | body.block_types.keys()
    kept = {key: value for key, value in resource.attributes.items() if key.partition(".")[0] in known}
    if len(kept) < len(resource.attributes):
        notice("a candidate set an argument that its type lacks, which was left out")
    return resource.model_copy(update={"attributes": kept})


def _address(resource: Resource) -> str:
    return f"{resource.type}.{resource.name}"
