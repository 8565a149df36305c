"""The formats are those of the models' chat templates. The replies are model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refine.core.reasoning import without_reasoning

ANSWER = 'Here it is:\n```hcl\nresource "aws_vpc" "a" {}\n```'
THOUGHTS = [
    "We need a VPC.",
    'Draft:\n```hcl\nresource "aws_vpc" "b" {}\n```',
    'Draft, left open:\n```hcl\nresource "aws_vpc" "b" {\n',
    "It must start with ```hcl\nIt's a 5\" pipe.\n",
    'I end with "</think>", or `[/THINK]`.\n',
]
FORMATS = [
    ("<think>", "</think>", ""),
    ("\n<think>\n", "\n</think>\n\n", ""),
    ("", "</think>\n\n", ""),
    ("<think>", "</think>\n<answer>\n", "\n</answer>"),
    ("<seed:think>", "</seed:think>", ""),
    ("[THINK]", "[/THINK]", ""),
    ("◁think▷", "◁/think▷", ""),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|channel>thought\n", "<channel|>", ""),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>", "<|return|>"),
    ("<|start|>assistant<|channel|>analysis<|message|>", "<|end|><|channel|>final <|constrain|>json<|message|>", ""),
    ("analysis", "assistantfinal", ""),
    ("Here is my thought process:\n", "\nHere is my response:\n", ""),
    ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n", "\n[END FINAL RESPONSE]<|end|>"),
]


@pytest.mark.parametrize(("opening", "closing", "end"), FORMATS)
def test_reasoning_is_dropped_in_every_format(opening, closing, end):
    for thought in THOUGHTS:
        for answer in (ANSWER, '```json\n{"answer": 3}\n```', "Yes", '{"a": "b"}'):
            assert without_reasoning(opening + thought + closing + answer + end) == answer


@pytest.mark.parametrize("opening", [each[0] for each in FORMATS if each[0] and not each[0].startswith("Here")])
def test_a_reply_that_is_cut_while_reasoning_has_no_answer(opening):
    assert [without_reasoning(opening + thought) for thought in THOUGHTS] == [""] * len(THOUGHTS)


@pytest.mark.parametrize(
    "after",
    [
        "\n<reasoning>SQS takes seconds.</reasoning>",
        "<think>Or:\n```hcl\nx = 1\n```",
        "<|end|><|start|>assistant<|channel|>analysis<|message|>Done.",
    ],
)
def test_reasoning_after_the_answer_is_dropped(after):
    assert without_reasoning(ANSWER + after) == without_reasoning(f"<think>a</think>{ANSWER}{after}") == ANSWER


@pytest.mark.parametrize(
    "reply",
    [
        '```hcl\nlocals {\n  stop = "</think>"\n}\n```',
        "```text\n<think>\nexample\n</think>\n```",
        'locals {\n  prompt = <<-EOT\n<think>\n</think>\n  EOT\n  stop = ["[/THINK]"] # or </think>\n}\n',
        "/*\n</think>\n*/\nlocals {}\n",
        "- copy:\n    content: |\n      a\n\n      </think>\n    dest: </thought>\n",
        '{"answer": "the log ends in </think>"}',
        "Reason between <thinking> and </thinking> tags, then answer.",
        "Never write </think> in a reply, nor `<think>`.",
        "analysis of the request: one queue.",
        f"Here is my thought process: one VPC.\n{ANSWER}",
    ],
)
def test_marks_in_code_strings_or_sentences_are_no_reasoning(reply):
    assert without_reasoning(reply) == reply
    assert without_reasoning(f"<think>Hm.</think>\n{reply}") == reply.rstrip()


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(FORMATS[3:]), st.text('ab "`\n#{}:', max_size=30), st.text("ab \n{}:", max_size=30))
def test_the_answer_comes_back_whatever_was_thought(marks, thought, said):
    answer = f"A{said}."
    assert without_reasoning(f"{marks[0]}T{thought}\n{marks[1]}{answer}{marks[2]}") == answer
