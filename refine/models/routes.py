"""Which of DSPy's routes reaches a model, and with which key."""

import difflib
import os
import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import httpx
from dspy.clients.backend_selection import select_backend
from dspy.clients.engines.lm15_engine import LM15Engine
from dspy.lm15 import RouterConfig

from refine.errors import InputError
from refine.models.client import Client
from refine.models.settings import KEY_VARIABLE, ModelSettings
from refine.models.wire import Wire

Route = Callable[[], Client]

_CONNECT_SECONDS = 5
# The libraries' own limits only end a call that our deadline has left behind.
_GRACE_SECONDS = 5
# These are read after PROVIDER_API_BASE and PROVIDER_BASE_URL.
_ADDRESS_VARIABLES = {
    "azure": ("AZURE_OPENAI_ENDPOINT",),
    "bedrock": ("AWS_BEDROCK_RUNTIME_ENDPOINT",),
    "ollama_chat": ("OLLAMA_API_BASE",),
}


def route_to(settings: ModelSettings, timeout: float) -> Route:
    options: dict[str, Any]
    if settings.api_base is None:
        # OpenAI's default API takes no seed, and the servers that its address variables point to rarely speak it.
        chat = settings.seed is not None or "OPENAI_BASE_URL" in os.environ or "OPENAI_API_BASE" in os.environ
        options = {"model_type": "chat" if chat else "auto"}
    else:
        # With no key at all, the libraries would send the provider's own key to this other address.
        key = os.environ.get(KEY_VARIABLE, "").strip() or "none"
        if settings.model.startswith("openai/") or "/" not in settings.model:
            return compatible(settings.model.removeprefix("openai/"), settings.api_base, key, timeout)
        options = {"model_type": "chat", "api_base": settings.api_base, "api_key": key}
    waits = httpx.Timeout(timeout + _GRACE_SECONDS, connect=_CONNECT_SECONDS)

    def client() -> Client:
        return Client(settings.model, **options, cache=False, num_retries=0, timeout=waits)

    if not select_backend(client()).native:
        _check_provider(settings.model)
    return client


def address_of(settings: ModelSettings) -> str | None:
    """The endpoint that the environment gives for this model, without a password or a query.

    It is None for the provider's default endpoint, an `api_base` and the embedded model.
    """
    if settings.is_own or not (address := _address_variable(settings.model)):
        return None
    return re.split(r"[?#]", re.sub(r"(?:^|(?<=://))[^/]*@", "", address))[0].rstrip("/")


def _provider_of(model: str) -> str:
    return model.partition("/")[0] if "/" in model else "openai"


def _address_variable(model: str) -> str | None:
    provider = _provider_of(model)
    names = [f"{provider.upper()}_API_BASE", f"{provider.upper()}_BASE_URL", *_ADDRESS_VARIABLES.get(provider, ())]
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)


def compatible(name: str, api_base: str, api_key: str, timeout: float) -> Route:
    # The vLLM route sends `max_tokens`, which every such server honours, and does not apply OpenAI's prices.
    model, wait = f"hosted_vllm/{name}", timeout + _GRACE_SECONDS
    provider = LM15Engine(RouterConfig(env={})).resolve(model).provider

    def client() -> Client:
        wire = Wire(connect_timeout=_CONNECT_SECONDS, read_timeout=wait, write_timeout=wait)
        config = RouterConfig(api_keys={provider: api_key}, base_urls={provider: api_base}, transport=wire)
        return Client(model, engine=LM15Engine(config), model_type="chat", cache=False, num_retries=0)

    return client


def _check_provider(model: str) -> None:
    """LiteLLM takes seconds to import, so its providers' names are read from its files."""
    spec = find_spec("litellm")
    assert spec is not None
    assert spec.origin is not None
    root = Path(spec.origin).parent
    listed = (root / "types/utils.py").read_text("utf-8").partition("class LlmProviders(")[2].partition("\n\n\n")[0]
    declared = (root / "llms/openai_like/providers.json").read_text("utf-8")
    known = {*re.findall(r'= "([^"]+)"', listed), *re.findall(r'^ {2}"([^"]+)":', declared, re.MULTILINE)}
    provider, slash, _ = model.partition("/")
    if not (slash and provider in known):
        near = difflib.get_close_matches(provider, [*known, "local"], n=1, cutoff=0.8) if slash else []
        mend = "write PROVIDER/NAME, local/NAME, or openai/NAME with --api-base"
        raise InputError(f"unknown model {model!r}; {f'did you mean {near[0]}/? Else ' if near else ''}{mend}")
