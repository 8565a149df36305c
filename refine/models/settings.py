"""Which model is asked, and how it samples."""

from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, SecretStr, field_validator

from refine.values import Value

KEY_VARIABLE = "REFINE_API_KEY"
"""The only key that is ever sent to an `api_base`."""


class ModelSettings(Value):
    """All that shapes a reply. None leaves a setting to the server."""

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
        """Served by the user or by us, so that no price list knows it."""
        return self.api_base is not None or self.is_embedded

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
