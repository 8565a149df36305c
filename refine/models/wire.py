"""HTTP for DSPy's own client: adds the user's headers and body to a request, and bounds and cleans the response."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from dspy.lm15 import LMRouter, ProviderError, RouterConfig, Timeouts

from refine.core import limits
from refine.core.redaction import one_line, redacted

# JSON may spend six bytes on a character, and a reply may come with as much reasoning.
_BODY_BYTES = 16 * limits.REPLY_BYTES


@dataclass(frozen=True)
class _Received:
    """A whole response, in the shape that DSPy expects of a transport's."""

    status: int
    reason: str
    headers: list[tuple[str, str]]
    http_version: str
    body: bytes

    def read(self) -> bytes:
        return self.body

    def __iter__(self) -> Iterator[bytes]:
        yield self.body


class Wire:
    """A transport for `RouterConfig`. It serves one call at a time, whose `headers` and `extra_body` are set first."""

    def __init__(self, timeouts: Timeouts, *, any_server: bool) -> None:
        """OpenAI-compatible servers each have their own shape for an error, which `any_server` turns into OpenAI's."""
        self.headers: Mapping[str, str] = {}
        self.extra_body: Mapping[str, Any] = {}
        self._any_server = any_server
        # DSPy does not export its transport's class, but each of its clients has one.
        router = LMRouter(RouterConfig(env={}, api_keys={"openai": "unused"}, timeouts=timeouts))
        self._transport = router.lm("openai:unused").transport

    @contextmanager
    def stream(self, request: Any) -> Iterator[_Received]:
        replaced = {name.lower() for name in self.headers}
        headers = [(name, value) for name, value in request.headers if name.lower() not in replaced]
        request = replace(request, headers=[*headers, *self.headers.items()])
        if self.extra_body:
            request = replace(request, body=json.dumps(merged(json.loads(request.body), self.extra_body)).encode())
        received = bytearray()
        with self._transport.stream(request) as response:
            for chunk in response:
                received += chunk
                if len(received) > _BODY_BYTES:
                    raise ProviderError(f"the response is over {_BODY_BYTES // limits.MIB} MiB")
        body = bytes(received)
        if response.status >= 400:
            body = _as_openai(body) if self._any_server else redacted(body.decode(errors="replace")).encode()
        headers = [(name, value) for name, value in response.headers if name.lower() != "content-encoding"]
        yield _Received(response.status, response.reason, headers, response.http_version, body)

    def close(self) -> None:
        self._transport.close()


def merged(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """Objects are merged key by key, at every depth. Any other value of `extra` replaces the body's."""
    result = dict(body)
    for key, value in extra.items():
        both_objects = isinstance(value, dict) and isinstance(body.get(key), dict)
        result[key] = merged(body[key], value) if both_objects else value
    return result


def _as_openai(body: bytes) -> bytes:
    """DSPy reads only OpenAI's `error` object. Keys go before anything is cut, or half of one would survive."""
    try:
        said = json.loads(body)
    except (ValueError, RecursionError):
        said = body.decode(errors="replace")
    if isinstance(said, list) and len(said) == 1:  # Gemini's compatible API.
        (said,) = said
    inner = said.get("error") if isinstance(said, dict) else None
    named = inner if isinstance(inner, dict) else said if isinstance(said, dict) else {}
    error = {"message": one_line(_reason(said)), "code": named.get("code"), "type": named.get("type")}
    return json.dumps({"error": error}).encode()


def _reason(said: Any) -> str:
    """`message` is vLLM's and Mistral's, a text in `error` is TGI's, and `detail` and `msg` are FastAPI's."""
    if isinstance(said, list):
        return "; ".join(filter(None, map(_reason, said)))
    if not isinstance(said, dict):
        return "" if said is None else str(said)
    # The other keys are left out: FastAPI's `input` holds the prompt, whose words could pass for a reason.
    place = ".".join(map(str, said["loc"])) + ": " if isinstance(said.get("loc"), list) else ""
    keys = ("message", "detail", "error", "msg", "title")
    return place + next((_reason(said[key]) for key in keys if said.get(key)), "")
