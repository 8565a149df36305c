"""Model-written replies in the styles of capable models. The right reading of each is model-labelled."""

import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refine.domains.terraform.extract import extract, read_reply

PROVIDER = 'provider "aws" {\n  region = "us-east-1"\n}\n'
QUEUE = 'resource "aws_sqs_queue" "jobs" {\n  name          = "jobs"\n  delay_seconds = 15\n}\n'
WRONG = QUEUE.replace("delay_seconds", "delay_ms")
FIFO = QUEUE.replace('"jobs"\n', '"jobs.fifo"\n  fifo_queue    = true\n')
RENAMED = QUEUE.replace('"jobs" {', '"work" {')
TOPIC = 'resource "aws_sns_topic" "alerts" {\n  name = "alerts"\n}\n'
KEY = 'resource "aws_kms_key" "main" {}\n'
LOCKED = 'resource "aws_sns_topic" "alerts" {\n  kms_master_key_id = aws_kms_key.main.id\n}\n'
FOREIGN = 'resource "aws_iam_role_policy" "send" {\n  role = aws_iam_role.app.id\n}\n'
LOOKUP = 'data "aws_sqs_queue" "jobs" {\n  name = "jobs"\n}\n'
OUTPUT = 'output "url" {\n  value = aws_sqs_queue.jobs.url\n}\n'
CALL = 'module "queue" {\n  source = "./modules/queue"\n}\n'
SETTINGS = 'terraform {\n  required_providers {\n    aws = { source = "hashicorp/aws" }\n  }\n}\n'
LOCALS = 'locals {\n  team = "a"\n}\n'
DEFAULTED, REQUIRED, VALUES = 'variable "name" {\n  default = "a"\n}\n', 'variable "name" {}\n', 'name = "b"\n'
DIFF = (
    '```diff\n resource "aws_sqs_queue" "jobs" {\n   name = "jobs"\n-  delay_ms = 15\n+  delay_seconds = 15\n }\n```\n'
)


def f(*blocks):
    return f"\n```hcl\n{''.join(blocks)}```\n"


def lines(text):
    return sorted("".join(line.split()) for line in text.split("\n") if line.strip())


def assert_reads(reply, **files):
    found = {name.replace("/", "_").rpartition(".")[0]: lines(text) for name, text in extract(reply).items()}
    assert found == {name: lines(text) for name, text in files.items()}


@pytest.mark.parametrize(
    "lead",
    [
        "If you later need FIFO ordering, use this instead:",
        "If you need ordering, here is the full updated version:",
        "Alternatively:",
        "**Optional: encryption**",
        "## Optional extras\nThese cost a little more.\n### Keys\nAdd this:",
        "### Option 2: FIFO",
        "You can also encrypt it. For example:",
        "For production, I'd harden it:",
        "Or, with ordering:",
        "Should you want ordering, swap in:",
        "Want ordering too? Use this:",
        "To make it a FIFO queue instead, change it to:",
        "## Next steps\nAdd encryption:",
        "**Bonus** (recommended):",
        "Si necesitas orden, usa esto:",
        "Falls Sie eine FIFO-Queue brauchen:",
        "Si vous voulez une file FIFO :",
        "如果需要保证顺序，可以使用：",
        "Если вам нужен порядок:",
        "For reference, your original code was:",
        "Don't do this:",
        "Avoid doing this, since it costs more:",
        "A key (only if you need one):",
        "A key (this is optional):",
        "## Notes\n- Encryption is off. To enable it, add a key:",
        "> **Tip:** encrypt the messages:",
        "A more robust version, with encryption:",
        "I removed this block, since nothing uses it:",
    ],
)
@pytest.mark.parametrize("other", [FIFO + KEY, KEY])
def test_what_is_offered_beside_the_answer_is_left(lead, other):
    assert_reads(f"Here it is:{f(PROVIDER, QUEUE)}{lead}{f(other)}", main=PROVIDER + QUEUE)


@pytest.mark.parametrize(
    ("before", "between"),
    [
        ("My earlier program was wrong:", "That type does not exist. Corrected program:"),
        ("**Before**", "**After**"),
        ("A first draft:", "Tidied up:"),
        ("", "Wait, that argument doesn't exist. Let me redo it:"),
        ("", "Here is the final configuration:"),
        ("", "Here's the corrected code, with the extra resource removed:"),
        ("### Option 1", "### Option 2 (recommended)"),
        ("", "Perdón, aquí está la versión corregida:"),
        ("", "修正后的版本："),
    ],
)
@pytest.mark.parametrize("right", [QUEUE, RENAMED])
def test_a_corrected_program_stands_though_it_declares_less(before, between, right):
    assert_reads(before + f(PROVIDER, WRONG, TOPIC) + between + f(PROVIDER, right), main=PROVIDER + right)


@pytest.mark.parametrize(
    "mend",
    [
        "Oops, the queue's argument is wrong. Replace that block with:" + f(QUEUE),
        "Correction:" + f(QUEUE),
        "That should be `delay_seconds`:" + f(QUEUE),
        f"Change this:{f(WRONG)}to this:{f(QUEUE)}",
        "Sorry, one fix:\n" + DIFF,
        f"Before:{f(WRONG)}After:{f(QUEUE)}",
        f"The change:\n{DIFF}The complete file:{f(PROVIDER, QUEUE, TOPIC, OUTPUT)}",
    ],
)
def test_a_correction_of_one_block_keeps_the_others(mend):
    assert_reads(f(PROVIDER, WRONG, TOPIC, OUTPUT) + mend, main=PROVIDER + QUEUE + TOPIC + OUTPUT)


@pytest.mark.parametrize(
    "after",
    [
        "The key part:" + f('resource "aws_sqs_queue" "jobs" {\n  delay_seconds = 15 # seconds\n}\n'),
        "Note the delay:" + f('resource "aws_sqs_queue" "jobs" {\n  # ...\n  delay_seconds = 20\n}\n'),
        "What changed:\n" + DIFF,
        "## Usage" + f(CALL),
        "Attach something like this to its role:" + f(FOREIGN),
        "A policy would look like this:" + f(FOREIGN.replace("aws_iam_role.app.id", "var.role")),
        "To read it from another stack:" + f(LOOKUP),
        "If it already exists, import it first:" + f('import {\n  to = aws_sqs_queue.jobs\n  id = "a"\n}\n'),
        "## Attaching it to an instance" + f('resource "aws_instance" "a" {\n  # ...\n}\n'),
        "Example:" + f(CALL),
        "You can then use its address to reference it elsewhere. For example:" + f(KEY),
        "To use this as a module:" + f(CALL),
        "`examples/basic/main.tf`" + f(CALL),
        "Then run:\n```bash\nterraform apply\n```\nExpected output:\n```\n" + FIFO + "```",
    ],
)
def test_explanations_and_examples_of_use_are_left(after):
    assert_reads(f(QUEUE, TOPIC) + after, main=QUEUE + TOPIC)


@pytest.mark.parametrize(
    "lead",
    [
        "Next, add the topic. For example:",
        "Finally, the topic:",
        "Add this to the previous configuration:",
        "It needs no role. If you lack permissions it fails. Next, create the topic:",
        "### Step 2: the topic",
        "Now a topic with a fixed name, in the correct region:",
        "To complete the configuration, add the topic:",
        "Luego, el tema:",
        "## Notes\nNothing publishes without a topic, so this is required:",
        "Here is the complete SNS configuration:",
        "Add a usage plan, and a record to verify the domain:",
        "This one fires when you upload a file:",
        "**The topic** (subscribers are optional, so there are none)",
        "The topic (change the name if you like):",
        "Create the topic, adjusting the name if needed:",
        "The topic, with its optional display name left out:",
        "This topic tells you if your job failed:",
        "If a job fails, this topic is told:",
    ],
)
def test_steps_are_all_taken(lead):
    assert_reads(f"# Example usage\n{f(PROVIDER, QUEUE)}{lead}{f(PROVIDER, TOPIC)}", main=PROVIDER + QUEUE + TOPIC)


@pytest.mark.parametrize("lead", ["**With ordering**", "On version 3, the syntax differs:", "Kolejka FIFO:"])
def test_a_change_with_no_word_of_a_correction_is_a_variant(lead):
    assert_reads(f"{f(PROVIDER, QUEUE)}{lead}{f(FIFO, KEY)}", main=PROVIDER + QUEUE)


@pytest.mark.parametrize("lead", ["Now make it ordered:", "### Step 2", "Here is the configuration:"])
def test_a_later_step_may_change_a_block(lead):
    assert_reads(f"{f(QUEUE)}{lead}{f(FIFO, KEY)}", main=FIFO + KEY)


def test_code_with_no_fence_is_not_replaced_by_a_fenced_example_of_its_use():
    assert_reads(f"Here it is:\n\n{QUEUE}\nExample usage:{f(CALL)}", main=QUEUE)


def test_steps_give_way_to_the_whole_that_repeats_them():
    whole = SETTINGS + LOCALS + QUEUE + TOPIC
    assert_reads(f"{f(SETTINGS)}{f(LOCALS)}{f(WRONG)}{f(TOPIC)}Putting it all together:{f(whole)}", main=whole)


def test_an_option_that_the_program_refers_to_is_part_of_it():
    assert_reads(f"{f(LOCKED)}If you have no key yet:{f(KEY)}Optionally:{f(QUEUE)}", main=LOCKED + KEY)


@pytest.mark.parametrize(
    ("lead", "fence"),
    [
        ("The policy:", FOREIGN),
        ("The role is assumed by the workers:", FOREIGN),
        ("Then add something like this:", FOREIGN),
        ("If a job fails, this is told:", LOCKED.replace("aws_kms_key.main", "aws_sqs_queue.mistyped")),
    ],
)
def test_a_step_is_not_left_for_its_broken_reference(lead, fence):
    assert_reads(f(QUEUE) + lead + f(fence), main=QUEUE + fence)


def test_an_example_may_refer_to_what_the_task_gives():
    reply = f"{f(QUEUE)}Attach something like this:{f(FOREIGN)}"
    assert FOREIGN in extract(reply, {"role.tf": b'resource "aws_iam_role" "app" {}\n'})["main.tf"]


@pytest.mark.parametrize(
    ("other", "is_taken"),
    [
        ("For reference, a minimal `handler.py`:\n```python\npass\n```", False),
        ("An example `handler.py`:\n```python\npass\n```", False),
        ("### handler.py\n```python\npass\n```", True),
        ("Your `keys.tf` stays:" + f(KEY, "# ...\n"), False),
        ("Your `keys.tf` becomes:" + f(LOCALS, "# ...\n"), True),
    ],
)
def test_an_example_or_a_quotation_of_a_given_file_does_not_replace_it(other, is_taken):
    files = extract(f(QUEUE) + other, {"handler.py": b"print(1)\n", "keys.tf": (KEY + TOPIC).encode()})
    assert len(files) == 1 + is_taken


def test_files_under_headings_are_all_taken_and_a_later_version_replaces_its_own_file():
    reply = (
        f"### versions.tf\nIt names the provider.{f(SETTINGS)}### main.tf{f(WRONG, TOPIC)}".rstrip()
        + f"### outputs.tf{f(OUTPUT)}Updated `main.tf`:{f(QUEUE)}"
    )
    assert_reads(reply, versions=SETTINGS, main=QUEUE, outputs=OUTPUT)


def test_a_module_is_taken_with_the_call_that_uses_it():
    assert_reads(f"`modules/queue/main.tf`{f(QUEUE)}## Usage{f(CALL)}", modules_queue_main=QUEUE, main=CALL)


@pytest.mark.parametrize(
    ("variable", "lead", "is_taken"),
    [
        (DEFAULTED, "### terraform.tfvars", True),
        (DEFAULTED, "To use another name, put this in `terraform.tfvars`:", False),
        (DEFAULTED, "You can override it in terraform.tfvars:", False),
        (DEFAULTED, "Set your values in `terraform.tfvars`:", False),
        (DEFAULTED, "### terraform.tfvars (optional)", False),
        (REQUIRED, "You can set it in terraform.tfvars:", True),
        (REQUIRED, "Example `terraform.tfvars`:", False),
        (REQUIRED, "### terraform.tfvars.example", False),
    ],
)
def test_example_values_are_left(variable, lead, is_taken):
    values = {"terraform": VALUES} if is_taken else {}
    assert_reads(f(variable, QUEUE) + lead + f(VALUES), main=variable + QUEUE, **values)


@pytest.mark.parametrize("marks", [("## Reasoning\n", "## Answer"), ("[[ ## reasoning ## ]]", "[[ ## answer ## ]]")])
def test_a_draft_under_the_heading_of_reasoning_is_left(marks):
    assert_reads(f"{marks[0]}Perhaps{f(KEY)}No key is needed.{marks[1]}{f(QUEUE)}", main=QUEUE)


def test_the_reading_says_which_fences_were_taken_and_why_the_others_were_left():
    assert read_reply(f(QUEUE) + "Run:\n```sh\nterraform apply\n```")[1] is None
    reply = f"Before:{f(WRONG)}After:{f(QUEUE)}Then:{f(TOPIC)}Optionally:{f(KEY)}"
    assert read_reply(reply)[1] == (
        "Took fences 2 and 3. Left fence 1: a draft or an earlier version. Left fence 4: optional, or an alternative."
    )


@settings(derandomize=True, deadline=None)
@given(st.permutations([QUEUE, WRONG, FIFO]), st.sampled_from(["", "Or:", "Corrected:", "For example:", "Before:"]))
def test_of_several_programs_one_is_judged_and_only_its_place_decides(programs, lead):
    expected = programs[-1] if lead in ("", "Corrected:") else programs[0]
    assert extract(lead.join(map(f, programs))) == {"main.tf": expected}


def test_a_json_program_is_not_replaced_by_an_alternative():
    first, second = (json.dumps({"resource": {"aws_vpc": {name: {}}}}) + "\n" for name in "ab")
    assert extract(f"{f(first)}Alternatively:{f(second)}") == {"main.tf.json": first}


@pytest.mark.parametrize("start", ["", QUEUE])
def test_memory_is_in_proportion_to_the_reply(start):
    reply = start + "".join(f(f'resource "a" "b{number}" {{}}\n') for number in range(1000))
    tracemalloc.start()
    files = extract(reply)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert files["main.tf"].count("resource") == 1000
    assert peak < 200 * len(reply)
