"""The base of every value that travels through the engine."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from refine.core.errors import InputError


class Value(BaseModel):
    """Frozen and typed, parsed once at the edge."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_bytes="base64", val_json_bytes="base64")

    def digest(self) -> str:
        """Return a hash of the content. Fields at their default are left out, so a new field changes no stored hash."""
        content = self.model_dump(mode="json", exclude_defaults=True)
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


Stored = TypeVar("Stored", bound=Value)


def parse_stored(kind: type[Stored], text: bytes, place: str) -> Stored:
    """Parse stored JSON. Unknown keys are ignored at every depth, so that a later version's files stay readable."""
    try:
        return kind.model_validate_json(text, extra="ignore")
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("format",):
            raise InputError(f"{place} has format {problem['input']!r}; upgrade refine to read it") from None
        raise InputError(f"{place} is damaged: {' '.join([*map(str, problem['loc']), problem['msg']])}") from None


NameOrPath = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)]
Sources = Annotated[
    tuple[NameOrPath, ...], BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value)
]
