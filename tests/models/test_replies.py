import hashlib
import json

from dspy import lm15

from refine.core.usage import Usage
from refine.models.meter import Replies


def test_every_part_of_a_reply_is_replayed(tmp_path):
    state = (lm15.ContinuationState("anthropic", "thinking_signature", {"signature": "abc"}),)
    parts = (lm15.ThinkingPart("Hm.", state), lm15.TextPart(""), lm15.ToolCallPart("1", "search", {"for": [None]}))
    top = (lm15.TopLogprob("b", -2.0, (98,)),)
    response = lm15.Response(
        "id",
        "model",
        lm15.Message("assistant", parts, state),
        "tool_call",
        lm15.Usage(3, 4, cache_read_tokens=2),
        logprobs=(lm15.TokenLogprob("a", -0.5, (97,), top=top),),
        adaptations=(lm15.Adaptation("config.seed", "dropped", "no seed", asked=1),),
    )
    Replies(tmp_path / "kept", "here").keep(b"request", response, Usage(calls=1))
    assert Replies(tmp_path / "kept", "here").take(b"request") == (response, Usage(calls=1))


def test_a_reply_that_is_stored_without_its_empty_fields_is_replayed(tmp_path):
    message = {"role": "assistant", "parts": [{"type": "text", "text": "done"}]}
    response = json.dumps({"model": "m", "message": message, "finish_reason": "stop"})
    line = {"request": hashlib.sha256(b"request").hexdigest(), "response": response, "usage": {"calls": 1}}
    (tmp_path / "kept").write_text(json.dumps(line) + "\n")
    assert Replies(tmp_path / "kept", "").take(b"request")[0].text == "done"
