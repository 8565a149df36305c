"""Scores a query against every passage, by meaning and by keywords. Importing this module loads Chroma."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from refine.retrieval.embedding import embed
from refine.retrieval.index import Index, Scores
from refine.retrieval.layout import Excerpt, shown
from refine.retrieval.passage import Passage
from refine.retrieval.sources import Source
from refine.retrieval.words import words

QUERY_CHARACTERS = 20_000
# Embedding is most of the time of a search. Keywords and names read the whole query.
_EMBEDDED_CHARACTERS = 500


@dataclass(frozen=True)
class Matches:
    """A query against every passage of the corpus."""

    query: str
    cosines: Scores
    keywords: Scores
    summaries: Scores


class Indexes:
    """The index of a domain's own documentation and those of the user's sources, searched as one."""

    def __init__(self, built_in: Sequence[Index], sources: Sequence[Source]) -> None:
        self._indexes = [*built_in, *(Index(source.name, source.digest, source.passages) for source in sources)]
        self.passages = [passage for index in self._indexes for passage in index.passages]

    def match(self, query: str) -> Matches:
        query = query[:QUERY_CHARACTERS]
        vector, said = embed([query[:_EMBEDDED_CHARACTERS]])[0], words(query)
        return Matches(
            query,
            cosines=np.concatenate([index.cosines(vector) for index in self._indexes]),
            keywords=np.concatenate([index.keywords(said) for index in self._indexes]),
            summaries=np.concatenate([index.summaries(said) for index in self._indexes]),
        )


def best_of_groups(scores: Scores, groups: NDArray[np.int_], count: int) -> Scores:
    """Returns the best score in each of `count` groups. Scores whose group is numbered `count` are left out."""
    best = np.zeros(count + 1)
    np.maximum.at(best, groups, scores)
    return best[:-1]


def scaled(scores: Scores) -> Scores:
    return scores / (scores.max() or 1)


def behind(cosines: Scores) -> Scores:
    """Returns the distance behind the best. What the vector search did not return ties with the last that it did."""
    return np.maximum(cosines, cosines.min(where=cosines > 0, initial=cosines.max())) - cosines.max()


_NOTES = 3
_NOTE_COSINE = 0.35
"""Below this, a note needs keywords in common with the query too."""
_NOTE_WORDS = 2


def notes_on(matches: Matches, passages: Sequence[Passage], untyped: Sequence[int]) -> list[Excerpt]:
    """Returns the user's notes that bear on a query.

    `untyped` are the places of the passages that are about no one type. A note's worth is its cosine.
    """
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
