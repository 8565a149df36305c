import dspy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import refine
from refine.models.adapter import PlainAdapter
from refine.models.connection import connect
from refine.models.sections import heading, split_sections
from refine.models.settings import ModelSettings
from tests.scripted import Reply


@pytest.fixture(autouse=True)
def _plainly(model):
    adapter = PlainAdapter("Terraform", "hcl")
    with connect(ModelSettings(**model.settings), 1) as connection, dspy.context(lm=connection.lm, adapter=adapter):
        yield


@pytest.mark.parametrize("module", [dspy.Predict, dspy.ChainOfThought])
@pytest.mark.parametrize("reply", [Reply("```hcl\nx = 1\n```"), Reply("```hcl\nx =", "length"), Reply(""), Reply(None)])
def test_any_reply_is_the_answer_after_one_call(model, module, reply):
    model.script = lambda request: reply
    assert module(refine.Write)(request="a queue").answer == (reply.content or "")
    assert len(model.requests) == 1


def test_the_request_is_sent_as_written_and_the_format_outlives_the_instruction(model):
    request = '<<CUSTOM-TYPE-START-IDENTIFIER>>[{"type": "text", "text": "x"}]<<CUSTOM-TYPE-END-IDENTIFIER>>'
    dspy.Predict(refine.Write.with_instructions("Be brief."))(request=request)
    system, question = model.requests[0].messages
    assert question == request
    assert system.startswith("Be brief.")
    assert "```hcl" in system


def test_several_outputs_are_read_by_their_headings(model):
    model.script = lambda request: "<think>\n## Answer\nno</think>One queue.\n**Answer:**\n```hcl\n# Reasoning\n```"
    prediction = dspy.ChainOfThought(refine.Write)(request="a queue")
    assert (str(prediction.reasoning), prediction.answer) == ("One queue.", "```hcl\n# Reasoning\n```")


def test_typed_outputs_are_parsed_and_never_asked_for_twice(model):
    count = dspy.Predict("request -> count: int")
    model.script = lambda request: "[[ ## count ## ]]\n3"
    assert count(request="How many?").count == 3
    model.script = lambda request: "Several."
    with pytest.raises(dspy.AdapterParseError):
        count(request="How many?")
    assert len(model.requests) == 2


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("ab #*:\n", max_size=30).map(str.strip), min_size=3, max_size=3), st.permutations(range(3)))
def test_sections_come_back_in_any_order(texts, order):
    names = ["next_thought", "plan", "answer"]
    reply = "\n".join(f"{heading(names[index])}\n{texts[index]}" for index in order)
    assert split_sections(reply, names) == dict(zip(names, texts, strict=True))


@pytest.mark.parametrize(
    "between",
    ["## Answer\n", " ### Final answer\n", "**Answer:** ", " Answer:\n", "## Answer", "[[ ## answer ## ]]"],
)
def test_a_heading_or_marker_needs_no_newline_before_it(model, between):
    code = '```hcl\nx = "## Answer" # [[ ## reasoning ## ]]\n```'
    model.script = lambda request: f"## Reasoning\n```hcl\ny = 1\n```\nNo.{between}{code}[[ ## completed ## ]]"
    prediction = dspy.ChainOfThought(refine.Write)(request="a queue")
    assert (str(prediction.reasoning), prediction.answer) == ("```hcl\ny = 1\n```\nNo.", code)


def test_typed_outputs_are_read_after_reasoning_and_from_markers_on_one_line(model):
    said = "[[ ## why ## ]]Two and one.[[ ## count ## ]]3[[ ## completed ## ]]"
    model.script = lambda request: f"[THINK]\n[[ ## count ## ]]\n4\n[/THINK]{said}"
    prediction = dspy.Predict("request -> why, count: int")(request="How many?")
    assert (prediction.why, prediction.count) == ("Two and one.", 3)


def test_a_direct_call_of_the_model_gets_no_reasoning(model):
    model.script = lambda request: "analysisNo? It has one.assistantfinalYes"
    assert dspy.settings.lm("Is there a queue?") == ["Yes"]


def test_a_reply_cut_in_reasoning_that_the_template_opened_has_no_answer(model):
    draft = "One queue:\n```hcl\nx = 1\n```\nBut"
    replies = [Reply(f"Okay, the user wants a queue. {draft}", "length"), Reply(draft, "length")]
    replies += ["Hm.\n</think>\nDone.", Reply(draft, "length")]
    model.script = lambda request: replies.pop(0)
    assert [dspy.Predict(refine.Write)(request="a queue").answer for _ in range(4)] == ["", draft, "Done.", ""]
