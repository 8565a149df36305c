"""The `dspy.LM` that strategies see. It adds the run's settings to each request, however that was built."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import dspy
from dspy.clients.requests import build_request
from dspy.lm15 import Config, Request
from pydantic import ValidationError

from refine.core.errors import InputError
from refine.models.client import merged
from refine.models.settings import ModelSettings

_SAMPLING = ("temperature", "max_tokens", "top_p", "stop", "reasoning_effort", "extra_body")


@dataclass(frozen=True)
class CallOptions:
    """What goes with a request but is no part of it. It travels in DSPy's context, as `refine_call`."""

    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    user_temperature: bool = True
    """False where refine or an optimizer chose the request's temperature."""


class ConfiguredLM(dspy.LM):
    """Adds the run's settings to each request.

    A setting of a predictor or a request overrides the run's. A temperature given to `copy` is not the user's.
    """

    def __init__(self, settings: ModelSettings, engine: object, defaults: Collection[str] = ()) -> None:
        super().__init__(settings.model, engine=engine, cache=False, num_retries=0)
        # Given to DSPy's constructor, a limit under 16,000 tokens would be refused for OpenAI's reasoning models.
        given = settings.model_dump(mode="json", include=set(_SAMPLING), exclude_none=True)
        self.kwargs = {"temperature": None, "max_tokens": None, **given}
        self._user_temperature = None if "temperature" in defaults else settings.temperature

    def __call__(self, prompt: Any = None, **options: Any) -> Any:
        """Call the model. Headers are taken out first, before DSPy shows the call to its callbacks and history."""
        prompt = options.pop("request", prompt)
        headers = {}
        for name in ("extra_headers", "headers"):
            headers.update(self._checked(headers=options.pop(name, None)).expanded_headers())
        if isinstance(prompt, Request):
            prompt = replace(prompt, config=self._completed(prompt.config))
            temperature = prompt.config.temperature
        else:
            temperature = options.get("temperature", self.kwargs.get("temperature"))
            if extra_body := self._extra_body(options.pop("extra_body", None)):
                options["extra_body"] = extra_body
        is_users = temperature == self._user_temperature or temperature != self.kwargs.get("temperature")
        with dspy.context(refine_call=CallOptions(headers, is_users)):
            return super().__call__(prompt, **options)

    def _completed(self, config: Config) -> Config:
        run = build_request(self, ".").config
        names = ("temperature", "max_tokens", "top_p", "stop", "reasoning")
        unset = {name: getattr(run, name) for name in names if getattr(config, name) in (None, ())}
        extensions = dict(config.extensions or {})
        if extra_body := self._extra_body(extensions.pop("extra_body", None)):
            extensions["extra_body"] = extra_body
        return replace(config, **unset, extensions=extensions or None)

    def _extra_body(self, given: Any) -> dict[str, Any]:
        run, own = (self._checked(extra_body=each).extra_body or {} for each in (self.kwargs.get("extra_body"), given))
        return merged(run, own)

    def _checked(self, **given: Any) -> ModelSettings:
        try:
            return ModelSettings(model=self.model, **given)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = problem["msg"].removeprefix("Value error, ")
            raise InputError(f"a predictor's {problem['loc'][0]}: {reason}") from None
