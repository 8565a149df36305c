"""Chooses who answers a strategy's questions, as `--answers` says, and asks the person at the terminal."""

import sys
from typing import TYPE_CHECKING, Literal

from pydantic import ValidationError

from refine.core import domains
from refine.core.console import printable
from refine.core.dialogue import Answer, Question
from refine.core.errors import InputError, unknown
from refine.core.spec import parse_spec
from refine.core.task import Suite
from refine.models.settings import ModelSettings

if TYPE_CHECKING:
    import dspy


ORACLE, OWN_MODEL, PERSON = "oracle", "model", "person"

Asks = Literal["claims", "freely"]


def asks(program: "dspy.Module") -> Asks | None:
    """Return what the strategy and those inside it say of themselves, in their attribute `asks`."""
    kinds = {kind for _, part in program.named_sub_modules() if (kind := getattr(part, "asks", None))}
    return None if not kinds else "claims" if kinds == {"claims"} else "freely"


def answers_for(program: "dspy.Module", given: str, suite: Suite) -> str | None:
    """Check `--answers` against the strategy, and return it as an arm pins it, or None if nothing is asked."""
    spec = parse_spec(given)
    if spec.name not in (ORACLE, OWN_MODEL):
        raise unknown("respondent", spec.name, (ORACLE, OWN_MODEL))
    if spec.inner or (spec.name == ORACLE and spec.settings):
        raise InputError(f"cannot read --answers {given}: write oracle, model, or model(model=M, api_base=URL)")
    other_model(str(spec))
    if not (kind := asks(program)):
        return None
    if not (domain := domains.domain(suite.domain)).has_programs:
        raise InputError(f"this strategy asks about the program that is wanted, and the domain {domain.name} has none")
    if not domain.outline:
        if kind == "claims":
            raise InputError(f"clarify asks about graphs of resources, and the domain {suite.domain} has none")
        if spec.name == ORACLE:
            raise InputError(f"there is no oracle for {suite.domain}; give --answers model")
    if spec.name == ORACLE and kind == "freely":
        raise InputError("the oracle cannot answer a question that a model makes up; give --answers model")
    if lacking := [task.id for task in suite.tasks if not task.reference]:
        raise InputError(
            f"questions are answered from a task's reference, and {len(lacking)} have none, such as {lacking[0]}"
        )
    return str(spec)


def other_model(answers: str | None) -> ModelSettings | None:
    """Return the model that answers, unless that is the arm's own or none."""
    if not (settings := dict(parse_spec(answers).settings) if answers else {}):
        return None
    for key in settings.keys() - ModelSettings.model_fields:
        raise unknown("setting of --answers", key, ModelSettings.model_fields)
    try:
        return ModelSettings.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"--answers: {problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}") from None


_WORDS: dict[Answer, tuple[str, ...]] = {
    "yes": ("y", "yes", "yeah", "yep"),
    "no": ("n", "no", "nope"),
    "any": ("d", "don't care", "dont care", "i don't care", "any", "either", "skip"),
}
_PROMPT = "  [y]es, [n]o, [d]on't care, or say what you want: "


def require_a_terminal() -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError("--clarify asks you questions, and standard input is not a terminal")


def person(question: Question) -> tuple[Answer, str | None]:
    """Ask the person at the terminal. The question goes to standard error, since standard output is the program's."""
    print(f"\n{printable(question.text)}", file=sys.stderr)
    typed = ""
    while not typed:
        print(_PROMPT, end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise InputError("the input ended before the questions did")
        typed = line.strip().encode(errors="replace").decode()
    word = typed.casefold().replace("’", "'").rstrip(".!")
    return next(((answer, None) for answer, words in _WORDS.items() if word in words), ("correction", typed))
