"""The user's own notes that bear on a query."""

from collections.abc import Sequence

import numpy as np

from refine.retrieval.layout import Excerpt, shown
from refine.retrieval.matching import Matches
from refine.retrieval.passage import Passage
from refine.retrieval.words import words

_NOTES = 3
_NOTE_COSINE = 0.35
"""Below this, a note needs keywords in common with the query too."""
_NOTE_WORDS = 2


def notes_on(matches: Matches, passages: Sequence[Passage], untyped: Sequence[int]) -> list[Excerpt]:
    """`untyped` are the places of the passages that are about no one type. A note's worth is its cosine."""
    places, said = np.array(untyped, int), set(words(matches.query))
    keywords = matches.keywords[places]
    scores = matches.cosines[places] + 0.2 * keywords / (keywords.max(initial=0) or 1)
    notes = []
    for at in places[np.argsort(-scores, kind="stable")[:_NOTES]]:
        passage, cosine = passages[at], float(matches.cosines[at])
        common = said.intersection(words(f"{passage.heading} {passage.text}"))
        if cosine >= _NOTE_COSINE or len(common) >= min(_NOTE_WORDS, len(said) or 1):
            notes.append(Excerpt(cosine, passage.heading, (shown(passage),)))
    return notes
