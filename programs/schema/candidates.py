"""For a tiny model, which takes whatever it is offered: the few resource types that a request seems to ask for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from refine.programs.schema.words import spoken, words

_MOST = 4


@dataclass(frozen=True)
class Candidates:
    types: Sequence[str]
    most: int
    """How many resources the model may pick."""


def candidates(request: str, found: Sequence[str], real: Collection[str]) -> Candidates:
    """`found` is a search's result, the likeliest first. It holds companions too, which the request may not need."""
    said = spoken(request)
    found = [kind for kind in found if kind in real]
    if named := [kind for kind in found if said.issuperset(words(kind)[1:])][:_MOST]:
        return Candidates(named, len(named))
    # "A queue" names no service. These are guesses at one resource, not a list of several.
    likely = [kind for kind in found[:1] if said.intersection(words(kind)[1:])]
    by_noun = [kind for kind in real if (noun := words(kind)[2:]) and said.issuperset(noun)]
    by_noun.sort(key=lambda kind: (kind not in found, -kind.count("_"), len(kind), kind))
    return Candidates(list(dict.fromkeys([*likely, *by_noun] or found or sorted(real)))[:_MOST], 1)
