"""Which model is asked, and how it samples."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, JsonValue, SecretStr, field_validator, model_validator

from refine.core import redaction
from refine.core.errors import InputError
from refine.core.values import Value

DAY = 86_400


class Pace(Value):
    """How fast a model is called. None of it shapes a reply, so a resume may change it."""

    rpm: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Requests a minute, retries included."""
    tpm: int | None = Field(default=None, ge=1)
    """Tokens a minute, of prompts and replies together."""
    timeout: float = Field(default=600, gt=0, le=DAY)
    """Seconds from a request to the last byte of its response."""


KEY_VARIABLE = "REFINE_API_KEY"
"""The only key that is ever sent to an `api_base`."""

_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
# In `extra_body`, these would make records, seeds and spending limits describe another request than the one sent.
_OWN_KEYS = ("model", "messages", "stream", "n", "temperature", "seed", "max_tokens", "max_completion_tokens")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"[\t -~]*")
_VARIABLE = re.compile(r"\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})", re.ASCII)


class ModelSettings(Value):
    """All that shapes a reply. None leaves a setting to the server."""

    model_config = ConfigDict(hide_input_in_errors=True)

    model: str = Field(min_length=1)
    api_base: str | None = None
    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    seed: int | None = None
    max_tokens: int | None = Field(default=None, ge=1)
    top_p: float | None = Field(default=None, gt=0, le=1)
    stop: tuple[str, ...] | None = None
    reasoning_effort: str | None = None
    extra_body: dict[str, JsonValue] | None = None
    """Merged into the body of each request, for what only some servers take."""
    headers: dict[str, SecretStr] | None = Field(default=None, repr=False)
    """Sent with each request. A value may name variables of the environment, as `$NAME`, and is never stored."""

    @property
    def stored(self) -> dict[str, Any]:
        """The settings that an arm, a pin or a record may hold."""
        return self.model_dump(include=set(ModelSettings.model_fields) - {"headers"})

    @property
    def is_embedded(self) -> bool:
        return self.model.startswith("local/")

    @property
    def is_own(self) -> bool:
        """Whether the user or refine serves the model, so that no price list knows it."""
        return self.api_base is not None or self.is_embedded

    def expanded_headers(self) -> dict[str, str]:
        """Return the headers as they are sent, with variables replaced. From now on, their values are redacted."""
        return {name: _expand(name, value.get_secret_value()) for name, value in (self.headers or {}).items()}

    @field_validator("stop", mode="before")
    @classmethod
    def _stop_sequences(cls, given: Any) -> Any:
        sequences = [given] if isinstance(given, str) else given
        if isinstance(sequences, list | tuple) and "" in sequences:
            raise ValueError("a stop sequence cannot be empty")
        return None if sequences in ([], ()) else sequences

    @field_validator("reasoning_effort")
    @classmethod
    def _known_effort(cls, given: str | None) -> str | None:
        if given is not None and given.lower() not in _EFFORTS:
            raise ValueError(f"must be one of {', '.join(_EFFORTS)}; give a server's own word in extra_body")
        return given and given.lower()

    @field_validator("extra_body", mode="before")
    @classmethod
    def _json_object(cls, given: Any) -> Any:
        if given is None:
            return None
        wanted = 'must be a JSON object such as {"top_k": 20}'
        try:
            body = json.loads(given) if isinstance(given, str) else given
            json.dumps(body, allow_nan=False, ensure_ascii=False).encode()
        except (ValueError, TypeError, RecursionError) as error:
            raise ValueError(f"{wanted} ({error})") from None
        if not isinstance(body, dict):
            raise ValueError(wanted)
        if own := [key for key in _OWN_KEYS if key in body]:
            raise ValueError(f"cannot hold {own[0]}, which refine sets from its own options")
        return body or None

    @model_validator(mode="after")
    def _one_value_each(self) -> Self:
        """The extra body would win, and the arm would then name a value that was never sent."""
        for key in ("top_p", "stop", "reasoning_effort"):
            if key in (self.extra_body or {}) and getattr(self, key) is not None:
                raise InputError(f"{key} is set both by itself and in extra_body; keep one")
        return self

    @field_validator("headers", mode="before")
    @classmethod
    def _header_table(cls, given: Any) -> Any:
        """Parse the headers. No message quotes the input, since a misplaced value may stand where a name should."""
        if given is None:
            return None
        lines = [given] if isinstance(given, str) else given
        if isinstance(given, Mapping):
            pairs = list(given.items())
        elif isinstance(lines, list | tuple) and all(isinstance(line, str) and "=" in line for line in lines):
            pairs = [(name.strip(), value) for name, _, value in (line.partition("=") for line in lines)]
        else:
            raise ValueError("write each header as NAME=VALUE, such as 'X-Api-Key=$GATEWAY_KEY'")
        table: dict[str, str] = {}
        for name, value in pairs:
            if not isinstance(name, str) or not _HEADER_NAME.fullmatch(name):
                raise ValueError("write each header as NAME=VALUE, with no space or colon in the name")
            text = value.get_secret_value() if isinstance(value, SecretStr) else value
            if not isinstance(text, str | int) or not _HEADER_VALUE.fullmatch(str(text)):
                raise ValueError(f"the value of {name} must be ASCII text on one line")
            if name.lower() in map(str.lower, table):
                raise ValueError(f"{name} is given twice")
            table[name] = str(text).strip()
        return table or None

    @field_validator("api_base")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be a URL such as http://localhost:8000/v1")
        if "@" in parts.netloc or parts.query:
            raise ValueError(f"is stored with the run, so it cannot hold a password or a query; use {KEY_VARIABLE}")
        return url.rstrip("/").removesuffix("/chat/completions")


def _expand(header: str, template: str) -> str:
    def value_of(found: re.Match[str]) -> str:
        if not (variable := found[1] or found[2]):
            return "$"
        if not (value := os.environ.get(variable, "").strip()):
            # What follows a dollar sign in a literal password is part of that password.
            named = f"${variable}" if variable.isupper() else "a variable"
            raise InputError(f"the header {header} names {named}, which is not set; write $$ for a dollar sign")
        if not _HEADER_VALUE.fullmatch(value):
            raise InputError(f"the header {header} names ${variable}, which must hold ASCII text on one line")
        redaction.hide(value, header)
        return value

    expanded = _VARIABLE.sub(value_of, template)
    redaction.hide(expanded, header)
    return expanded


# A small model can repeat itself until its context is full, which takes minutes on a CPU.
_LOCAL_MAX_TOKENS = 1024


class ModelEntry(Pace, ModelSettings):
    """One model with its settings."""

    concurrency: int | None = Field(default=None, ge=1, le=1024)

    @property
    def calls_at_once(self) -> int:
        return self.concurrency or (2 if self.is_embedded else 8)

    @property
    def settings(self) -> ModelSettings:
        settings = self.model_dump(include=set(ModelSettings.model_fields))
        if self.is_embedded:
            settings["max_tokens"] = self.max_tokens or _LOCAL_MAX_TOKENS
        return ModelSettings(**settings)
