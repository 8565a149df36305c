import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refine.domains.terraform import program
from refine.domains.terraform.extract import extract

QUEUE = 'resource "aws_sqs_queue" "jobs" {\n  name = "jobs"\n}\n'
TOPIC = 'resource "aws_sns_topic" "alerts" {\n  name = var.name\n}\n'
VARIABLE = 'variable "name" {\n  default = "alerts"\n}\n'


def fenced(code, tag="hcl"):
    return f"```{tag}\n{code}```\n"


@pytest.mark.parametrize(
    "reply",
    [
        QUEUE,
        QUEUE.replace("\n", "\r\n"),
        *(fenced(QUEUE, tag) for tag in ("hcl", "terraform", "tf", "", "HCL", "ruby")),
        f"Here it is:\n\n{fenced(QUEUE)}\nThen run:\n{fenced('terraform apply', 'bash')}",
        f"Sure, here it is:\n\n{QUEUE}\nThis creates a queue.",
        f"<think>Perhaps\n{fenced(TOPIC)}no.</think>\n{fenced(QUEUE)}",
        f"Perhaps\n{fenced(TOPIC)}</think>\n{QUEUE}",
        f"<answer>\n{QUEUE}</answer>",
        f"```hcl\n{QUEUE}",
        f"{QUEUE}```\nThat is all.",
        f"Save this as `main.tf`:\n{fenced(QUEUE)}",
        f"**infra/main.tf**\n{fenced(QUEUE)}",
        fenced(QUEUE) + "Note this line:\n" + fenced('name = "jobs"\n'),
        fenced(QUEUE) + "The plan shows:\n" + fenced('  + resource "aws_sqs_queue" "jobs" {\n', ""),
    ],
)
def test_one_program_however_it_is_wrapped(reply):
    assert extract(reply) == {"main.tf": QUEUE}


@pytest.mark.parametrize(
    "reply", ["", "I can't help with that.", fenced("aws sqs create-queue\n", "sh"), f"<think>\n{fenced(QUEUE)}"]
)
def test_a_reply_with_no_block_has_no_program(reply):
    assert extract(reply) == {}


def test_broken_code_is_handed_on_as_written():
    cut = QUEUE + 'resource "aws_sns_topic" "alerts" {\n  name = "al\n'
    assert extract(cut) == extract(f"```hcl\n{cut}") == {"main.tf": cut}
    assert extract(fenced(QUEUE + QUEUE)) == {"main.tf": QUEUE + QUEUE}


def test_fences_in_the_comments_and_strings_of_a_file_are_part_of_it():
    for notes in (
        "# ```hcl\n# a {}\n# ```\n",
        f"/*\n{fenced(TOPIC)}*/\n",
        f"locals {{\n  a = <<E\n{fenced(TOPIC)}E\n}}\n",
    ):
        assert extract(notes + QUEUE + notes) == {"main.tf": notes + QUEUE + notes}


def test_steps_are_joined():
    assert extract(f"First:\n{fenced(VARIABLE)}Then:\n{fenced(TOPIC)}") == {"main.tf": f"{VARIABLE}\n{TOPIC}"}


def test_the_whole_program_stands_for_the_parts_quoted_before_or_after_it():
    whole = VARIABLE + TOPIC + QUEUE
    assert extract(fenced(VARIABLE) + fenced(whole) + fenced(QUEUE)) == {"main.tf": whole}


def test_a_corrected_program_replaces_the_first():
    better = QUEUE.replace('"jobs"\n', '"work"\n')
    assert extract(f"{fenced(QUEUE)}Sorry, I meant:\n{fenced(better)}") == {"main.tf": better}


def test_aliases_of_a_provider_are_no_repeats():
    east, west = (f'provider "aws" {{\n  alias = "{name}"\n}}\n' for name in ("east", "west"))
    assert extract(fenced(east) + fenced(west)) == {"main.tf": f"{east}\n{west}"}


def test_named_files_keep_their_names():
    module = "# modules/queue/main.tf\n" + QUEUE
    reply = (
        f"### main.tf\n{fenced(TOPIC)}"
        + fenced(VARIABLE, "hcl title=variables.tf")
        + fenced(module)
        + "And `terraform.tfvars`:\n"
        + fenced('name = "x"\n')
        + "Create `src/app.py`:\n"
        + fenced("pass\n", "python")
    )
    assert extract(reply) == {
        "main.tf": TOPIC,
        "variables.tf": VARIABLE,
        "modules/queue/main.tf": module,
        "terraform.tfvars": 'name = "x"\n',
        "src/app.py": "pass\n",
    }


def test_json_syntax_gets_its_suffix():
    code = '{"resource": {"aws_sqs_queue": {"jobs": {}}}}\n'
    assert extract(fenced(code, "json")) == extract(code) == {"main.tf.json": code}


def test_no_file_lands_outside_the_folder():
    reply = program.marked({"main.tf": QUEUE, "../up.tf": TOPIC, "/etc/x.tf": TOPIC, ".terraform.lock.hcl": ""})
    assert extract(reply) == {"main.tf": QUEUE}


def test_an_answer_cannot_replace_a_file_of_its_task():
    assert program.beside({"main.tf": "a", "given.txt": "b"}, {"given.txt": b"c"}) == {
        "main.tf": b"a",
        "given.txt": b"c",
    }


SCRAPS = [
    "```",
    "```hcl",
    "```json",
    "~~~",
    QUEUE,
    TOPIC,
    "}",
    "{",
    "</think>",
    "prose",
    "`a/b.tf`",
    "`../c.tf`",
    "# x.tf",
]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(SCRAPS) | st.text(max_size=8), max_size=10).map("\n".join))
def test_any_reply_gives_plain_paths_that_survive_being_stored(reply):
    files = extract(reply)
    assert all(program.is_plain_path(name) for name in files)
    assert extract(program.marked(files)) == files
