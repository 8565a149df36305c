"""Search over the index of every part. Importing it loads Chroma, and making one builds what is not yet built."""

from collections.abc import Sequence

import numpy as np

from refine.domains.terraform.corpus.catalogue import Catalogue
from refine.domains.terraform.corpus.excerpts import Excerpts
from refine.domains.terraform.corpus.ranking import WEIGHTS, WEIGHTS_FILE, Ranking
from refine.retrieval.index import Index
from refine.retrieval.layout import fitted
from refine.retrieval.matching import QUERY_CHARACTERS, Matches
from refine.retrieval.sources import Source

TYPES = 10


class Search:
    def __init__(self, catalogue: Catalogue, sources: Sequence[Source]) -> None:
        indexes = [Index(f"the schema of AWS provider {catalogue.version}", catalogue.digest, catalogue.passages)]
        indexes += [Index(source.name, source.digest, source.passages) for source in sources]
        self.ranking = Ranking(catalogue.types, indexes)
        self._weights = WEIGHTS.validate_json(WEIGHTS_FILE.read_bytes())[self.ranking.profile]
        self._excerpts = Excerpts(catalogue, self.ranking.passages)

    def types(self, query: str) -> list[str]:
        return list(self._likeliest(self.ranking.match(query[:QUERY_CHARACTERS])))

    def text(self, query: str, tokens: int) -> str:
        matches = self.ranking.match(query[:QUERY_CHARACTERS])
        return fitted(self._excerpts.of(matches, self._likeliest(matches)), tokens)

    def _likeliest(self, matches: Matches) -> dict[str, float]:
        chances = self.ranking.chances(matches, self._weights)
        return {self.ranking.types[at]: chances[at] for at in np.argsort(-chances, kind="stable")[:TYPES]}
