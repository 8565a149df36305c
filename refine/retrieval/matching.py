"""A query scored against every passage of some indexes, by meaning and by keywords."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from refine.retrieval.embedding import embed
from refine.retrieval.index import Index, Scores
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


def match(indexes: Sequence[Index], query: str) -> Matches:
    vector, said = embed([query[:_EMBEDDED_CHARACTERS]])[0], words(query)
    return Matches(
        query,
        cosines=np.concatenate([index.cosines(vector) for index in indexes]),
        keywords=np.concatenate([index.keywords(said) for index in indexes]),
        summaries=np.concatenate([index.summaries(said) for index in indexes]),
    )


def scaled(scores: Scores) -> Scores:
    return scores / (scores.max() or 1)


def behind(cosines: Scores) -> Scores:
    """The distance behind the best. What the vector search did not return ties with the last that it did."""
    return np.maximum(cosines, cosines.min(where=cosines > 0, initial=cosines.max())) - cosines.max()
