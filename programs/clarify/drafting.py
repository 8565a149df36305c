"""What the strategies that ask have in common: drafting specifications, and handing the outcome to another strategy."""

from contextlib import AbstractContextManager, nullcontext

import dspy

import refine
from refine.core.specification import Specification
from refine.programs.clarify.candidates import FORMAT, Malformed, read_candidate, schema_over, shown
from refine.programs.schema.json_schema import response_format

_WARM = 0.8
_OFFERED = 6


class Draft(dspy.Signature):
    """The request may be vague. Give one plausible reading of it, as Terraform resources for AWS: not as code.
    Keep to every answer that the user gave. Where other readings are listed, differ from them in a way that the user
    might want: in the resources, in how they are connected, or in their settings."""

    request: str = dspy.InputField()
    notes: str = dspy.InputField(default="")
    answers: str = dspy.InputField(default="")
    other_readings: str = dspy.InputField(default="")
    specification: str = dspy.OutputField(desc=FORMAT)


def transcript() -> str:
    return "\n".join(map(str, refine.attempt().dialogue))


def sampling() -> AbstractContextManager[object]:
    """Several draws at temperature 0 would be one."""
    if dspy.settings.lm.kwargs.get("temperature") != 0:
        return nullcontext()
    refine.attempt().notice(f"the temperature is 0, so candidates are drawn at {_WARM}")
    warmer: AbstractContextManager[object] = dspy.context(lm=dspy.settings.lm.copy(temperature=_WARM))
    return warmer


def drafts(draft: dspy.Predict, request: str, notes: str, count: int, *, guided: bool) -> list[Specification]:
    """A malformed one is dropped, and noted."""
    attempt, found = refine.attempt(), list[Specification]()
    if (provider := getattr(attempt.corpus, "provider", None)) is None:
        raise refine.InputError(f"asking about a request needs a provider's schema, and {attempt.domain} has none")
    config = {}
    if guided:
        types = [kind for kind in attempt.corpus.types(request) if kind in provider.types()]
        config = response_format(schema_over(types[:_OFFERED] or sorted(provider.types())[:_OFFERED]))
    with sampling() if count > 1 else nullcontext():
        for _ in range(count):
            others = dict.fromkeys(", ".join(sorted(each.type for each in old.resources)) for old in found)
            given = {"request": request, "notes": notes, "answers": transcript(), "other_readings": "\n".join(others)}
            try:
                found.append(read_candidate(draft(**given, config=config).specification, provider, attempt.notice))
            except (Malformed, dspy.AdapterParseError) as fault:
                reason = fault if isinstance(fault, Malformed) else "it was cut short, or did not fit its schema"
                attempt.notice(f"a candidate was dropped: {reason}")
    return found


def briefing(notes: str, specification: Specification | None) -> str:
    """The notes for the strategy that writes the program."""
    answers = transcript() and f"The user answered these questions. Keep to the answers:\n{transcript()}"
    if specification is None:
        refine.attempt().notice("no candidate could be used, so the program was written with no specification")
    plan = f"Build this, and add what it needs to be valid:\n{shown(specification)}" if specification else ""
    return "\n\n".join(filter(None, (answers, plan, notes)))
