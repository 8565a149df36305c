"""What a response says beside its text. All but `check` and `storable` read only what a kept reply holds."""

from dataclasses import replace

import dspy
from dspy.clients.call_result import response_text
from dspy.lm15 import Message, RefusalPart, Request, Response, TextPart, ThinkingPart

from refine import limits
from refine.files import storable_text

PROMPT_CUT = "the server counted far fewer prompt tokens than were sent, so it may have cut the prompt"
REPLY_CUT = f"a reply was over the limit of {limits.REPLY_BYTES:,} characters, and its end was dropped"
CUT_IN_REASONING = "a cut reply had no mark that ends reasoning, and was taken to be all reasoning"

# The ends of a reply that the server broke off, as OpenRouter, vLLM and DeepSeek name them. DSPy reads each as `stop`.
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_FEWEST_WORDS, _SMALLEST_CONTEXT = 200, 2048


def check(response: Response) -> None:
    """Raises for a success status around no completion, which DSPy would read as a model that wrote nothing."""
    body = response.provider_data or {}
    choice = next(iter(body.get("choices") or ()), None)
    ending = choice.get("finish_reason") if isinstance(choice, dict) else None
    if response.finish_reason == "error" or ending in _BROKEN_OFF:
        raise dspy.LMServerError("the server broke off its reply")
    if "choices" in body:
        is_whole = isinstance(choice, dict) and (isinstance(choice.get("message"), dict) or is_filtered(response))
    else:
        is_whole = bool(
            any(body.get(key) for key in ("output", "content", "candidates")) or response.usage.input_tokens
        )
    if not (is_whole or response_text(response)):
        raise dspy.LMProviderError("the response holds no reply")


def storable(response: Response) -> Response:
    """Just what a replay would give: without the raw body."""
    parts = tuple(
        replace(part, text=storable_text(part.text))
        if isinstance(part, TextPart | ThinkingPart | RefusalPart)
        else part
        for part in response.message.parts
    )
    return replace(response, message=replace(response.message, parts=parts), provider_data=None)


def filtered(model: str) -> Response:
    """Some providers report a filter as an error, and others as this reply."""
    return Response(None, model, Message.assistant(""), "content_filter", dspy.lm15.Usage())


def is_filtered(response: Response) -> bool:
    refuses = any(isinstance(part, RefusalPart) for part in response.message.parts)
    return refuses or response.finish_reason == "content_filter"


def with_text(response: Response, text: str) -> Response:
    """The response with `text` in place of its own."""
    if text == (response_text(response) or ""):
        return response
    others = tuple(part for part in response.message.parts if not isinstance(part, TextPart))
    return replace(response, message=replace(response.message, parts=(*others, TextPart(text))))


def reasoning_of(response: Response) -> str:
    """The reasoning that the server returned in a field of its own."""
    return "".join(part.text for part in response.message.parts if isinstance(part, ThinkingPart))


def shortfall(response: Response, text: str) -> str | None:
    """The cause of a failure of this reply, where that lies in how it ended. `text` is without its reasoning."""
    if is_filtered(response):
        return "CONTENT_FILTER"
    if response.finish_reason == "length":
        return "TRUNCATED"
    reasoned = response.usage.reasoning_tokens or any(isinstance(part, ThinkingPart) for part in response.message.parts)
    is_silent = not text.strip() and not response.tool_calls
    return "REASONING_ONLY" if is_silent and (reasoned or (response_text(response) or "").strip()) else None


def notices(request: Request, response: Response) -> list[str]:
    found = {
        PROMPT_CUT: was_prompt_cut(prompt_of(request), response.usage.input_tokens, response.usage.cache_read_tokens),
        REPLY_CUT: len(response_text(response) or "") > limits.REPLY_BYTES,
    }
    return [message for message, applies in found.items() if applies]


def prompt_of(request: Request) -> str:
    parts = [part for message in request.messages for part in message.parts]
    system = [request.system] if isinstance(request.system, str) else []
    return "\n".join([*system, *(part.text for part in parts if isinstance(part, TextPart))])


def was_prompt_cut(prompt: str, counted: int | None, cached: int | None = None) -> bool:
    """We lack the tokenizer, but a word is at least one token. A smaller cut shows only if it ends on a round size."""
    if not counted:
        return False
    words = prompt.split()
    if counted + (cached or 0) < 0.8 * len(words):  # Some servers leave cached tokens out of their count.
        return len(words) >= _FEWEST_WORDS
    fills_a_context = any(size >= _SMALLEST_CONTEXT and size.bit_count() == 1 for size in (counted, counted + 1))
    return fills_a_context and not cached and counted != len(words) and sum(map(len, words)) > 4.5 * counted
