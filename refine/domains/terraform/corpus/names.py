"""How far a request spells out the name of each type."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile

import numpy as np
from scipy.sparse import csr_array

from refine.retrieval.index import Scores
from refine.retrieval.passage import Passage, in_words
from refine.retrieval.words import words


class Names:
    def __init__(self, types: Sequence[str], spellings: Sequence[str]) -> None:
        self._types = types
        self._words = [words(spelling) or [spelling] for spelling in spellings]
        self._vocabulary = {word: at for at, word in enumerate(sorted({w for name in self._words for w in name}))}
        places = [(row, self._vocabulary[word]) for row, name in enumerate(self._words) for word in set(name)]
        self._has = csr_array((np.ones(len(places)), tuple(np.array(places).T)))
        self._rarity = np.log(1 + len(types) / self._has.sum(axis=0))
        self._services = np.array([self._vocabulary[name[0]] for name in self._words])
        self._heads = np.array([self._vocabulary[name[-1]] for name in self._words])
        self._phrases = [f" {' '.join(name)} " for name in self._words]
        self._tails = [f" {' '.join(name[1:] or name)} " for name in self._words]

    def signals(self, query: str) -> dict[str, Scores]:
        said, present = words(query), np.zeros(len(self._vocabulary))
        present[[self._vocabulary[word] for word in (*said, *_joined(query)) if word in self._vocabulary]] = 1
        found, whole = self._has @ (present * self._rarity), self._has @ self._rarity
        text, identifiers = f" {' '.join(said)} ", set(re.findall(r"aws_\w+", query.lower()))
        return {
            "name_share": found / whole,
            "name_missing": (found - whole) / 10,
            "name_whole": np.isclose(found, whole).astype(float),
            "name_phrase": np.array([phrase in text for phrase in self._phrases], float),
            "name_tail": np.array([tail in text for tail in self._tails], float),
            "name_exact": np.array([name in identifiers for name in self._types], float),
            "name_service": present[self._services],
            "name_head": present[self._heads],
        }

    def kin(self, chances: Scores) -> Scores:
        """The best chance among the types of each one's service."""
        best = np.zeros(len(self._vocabulary))
        np.maximum.at(best, self._services, chances)
        return best[self._services]


def aliases(types: Sequence[str], passages: Iterable[Passage]) -> list[str]:
    """Each name under the service's name in the documentation: `aws_db_instance` is an RDS instance."""
    services = {each.type: re.split(r" \(|\. ", each.text)[0] for each in passages if each.kind == "overview"}
    families: dict[tuple[str, str], list[list[str]]] = defaultdict(list)
    for name in types:
        parts = in_words(name).split()
        families[services.get(name, ""), parts[0]].append(parts)
    spelt = {}
    for (service, _), family in families.items():
        # The words that a whole family starts with stand for the service, as `cloudwatch event` does for EventBridge.
        common = takewhile(lambda column: len(set(column)) == 1, zip(*family, strict=False))
        shared = len(list(common)) if len(family) > 2 else 1
        for parts in family:
            own = parts[min(shared, len(parts) - 1) :]
            spelt["_".join(["aws", *parts])] = " ".join(
                dict.fromkeys([*service.lower().split(), *own]) if service else parts
            )
    return [spelt[name] for name in types]


def _joined(query: str) -> list[str]:
    """Names run words together or shorten them: `route53` for Route 53, `lb` for load balancer."""
    plain = re.findall(r"[^\W_]+", query.lower())
    pairs = list(zip(plain, plain[1:], strict=False))  # noqa: RUF007
    initials = [one[0] + other[0] for one, other in pairs if min(len(one), len(other)) > 3]
    return words(" ".join(one + other for one, other in pairs)) + initials
