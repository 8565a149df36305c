"""Hosted providers' APIs on loopback, with the refusals that their documentation and bug reports describe."""

import json
import re
from collections.abc import Callable
from typing import Any

from tests.scripted import Fault, Reply, Request

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
_NO_SAMPLING = "claude-opus-4-7"


def providers(answer: Callable[[Request], str] = lambda request: "hello") -> Callable[[Request], Any]:
    """A script for `ScriptedModel` that speaks the API which the request's path belongs to."""

    def script(request: Request) -> Any:
        for pattern, api in _APIS.items():
            if re.fullmatch(pattern, request.path.partition("?")[0]):
                return api(request, answer)
        return Fault(404, f"no such path: {request.path}")

    return script


def _json(status: int, body: dict[str, Any]) -> Fault:
    return Fault(status, headers={}, body=json.dumps(body).encode())


def _openai_refusal(body: dict[str, Any]) -> Fault | None:
    if not body["model"].startswith(("gpt-5", "o3")):
        return None
    if "max_tokens" in body:
        unsupported = "Unsupported parameter: 'max_tokens' is not supported with this model."
        return Fault(400, f"{unsupported} Use 'max_completion_tokens' instead.", "unsupported_parameter")
    if body.get("temperature", 1) != 1:
        return Fault(400, f"Unsupported value: 'temperature' does not support {body['temperature']} with this model.")
    for name in body.keys() & {"top_p", "stop"}:
        return Fault(400, f"Unsupported parameter: '{name}' is not supported with this model.", "unsupported_parameter")
    return None


def _chat(request: Request, answer: Callable[[Request], str]) -> Fault | Reply:
    return _openai_refusal(request.body) or Reply(answer(request))


def _responses(request: Request, answer: Callable[[Request], str]) -> Fault:
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer(request)}]}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    body = {"id": "resp_1", "model": request.body["model"], "status": "completed", "output": [message], "usage": usage}
    return _openai_refusal(request.body) or _json(200, body)


def _claude_refusal(model: str, sampling: dict[str, Any], output: dict[str, Any]) -> str | None:
    if _NO_SAMPLING in model and "temperature" in sampling:
        return "`temperature` is deprecated for this model."
    schema = json.dumps(output.get("format", {}))
    for kind, bound in (("array", "maxItems"), ("string", "maxLength")):
        if f'"{bound}"' in schema:
            return f"output_config.format.schema: For '{kind}' type, property '{bound}' is not supported"
    if (unions := schema.count('"anyOf"') + schema.count('"type": [')) > 16:
        return f"Schemas contains too many parameters with union types ({unions} parameters with type arrays or anyOf)."
    return None


def _messages(request: Request, answer: Callable[[Request], str]) -> Fault:
    body = request.body
    if refusal := _claude_refusal(body["model"], body, body.get("output_config", {})):
        return _json(400, {"type": "error", "error": {"type": "invalid_request_error", "message": refusal}})
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "stop_reason": "end_turn"}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    usage |= {"cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}
    return _json(200, {**message, "content": [{"type": "text", "text": answer(request)}], "usage": usage})


def _converse(request: Request, answer: Callable[[Request], str]) -> Fault:
    if refusal := _claude_refusal(request.path, request.body.get("inferenceConfig", {}), {}):
        return _json(400, {"message": f"The model returned the following errors: {refusal}"})
    message = {"role": "assistant", "content": [{"text": answer(request)}]}
    usage = {"inputTokens": INPUT_TOKENS, "outputTokens": OUTPUT_TOKENS, "totalTokens": INPUT_TOKENS + OUTPUT_TOKENS}
    return _json(200, {"output": {"message": message}, "stopReason": "end_turn", "usage": usage})


def _gemini(request: Request, answer: Callable[[Request], str]) -> Fault:
    candidate = {"content": {"role": "model", "parts": [{"text": answer(request)}]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    return _json(200, {"candidates": [candidate], "usageMetadata": usage})


_APIS = {
    r"(/openai)?/v1/chat/completions": _chat,
    r"(/openai)?/v1/responses": _responses,
    r"/v1/messages": _messages,
    r"/model/[^/]+/converse": _converse,
    r"/v1beta/models/[^/]+:generateContent": _gemini,
}
