"""The two engines that put a request on the wire: DSPy's own client for the providers that it has, and LiteLLM."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Protocol

from dspy.clients.costs import estimate_cost
from dspy.clients.engines import LiteLLMEngine, LM15Engine
from dspy.lm15 import Request, Response, RouterConfig, UnsupportedFeatureError, registered_providers

from refine.models.wire import Wire

_SAMPLING = ("config.temperature", "config.top_p", "config.stop", "config.reasoning", "config.reasoning.effort")


class Engine(Protocol):
    """Serves one call at a time. A request's `extra_body` is the extension of that name."""

    headers: Mapping[str, str]
    """They go with the next call, apart from the request, which is traced and stored."""

    def complete(self, request: Request) -> Response: ...

    def cost(self, request: Request, response: Response) -> float | None: ...

    def close(self) -> None: ...


class NativeEngine:
    def __init__(self, config: RouterConfig, wire: Wire, *, chat: bool, priced: bool) -> None:
        """With `chat`, OpenAI and Azure always get chat completions in place of their default API."""
        self.headers: Mapping[str, str] = {}
        self._wire, self._priced = wire, priced
        config = replace(config, transport=wire)
        self._chat = LM15Engine(config, model_type="chat")
        self._default = self._chat if chat else LM15Engine(config, model_type="auto")

    def complete(self, request: Request) -> Response:
        request, extra_body = _split(request)
        engine = self._engine_for(request)
        for change in engine.plan(request):
            # The client would go on with another value than the one that the records show.
            if change.field in _SAMPLING and change.action in ("dropped", "clamped"):
                raise UnsupportedFeatureError(f"{change.field.removeprefix('config.')}: {change.reason}")
        self._wire.headers, self._wire.extra_body = self.headers, extra_body
        return engine.complete(request)

    def cost(self, request: Request, response: Response) -> float | None:
        if not self._priced:
            return None
        route = self._engine_for(request).resolve(request.model)
        namespaces = {each.id: each.metadata_namespaces for each in registered_providers()}.get(route.provider)
        cost: float | None = estimate_cost(
            response, provider=route.provider, requested_model=route.model, request=request, namespaces=namespaces
        )[0]
        return cost

    def close(self) -> None:
        self._wire.close()

    def _engine_for(self, request: Request) -> LM15Engine:
        # OpenAI's default API takes neither a seed nor stop sequences.
        needs_chat = request.config.seed is not None or request.config.stop
        is_openai = self._default.resolve(request.model).provider in ("openai", "azure")
        return self._chat if needs_chat and is_openai else self._default


class LiteLLM:
    def __init__(self, **options: Any) -> None:
        self.headers: Mapping[str, str] = {}
        self._options = options

    def complete(self, request: Request) -> Response:
        # LiteLLM's providers differ in which of the two arguments they read.
        headers = {"headers": dict(self.headers), "extra_headers": dict(self.headers)} if self.headers else {}
        return LiteLLMEngine(model_type="chat", **self._options, **headers).complete(request)

    def cost(self, request: Request, response: Response) -> float | None:
        cost: float | None = estimate_cost(response, provider=None, requested_model=request.model)[0]
        return cost

    def close(self) -> None:
        """LiteLLM's connections belong to the whole process."""


def _split(request: Request) -> tuple[Request, dict[str, Any]]:
    extensions = dict(request.config.extensions or {})
    extra_body = extensions.pop("extra_body", {})
    return replace(request, config=replace(request.config, extensions=extensions or None)), extra_body
