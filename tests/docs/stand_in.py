"""The scripted stand-in behind the guides' output. `python -m tests.docs.stand_in` serves it until Ctrl-C.

It copies the starter suite's references, with planted mistakes, so its scores say nothing about any model.
"""

import contextlib
import re
from pathlib import Path

from tests.lessons import CURE, is_reflection, teachable
from tests.scripted import Request, ScriptedModel

STARTER = Path(__file__).parents[2] / "corpora" / "starter"
OTHERWISE = 'resource "aws_sqs_queue" "orders" {\n  name          = "orders"\n  delay_seconds = 15\n}\n'


def answer(request: Request) -> str:
    """Every second task gets an invented argument until the prompt objects, and one in ten is misunderstood."""
    if is_reflection(request):
        return teachable(request)
    code = OTHERWISE
    for prompt in STARTER.glob("*/prompt.md"):
        if prompt.read_text().strip() in request.question:
            number = int(prompt.parent.name[:2])
            code = prompt.with_name("near_miss.tf" if number % 10 == 5 else "reference.tf").read_text()
            if number % 2 == 0 and CURE not in request.text and "is not expected here" not in request.question:
                code = re.sub(r"(?m)^(resource .*\{)$", r'\1\n  colour = "red"', code, count=1)
    return f"```hcl\n{code}```"


if __name__ == "__main__":
    with ScriptedModel(answer) as model, contextlib.suppress(KeyboardInterrupt):
        print(f"export URL={model.url}", flush=True)
        model.stopped.wait()
