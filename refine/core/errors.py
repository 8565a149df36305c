"""The two ways in which refine stops with one line instead of a traceback."""

import difflib
from collections.abc import Iterable

_LONGEST_NAME = 200


class InputError(Exception):
    """Bad usage or input: the message names the cause and the mend. Exit status 2."""


class SystemFault(Exception):
    """Our side broke (an endpoint, a download, a worker). Never the answer's fault. Exit status 3."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a misspelt name, with the nearest right one."""
    names = sorted(known)
    problem = f"unknown {kind} {name[:_LONGEST_NAME]!r}"
    folded = {each.casefold(): each for each in names}
    if near := difflib.get_close_matches(name[:_LONGEST_NAME].casefold(), folded, n=1):
        return InputError(f"{problem}; did you mean {folded[near[0]]!r}?")
    return InputError(f"{problem}; choose from {', '.join(names[:12])}{', ...' if names[12:] else ''}")


class OutOfBudget(SystemFault):
    """A limit on spending was reached. Nothing broke, and the command goes on when it is given a higher limit."""
