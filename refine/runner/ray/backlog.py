"""Which verdict goes to which node, and what becomes of one whose node fails. It knows nothing of Ray."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from refine.runner.ray.messages import Question

MOST_LOSSES = 3


@dataclass(eq=False)
class Ticket:
    question: Question
    losses: int = 0
    """How many actors died with it."""
    errors_on: set[str] = field(default_factory=set)

    @property
    def is_suspect(self) -> bool:
        """Its last try is alone on a node, so that it is not blamed for what a neighbour did."""
        return self.losses == MOST_LOSSES - 1


@dataclass(eq=False)
class Node:
    id: str
    name: str
    actor: Any
    since: float
    workers: int = 0
    """0 until it is ready."""
    busy: set[Ticket] = field(default_factory=set)

    def takes(self, ticket: Ticket) -> bool:
        if ticket.is_suspect or any(other.is_suspect for other in self.busy):
            return not self.busy
        return len(self.busy) < self.workers


class Backlog:
    def __init__(self) -> None:
        self._waiting: deque[Ticket] = deque()
        self.redone = 0

    def add(self, question: Question) -> None:
        self._waiting.append(Ticket(question))

    def assign(self, ready: Sequence[Node]) -> Iterator[tuple[Node, Ticket]]:
        """In order, each to the node that is least busy for its size."""
        while self._waiting:
            ticket = self._waiting[0]
            fit = [node for node in ready if node.id not in ticket.errors_on] or ready
            if not (free := [node for node in fit if node.takes(ticket)]):
                return
            node = min(free, key=lambda node: len(node.busy) / node.workers)
            node.busy.add(self._waiting.popleft())
            yield node, ticket

    def lose(self, node: Node) -> list[Ticket]:
        """Put back what a dead actor was working on. Returns the tickets that are given up instead."""
        tickets, node.busy = sorted(node.busy, key=lambda ticket: -ticket.question.number), set()
        for ticket in tickets:
            ticket.losses += 1
            if ticket.losses < MOST_LOSSES:
                self._redo(ticket)
        return [ticket for ticket in tickets if ticket.losses == MOST_LOSSES]

    def second_opinion(self, ticket: Ticket, node: Node, ready: Sequence[Node]) -> bool:
        """An error may be the node's own, such as a full disk. Says whether another node will try."""
        ticket.errors_on.add(node.id)
        if len(ticket.errors_on) >= MOST_LOSSES or all(other.id in ticket.errors_on for other in ready):
            return False
        self._redo(ticket)
        return True

    def _redo(self, ticket: Ticket) -> None:
        self._waiting.appendleft(ticket)
        self.redone += 1
