"""The person at the terminal."""

import sys

from refine.core.console import printable
from refine.core.dialogue import Answer, Question
from refine.core.errors import InputError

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
