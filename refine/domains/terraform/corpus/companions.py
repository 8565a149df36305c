"""Which types go with which: a subnet needs its VPC. Read from the schema's arguments and from examples' code."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import permutations

import numpy as np
from scipy.sparse import csr_array

from refine.retrieval.index import Scores
from refine.retrieval.passage import Passage


class Companions:
    def __init__(self, numbers: Mapping[str, int], passages: Iterable[Passage]) -> None:
        """Each link is a matrix whose row is the companion, and whose column is the type that brings it."""
        required: dict[tuple[int, int], float] = {}
        optional: dict[tuple[int, int], float] = {}
        examples: dict[int, list[set[int]]] = defaultdict(list)
        for passage in passages:
            if passage.type not in numbers:
                continue
            owner, used = numbers[passage.type], {numbers[name] for name in passage.uses if name in numbers}
            if passage.kind == "schema":
                required |= {(other, owner): 1.0 for other in used}
                optional |= {(numbers[name], owner): 1.0 for name in passage.may_use}
            elif passage.kind == "example":
                examples[owner].append(used)
        shares = {
            (other, owner): count / len(used)
            for owner, used in examples.items()
            for other, count in Counter(other for each in used for other in each).items()
        }

        # Every example that holds a type, on whichever page, says what else it is seen with.
        scenes = [each | {owner} for owner, used in examples.items() for each in used]
        seen = Counter(one for scene in scenes for one in scene)
        pairs = Counter(pair for scene in scenes for pair in permutations(scene, 2))
        beside = {(other, one): count / (seen[one] + 1) for (other, one), count in pairs.items()}

        def matrix(links: Mapping[tuple[int, int], float]) -> csr_array:
            places = np.array(list(links), int).reshape(-1, 2).T
            return csr_array((list(links.values()), tuple(places)), shape=(len(numbers),) * 2, dtype=float)

        self._required, self._optional = matrix(required), matrix(optional)
        self._usual, self._shown = matrix(shares | required), matrix(dict.fromkeys(shares, 1.0))
        self._beside = matrix(beside)
        services = {at: name.split("_")[1] for name, at in numbers.items()}
        links = beside | optional | required
        self._family = matrix({pair: 1.0 for pair in links if services[pair[0]] == services[pair[1]]})
        self._family_parts = matrix(
            {pair: 1.0 for pair in optional | required if services[pair[0]] == services[pair[1]]}
        )
        self._needs = self._usual.sum(axis=0)

    def popularity(self) -> dict[str, Scores]:
        """How many types lean on each. Of two names that fit a request, the much used one is likelier."""
        return {
            "pointed_to": np.log1p((self._required + self._optional).sum(axis=1)),
            "in_examples": np.log1p(self._shown.sum(axis=1)),
        }

    def signals(self, chances: Scores) -> dict[str, Scores]:
        """How strongly each type is called for by those that a request names, given the chance of each."""
        usual, beside = _any(self._usual, chances), _any(self._beside, chances)
        # An attachment is named by nobody, but all that it joins is there.
        served = self._usual.T @ np.maximum(chances, usual**2) / (self._needs + 0.5)
        family, parts = _any(self._family, chances), _any(self._family_parts, chances)
        return {
            "required_by": _any(self._required, chances),
            "optional_for": _any(self._optional, chances),
            "usual_with": usual,
            "shown_with": _any(self._shown, chances),
            "second_hand": _any(self._usual, usual),
            "beside": beside,
            "family": family,
            "family_part": parts,
            "served": served,
            "served_beside": served * beside,
            "builds_on": _any(self._usual.T, chances),
        }


def _any(links: csr_array, chances: Scores) -> Scores:
    # The root keeps a weak call audible beside a certain one.
    return np.sqrt(1 - np.exp(-(links @ chances)))
