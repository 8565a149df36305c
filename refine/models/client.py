"""One try at one request, within a deadline. Only this holds the key: strategies and traces never see it."""

import queue
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import dspy
from dspy.lm15 import Request, Response

from refine.core.redaction import without_keys
from refine.core.usage import Usage
from refine.models.engines import Engine


class Client:
    """Serves one call at a time, so that closing it ends that call and no other."""

    def __init__(self, model: str, engine: Engine) -> None:
        self._engine = engine
        # An LM turns the errors of either engine into DSPy's own.
        self._lm = dspy.LM(model, engine=engine, model_type="chat", cache=False, num_retries=0)

    def send(self, request: Request, headers: Mapping[str, str]) -> tuple[Response, Usage]:
        request, started = replace(request, model=self._lm.model), time.monotonic()
        self._engine.headers = headers
        with dspy.context(callbacks=[], usage_tracker=None, disable_history=True):
            response = self._lm(request)
        return _without_keys(response), Usage(
            calls=1,
            input_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
            cost=self._engine.cost(request, response) or None,  # LiteLLM reports 0 where it has no price.
            seconds=time.monotonic() - started,
        )

    def hang_up(self) -> None:
        self._engine.close()


class Clients:
    """One for each call under way. A shared one would stop at the 100 connections of DSPy's pool."""

    def __init__(self, new: Callable[[], Client], timeout: float) -> None:
        self._new, self._timeout = new, timeout
        self._idle = [new()]  # Bad settings show now.

    def send(self, request: Request) -> tuple[Response, Usage]:
        """The libraries time only the wait for the next byte, so the call gets a thread that can be left behind.

        Headers come from `refine_headers` in DSPy's context, so that no request holds them.
        """
        headers = dspy.settings.get("refine_headers") or {}
        try:
            client = self._idle.pop()
        except IndexError:
            client = self._new()
        ended: queue.SimpleQueue[tuple[Response, Usage] | BaseException] = queue.SimpleQueue()

        def call() -> None:
            try:
                ended.put(client.send(request, headers))
            except BaseException as error:
                ended.put(error)

        threading.Thread(target=call, name="refine-call", daemon=True).start()
        try:
            result = ended.get(timeout=self._timeout)
        except queue.Empty:
            client.hang_up()
            raise dspy.LMTimeoutError(f"no whole response in {self._timeout:g} s (--timeout)") from None
        self._idle.append(client)
        if isinstance(result, BaseException):
            raise result
        return result

    def close(self) -> None:
        """Calls under way are left alone."""
        idle, self._idle = self._idle, []
        for client in idle:
            client.hang_up()


def _without_keys(response: Response) -> Response:
    """Only the raw body, which is never stored, keeps a key that the server echoed."""

    parts = tuple(_cleaned_part(part) for part in response.message.parts)
    message = replace(response.message, parts=parts)
    return replace(response, id=_cleaned(response.id), model=_cleaned(response.model), message=message)


def _cleaned_part(part: Any) -> Any:
    return replace(part, **{name: _cleaned(getattr(part, name)) for name in ("text", "input") if hasattr(part, name)})


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _cleaned(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_cleaned(each) for each in value]
    return without_keys(value) if isinstance(value, str) else value
