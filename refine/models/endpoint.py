"""A DSPy engine that adds what a run needs to any model: limits on calls and spending, retries, seeds and metering."""

import json
from dataclasses import asdict, replace

import dspy
from dspy.lm15 import Request, Response

from refine.core.console import notice
from refine.core.errors import InputError, SystemFault
from refine.core.reasoning import is_monologue, starts_in_reasoning, without_reasoning
from refine.core.usage import Usage
from refine.models import faults, reading, structured
from refine.models.caller import Caller
from refine.models.meter import Meter, Reply
from refine.models.settings import ModelSettings

_OPENS_REASONING = "template_opens_reasoning"


class Endpoint:
    """The engine behind a `ConfiguredLM`.

    Any thread may call it. A fault is raised as DSPy's own error, and kept on the attempt's meter. No caller sees
    reasoning in a response's text. The meter keeps the reply as it came.
    """

    def __init__(self, caller: Caller, settings: ModelSettings) -> None:
        self._caller, self._settings = caller, settings
        self._took_schema = self._template_opens_reasoning = False
        self._told: dict[str, object] = {}
        self._outside_attempts = Meter()

    def __deepcopy__(self, memo: object) -> "Endpoint":
        return self  # Optimizers copy programs, and every copy must share the limit.

    def complete(self, request: Request) -> Response:
        meter: Meter = dspy.settings.get("refine_meter") or self._outside_attempts
        if self._settings.seed is not None:
            request = replace(request, config=replace(request.config, seed=meter.next_seed(self._settings.seed)))
        schema, serialized = structured.schema_of(request), _serialized(request)
        try:
            kept = meter.replies.take(serialized) if meter.replies else None
            raw, usage = kept or self._call(request, len(serialized))
            reply, notices = self._read(raw)
            response = reading.with_text(raw, reply.text)
            # Replayed, a reply that ignores its schema would stop the run even once the server is mended.
            if meter.replies and not kept and not (schema and structured.ignoring(response, schema)):
                meter.replies.keep(serialized, raw, usage)
        except (InputError, SystemFault) as fault:
            if isinstance(fault, faults.EndpointFault) and fault.cause == "PROMPT_CUT":
                self._tell_once(fault.cause, str(fault))
            meter.fault = fault
            raise dspy.LMError(str(fault)) from None
        except dspy.LMError as error:
            if faults.is_overflow(error):
                words = faults.said(error)
                self._tell_once("CONTEXT_OVERFLOW", f"a prompt was too long, which is scored as a failure ({words})")
                raise dspy.ContextWindowExceededError(model=self._settings.model, message=words) from None
            meter.fault = faults.explain(error, self._settings, answered=self._caller.answered)
            if schema and structured.is_refusal(error, accepted_before=self._took_schema):
                meter.fault = faults.explain_refusal(error, self._settings, meter.fault)
            raise dspy.LMError(str(meter.fault)) from None
        notices += reading.notices(raw)
        meter.add(usage, reply, notices)
        for message in notices:
            self._tell_once(message, message)
        if schema and not reading.is_filtered(response):
            self._took_schema = True
            if proof := structured.ignoring(response, schema):
                meter.fault = faults.no_structured_output("ignores", proof, self._settings)
                raise dspy.LMError(str(meter.fault))
        for change in response.adaptations:
            self._tell_once(change.field, f"{change.field} was {change.action}: {change.reason}")
        return response

    def close(self) -> None:
        """Refuse further requests, without waiting for those in flight."""
        self._caller.close()

    def _call(self, request: Request, size: int) -> tuple[Response, Usage]:
        """Get a reply, and note on it what others have shown of the template, so that a replay reads it alike."""
        response, usage = self._caller.call(request, size)
        if self._template_opens_reasoning:
            response = replace(response, provider_data={_OPENS_REASONING: True})
        return response, usage

    def _read(self, response: Response) -> tuple[Reply, list[str]]:
        """Separate a response's text from its reasoning, and return it with any notices.

        Where the chat template opens the reasoning, a reply that is cut in it has no mark at all.
        """
        raw, reasoning, notices = reading.text_of(response), reading.reasoning_of(response), []
        text = without_reasoning(raw)
        if starts_in_reasoning(raw):
            self._template_opens_reasoning = True
        is_unmarked = response.finish_reason == "length" and text and text == raw and not reasoning
        if is_unmarked and (_OPENS_REASONING in (response.provider_data or {}) or is_monologue(raw)):
            text, notices = "", [reading.CUT_IN_REASONING]
        return Reply(text, raw, reasoning, reading.shortfall(response, text)), notices

    def _tell_once(self, subject: str, message: str) -> None:
        mine = object()
        if self._told.setdefault(subject, mine) is mine:
            notice(f"{self._settings.model}: {message}")


def _serialized(request: Request) -> bytes:
    return json.dumps(asdict(request), default=str, ensure_ascii=False).encode(errors="surrogatepass")
