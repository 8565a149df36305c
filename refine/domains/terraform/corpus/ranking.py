"""Which types a request needs. Two logistic models weigh the signals: one for what it says, one for companions.

The weights know no type. `python -m experiments.benchmarks.retrieval --fit` writes them.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter
from scipy.special import expit

from refine.core.values import Value
from refine.domains.terraform.corpus.companions import Companions
from refine.domains.terraform.corpus.names import Names, aliases
from refine.retrieval.index import Index, Scores
from refine.retrieval.matching import Matches, behind, match, scaled
from refine.retrieval.passage import Passage, in_words

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

Signals = dict[str, Scores]


class Weights(Value):
    alone: dict[str, float]
    together: dict[str, float]


WEIGHTS = TypeAdapter(dict[str, Weights])


class Ranking:
    def __init__(self, types: Sequence[str], indexes: Sequence[Index]) -> None:
        self.types, self._indexes = types, indexes
        self.passages: list[Passage] = [passage for index in indexes for passage in index.passages]
        numbers = {name: at for at, name in enumerate(types)}
        # Passages of no type, or of one that the provider lacks, go to a spare last place.
        self._owners = np.array([numbers.get(passage.type, len(types)) for passage in self.passages])
        self._is_schema = np.array([passage.kind == "schema" for passage in self.passages])
        self._names = Names(types, [in_words(name) for name in types])
        self._aliases = Names(types, aliases(types, self.passages))
        self._companions = Companions(numbers, self.passages)
        examples = self._total([passage.kind == "example" for passage in self.passages])
        self._constants = {
            "bias": np.ones(len(types)),
            "data_only": self._total([p.kind == "schema" and p.address != p.type for p in self.passages]),
            "arguments": np.log1p(self._total([len(p.text.split()) * (p.kind == "schema") for p in self.passages])),
            "examples": np.log1p(examples),
            **self._companions.popularity(),
        }
        self.profile = "documented" if (examples > 0).mean() > 0.5 else "schema"

    def match(self, query: str) -> Matches:
        return match(self._indexes, query)

    def chances(self, matches: Matches, weights: Weights) -> Scores:
        """That the request needs each type."""
        return expit(weighed(self.with_companions(self.signals(matches), weights.alone), weights.together))

    def signals(self, matches: Matches) -> Signals:
        names, others = self._names.signals(matches.query), self._aliases.signals(matches.query)
        return {
            "vector": behind(self.best(matches.cosines)),
            "schema_vector": behind(self.best(matches.cosines * self._is_schema)),
            "keywords": scaled(self.best(matches.keywords)),
            "schema_keywords": scaled(self.best(matches.keywords * self._is_schema)),
            "summary": scaled(self.best(matches.summaries * ~self._is_schema)),
            "schema_summary": scaled(self.best(matches.summaries * self._is_schema)),
            **{name: np.maximum(names[name], others[name]) for name in names},
            **self._constants,
        }

    def with_companions(self, signals: Signals, alone: Mapping[str, float]) -> Signals:
        chances = expit(weighed(signals, alone))
        # A vague request still means something: its likeliest type counts as named.
        chances /= chances.max()
        called = self._companions.signals(chances)
        # A hint from the request and one from a companion say more together than apart.
        both = {
            "part_named": called["family_part"] * signals["name_share"],
            "optional_named": called["optional_for"] * signals["name_share"],
            "beside_mentioned": called["beside"] * signals["keywords"],
        }
        return {**signals, **called, **both, "kin": self._aliases.kin(chances)}

    def best(self, scores: Scores) -> Scores:
        """Each type's best score among its passages."""
        best = np.zeros(len(self.types) + 1)
        np.maximum.at(best, self._owners, scores)
        return best[:-1]

    def _total(self, counts: Sequence[int]) -> Scores:
        return np.bincount(self._owners, counts, len(self.types) + 1)[:-1].astype(float)


def weighed(signals: Signals, weights: Mapping[str, float]) -> Scores:
    return np.sum([signals[name] * weight for name, weight in weights.items()], axis=0)
