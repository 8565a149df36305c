"""Cut a provider's schema down to the types that one program names.

Decoding the whole schema, several times in every command, is most of what stock Terraform spends.
"""

from collections.abc import Collection

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from refine.domains.terraform.worker.survey import Survey

_NUMBERS = range(1, 16)
_HINT_DISTANCE = 2  # Terraform's "did you mean" looks this far.


def _envelope() -> type:
    """A message type that reads any other one level deep, so that we need no copy of the plugin protocol."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="envelope.proto", syntax="proto3")
    message = file.message_type.add(name="Envelope")
    for number in _NUMBERS:
        message.field.add(name=f"f{number}", number=number, type=field.TYPE_BYTES, label=field.LABEL_REPEATED)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    made: type = message_factory.GetMessageClass(pool.FindMessageTypeByName("Envelope"))
    return made


_Envelope = _envelope()


def fields(message: bytes, number: int) -> list[bytes]:
    """The values of one field that holds messages or text."""
    parsed = _Envelope()
    parsed.ParseFromString(message)
    return list(getattr(parsed, f"f{number}"))


class Schema:
    """A response whose fields `maps` go from a type's name to its schema. All its other fields are kept whole."""

    def __init__(self, response: bytes, maps: Collection[int]) -> None:
        rest = _Envelope()
        rest.ParseFromString(response)
        self._entries: dict[str, bytes] = {}
        for name in (f"f{number}" for number in maps):
            for entry in getattr(rest, name):
                key = fields(entry, 1)[0].decode()
                self._entries[key] = self._entries.get(key, b"") + _Envelope(**{name: [entry]}).SerializeToString()
            rest.ClearField(name)
        self._rest: bytes = rest.SerializeToString()
        self._names = list(self._entries)

    def wanted_by(self, program: Survey) -> set[str]:
        """The types that it names, and those that Terraform might suggest for a misspelt one."""
        near = (
            process.extract(name, self._names, scorer=Levenshtein.distance, score_cutoff=_HINT_DISTANCE, limit=None)
            for name in program.types
        )
        return (self._entries.keys() & program.words) | {match[0] for matches in near for match in matches}

    def only(self, names: Collection[str]) -> bytes:
        """Protocol buffers laid end to end merge."""
        return self._rest + b"".join(self._entries.get(name, b"") for name in sorted(names))
