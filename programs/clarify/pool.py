"""Candidate readings of a request, and where they disagree. No model is called here."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import log2
from typing import NamedTuple

from refine.core.claims import Claim, claims_of, facts_of, identity
from refine.core.dialogue import Exchange
from refine.core.specification import Specification


class _Member(NamedTuple):
    specification: Specification
    claims: frozenset[Claim]
    facts: frozenset[Claim]


class Pool:
    """Candidates that differ only in names are one, which weighs as much as all of them."""

    def __init__(self) -> None:
        self._members: dict[str, _Member] = {}
        self._weights: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._members)

    def add(self, candidates: Iterable[Specification]) -> None:
        for candidate in candidates:
            key = identity(candidate)
            self._members.setdefault(key, _Member(candidate, claims_of(candidate), facts_of(candidate)))
            self._weights[key] += 1

    def prune(self, exchanges: Sequence[Exchange]) -> int:
        """Drops what the answers rule out, and counts it."""
        ruled_out = [key for key, member in self._members.items() if _contradictions(member.facts, exchanges)]
        for key in ruled_out:
            del self._members[key], self._weights[key]
        return len(ruled_out)

    def disagreements(self, exchanges: Sequence[Exchange]) -> dict[Claim, float]:
        """Each claim that some hold and some don't, with its entropy in bits, unless it is of no interest."""
        asked = {each.claim for each in exchanges}
        ignored = [each.claim for each in exchanges if each.claim and each.answer == "any"]
        total = self._weights.total()
        return {
            claim: _entropy(min(weight, total - weight) / total)
            for claim, weight in sorted(self._support().items())
            if weight < total and claim not in asked and not any(_is_about(claim, each) for each in ignored)
        }

    def leader(self, exchanges: Sequence[Exchange] = ()) -> Specification | None:
        """The most often drawn of those that fit the answers best. Of equals, the one that is most like the rest."""
        support, total = self._support(), self._weights.total()

        def merit(key: str) -> tuple[int, int, int]:
            facts = self._members[key].facts
            likeness = sum(2 * support[claim] - total for claim in facts & support.keys())
            return -_contradictions(facts, exchanges), self._weights[key], likeness

        return self._members[max(self._members, key=merit)].specification if self._members else None

    def _support(self) -> Counter[Claim]:
        """Of each claim that any candidate makes, the weight of those that it is true of."""
        made = {claim for member in self._members.values() for claim in member.claims}
        support: Counter[Claim] = Counter()
        for key, member in self._members.items():
            support.update(dict.fromkeys(member.facts & made, self._weights[key]))
        return support


def _contradictions(facts: frozenset[Claim], exchanges: Sequence[Exchange]) -> int:
    decided = (each for each in exchanges if each.claim and each.answer in ("yes", "no"))
    return sum((each.claim in facts) != (each.answer == "yes") for each in decided)


def _is_about(claim: Claim, subject: Claim) -> bool:
    """Someone who does not care about a resource does not care about its links or its attributes."""
    if subject.axis == "resources":
        return subject.type in (claim.type, claim.other) and (subject.least == 1 or claim.least >= subject.least)
    return (claim.axis, claim.type, claim.other) == (subject.axis, subject.type, subject.other)


def _entropy(share: float) -> float:
    return -share * log2(share) - (1 - share) * log2(1 - share)
