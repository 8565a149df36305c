"""The method of Ambig-IaC (arXiv 2604.02382): ask where the candidates disagree most, and drop what is ruled out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

from refine.core.claims import AXES, Claim
from refine.core.dialogue import Exchange, Question
from refine.core.specification import Specification
from refine.programs.clarify.pool import Pool
from refine.programs.clarify.wording import question_about

Choose = Callable[[Mapping[Claim, float], Sequence[Exchange]], Claim]


class Setting(Protocol):
    @property
    def dialogue(self) -> Sequence[Exchange]: ...
    def ask(self, question: Question) -> Exchange: ...
    def notice(self, message: str) -> None: ...


def by_entropy(disagreements: Mapping[Claim, float], exchanges: Sequence[Exchange]) -> Claim:
    """Of equals, one on an earlier axis, since each axis constrains the next."""
    return max(disagreements, key=lambda claim: (disagreements[claim], -AXES.index(claim.axis)))


def round_robin(disagreements: Mapping[Claim, float], exchanges: Sequence[Exchange]) -> Claim:
    """The best of the next axis on which there is any."""
    last = next((AXES.index(each.claim.axis) for each in reversed(exchanges) if each.claim), -1)
    return min(disagreements, key=lambda claim: ((AXES.index(claim.axis) - last - 1) % 3, -disagreements[claim]))


def interview(
    setting: Setting, draw: Callable[[], Sequence[Specification]], choose: Choose, rounds: int
) -> Iterator[Specification | None]:
    """Gives the leading candidate before the first question, and whenever it may have changed.

    `draw` gives new candidates, in the light of the dialogue so far.
    """
    pool, fallback, is_first = Pool(), None, True
    while True:
        exchanges = setting.dialogue
        is_corrected = bool(exchanges) and exchanges[-1].answer == "correction"
        is_dry = len(exchanges) < rounds and not pool.disagreements(exchanges)
        if is_first or is_corrected or is_dry:
            drawn, is_first = draw(), False
            if is_corrected and drawn:  # Nothing says which of the old ones the correction rules out.
                pool = Pool()
            pool.add(drawn)
            fallback = pool.leader(exchanges)
            if pool.prune(exchanges):
                setting.notice("a new candidate went against an answer, and was dropped")
        yield pool.leader() or fallback
        if len(exchanges) >= rounds or not (disagreements := pool.disagreements(exchanges)):
            return
        claim = choose(disagreements, exchanges)
        question = Question(text=question_about(claim), claim=claim, entropy=disagreements[claim], candidates=len(pool))
        pool.prune([setting.ask(question)])
