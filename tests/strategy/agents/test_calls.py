import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refine.core.tokens import clipped
from refine.core.tools import ToolCall
from refine.strategy.agents.toolbox import read_call

NAMES = ("search", "get-docs", "finish")
QUICK = settings(derandomize=True, deadline=None, max_examples=150)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("ab", max_size=2), inner, max_size=2),
    max_leaves=4,
)
PIECES = ["search", "finish", '{"name":', '"search"', ',"args":', "q=", "1e999", "\\ud800", *'()[]{}"\n,b*\0 :']


@pytest.mark.parametrize(
    "text",
    [
        'search(query="a queue")',
        "search('a queue')",
        "search(a queue)",
        "search[a queue]",
        'Action: search\nAction Input: {"query": "a queue"}',
        "Thought: I look before I finish, then call finish().\nAction: search(a queue)\nAction: finish",
        'search(query: "a queue")',
        '```python\nsearch({"query": "a queue"})\n```',
        '**Action:** `search(query="a queue")`\nResult: made up\nAction: finish()',
        'I use jsonencode(x), so I will call search(query="a queue") (to be sure).',
        'jsonencode(x)\nsearch(\n  query="a queue",\n)',
        '<tool_call>{"name": "search", "arguments": {"query": "a queue"}}</tool_call>',
        '{"tool": "search", "args": "{\\"query\\": \\"a queue\\"}"}',
    ],
)
def test_the_forms_that_models_write_are_read(text):
    call = read_call(text, NAMES)
    assert (call.name, [*call.values, *call.named.values()]) == ("search", ["a queue"])


@pytest.mark.parametrize("text", ["finish()", "Finish", "Action: finish.", "finish[done]", '{"name": "finish"}'])
def test_finish_needs_no_brackets(text):
    assert read_call(text, NAMES).name == "finish"


@pytest.mark.parametrize(
    "text",
    ["", "I will search (later) and finish soon", 'search(query="a', 'search(query=open("x"))', 'search(q="\\ud800")'],
)
def test_what_is_no_call_is_not_guessed_at(text):
    assert read_call(text, NAMES) is None


@QUICK
@given(st.dictionaries(st.sampled_from(["a", "query"]), VALUES))
def test_a_call_reads_back_in_either_form(named):
    written = ", ".join(f"{key}={value!r}" for key, value in named.items())
    for text in (f"get-docs({written})", json.dumps({"name": "get-docs", "arguments": named})):
        call = read_call(text, NAMES)
        assert (call.name, call.named, call.text) == ("get-docs", named, text)


@QUICK
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_whatever_is_read_can_be_recorded(text):
    if call := read_call(text, NAMES):
        record = ToolCall(tool=call.name, arguments={**call.named, "values": list(call.values)}, result="")
        assert ToolCall.model_validate_json(record.model_dump_json()) == record


@QUICK
@given(st.text("a\n", max_size=200), st.integers(12, 60))
def test_clipped_text_fits_with_its_note(text, tokens):
    assert len(clipped(text, tokens)) <= 3 * tokens
    assert clipped(text, tokens) == text or clipped(text, tokens).endswith("left out)")
