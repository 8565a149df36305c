import itertools
import json

import dspy
import pytest
from dspy.lm15 import Message, Request

from refine.models.connection import connect
from refine.models.meter import Meter
from refine.models.settings import ModelSettings
from tests.scripted import Fault


def counted(tokens, reply="done", **fields):
    choice = {"message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}
    usage = {"prompt_tokens": tokens, "completion_tokens": len(reply.split()), **fields.pop("usage", {})}
    return Fault(200, body=json.dumps({"choices": [choice], "usage": usage, **fields}).encode())


def ollama(context, *, halves=True, signs=True, reply="done"):
    """Drops the earliest turns, and then cuts tokens, as Ollama does. A word of the prompt is three tokens."""

    def script(request):
        sizes = [3 * len(text.split()) - 2 * text.count(" the") for text in request.messages]
        while len(sizes) > 1 and sum(sizes) > context:
            del sizes[0]
        cut = context // 2 + 2 if halves else context
        fields = {"system_fingerprint": "fp_ollama"} if signs else {}
        return counted(cut if sum(sizes) > context else sum(sizes), reply, **fields)

    return script


def fault_of(model, script, *turns):
    meter, model.script = Meter(), script
    roles = itertools.cycle((Message.user, Message.assistant))
    messages = tuple(next(roles)("word " * words) for words in turns)
    with connect(ModelSettings(**model.settings), 1) as connection, dspy.context(refine_meter=meter):
        try:
            connection.lm(Request(model="openai/scripted", messages=messages))
        except dspy.LMError:
            return meter.fault.cause
    assert meter.usage.calls == 1
    return None


@pytest.mark.parametrize("halves", [True, False])
@pytest.mark.parametrize(("context", "signs"), [(4096, True), (4096, False), (3000, True)])
def test_a_cut_is_found_even_if_the_count_looks_likely(model, context, halves, signs):
    script = ollama(context, halves=halves, signs=signs)
    assert fault_of(model, script, context // 3 + 10) == "PROMPT_CUT"
    assert fault_of(model, script, context // 3) is None


def test_a_dropped_turn_is_a_cut(model):
    assert fault_of(model, ollama(300), 20, 20, 70) == "PROMPT_CUT"
    assert fault_of(model, ollama(330), 20, 20, 70) is None


@pytest.mark.parametrize(
    "script",
    [
        lambda request: counted(len(request.text.split()) + 1050),
        lambda request: counted(len(request.text.split()) // 2),
        lambda request: counted(10),
        lambda request: counted(0),
        lambda request: counted(40, usage={"prompt_tokens_details": {"cached_tokens": len(request.text.split())}}),
        lambda request: Fault(400, "No such limit") if request.body.get("max_tokens") else counted(2048),
    ],
    ids=["half a context by chance", "few tokens", "always the same", "uncounted", "cached", "refuses the question"],
)
def test_a_whole_prompt_is_never_called_cut(model, script):
    assert fault_of(model, script, 1000) is None


def test_a_likely_count_costs_no_call(model):
    assert fault_of(model, lambda request: counted(1300), 1000) is None
    assert len(model.requests) == 1


@pytest.mark.parametrize("halves", [True, False])
def test_a_reply_that_pushed_the_prompt_out_of_the_context_is_a_cut(model, halves):
    assert fault_of(model, ollama(1000, halves=halves, reply="word " * 450), 200) == "PROMPT_CUT"
    assert fault_of(model, ollama(1000, halves=halves, reply="word " * 400), 200) is None
