"""A model that sees the reference. Of all that it writes, one bit leaves this file."""

import re

import dspy
from dspy.lm15 import Message, Request

from refine.core.dialogue import Answer, Question
from refine.core.errors import InputError, SystemFault
from refine.core.task import Task
from refine.models.meter import Meter

_INSTRUCTIONS = """\
You asked an engineer for some infrastructure. The program below is exactly what you want, but they cannot see it.
Answer their question truthfully, with one word: yes or no. If the program does not do what they ask about, say no.

{reference}"""
_AGAIN = "Answer with one word: yes or no."


def model_respondent(task: Task, lm: dspy.LM, meter: Meter, question: Question) -> tuple[Answer, None]:
    """The meter is its own, so its calls are not the arm's. They reach no trace and no optimizer."""
    messages = [Message.user(question.text)]
    for _ in range(2):
        request = Request(lm.model, tuple(messages), _INSTRUCTIONS.format(reference=task.reference))
        try:
            with dspy.context(refine_meter=meter, callbacks=[], disable_history=True):
                reply = lm(request).text or ""
        except dspy.LMError as error:
            if isinstance(meter.fault, InputError):  # A refused key or setting would fail every other question too.
                raise meter.fault from None
            # The server's words may quote the reference, and the strategy could read an exception.
            raise SystemFault(f"the model that answers failed: {type(error).__name__}") from None
        if answer := yes_or_no(reply):
            return answer, None
        messages += [Message.assistant(reply or "..."), Message.user(_AGAIN)]
    raise SystemFault("the model that answers said neither yes nor no, twice; choose another with --answers")


def yes_or_no(reply: str) -> Answer | None:
    """Its first word, or a last line that is nothing else. "No doubt" and "yes and no" are neither."""
    text = reply.strip().casefold()
    first = re.match(r"\W*(?:answer\W+)?(yes|no)\b[*_\"']*(?:[.,!:;\n]|\s[-–—]|$)", text)
    found = first or re.fullmatch(r"\W*(?:answer\W+)?(yes|no)\W*", text.rpartition("\n")[2][:100])
    return None if not found else "yes" if found[1] == "yes" else "no"
