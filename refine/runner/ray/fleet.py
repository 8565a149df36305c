"""One actor on each node: started, given verdicts, and replaced. All of it happens on one thread, event by event."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from refine.core.formatting import counted
from refine.runner.ray.backlog import MOST_LOSSES, Backlog, Node, Ticket
from refine.runner.ray.messages import Answer, Notice, Start, error_verdict, last_line
from refine.runner.ray.node import NodeVerifier

_OPEN_LIMIT = 900
"""Seconds for a node to get ready, which may include installing its toolchain."""

# It reserves no core, so that a cluster's other work can't keep it waiting.
_Actor: Any = ray.remote(num_cpus=0)(NodeVerifier)


class Fleet:
    def __init__(self, start: Start, tell: Callable[[object], None], post: Callable[[Callable[[], None]], None]):
        """`tell` speaks to the driver. `post` has something done on the fleet's thread."""
        self._start, self._tell, self._post = start, tell, post
        self.backlog = Backlog()
        self.nodes: dict[str, Node] = {}
        self.refused: dict[str, str] = {}
        self._false_starts: Counter[str] = Counter()
        self._judged: Counter[str] = Counter()

    @property
    def ready(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.workers]

    def survey(self, listed: list[dict[str, Any]]) -> None:
        """Take in Ray's list of nodes. One without cores, as a head often is, is left alone."""
        alive = {each["NodeID"]: each for each in listed if each["Alive"] and each["Resources"].get("CPU")}
        for node in list(self.nodes.values()):
            if node.id not in alive:
                self._lose(node)
            elif not node.workers and time.monotonic() - node.since > _OPEN_LIMIT:
                self._refuse(node, f"it was not ready within {_OPEN_LIMIT} s")
        for key, each in alive.items():
            if key not in self.nodes and key not in self.refused:
                most = self._start.jobs or max(1, int(each["Resources"]["CPU"]))
                place = NodeAffinitySchedulingStrategy(key, soft=False)
                actor = _Actor.options(scheduling_strategy=place, max_concurrency=most + 1).remote()
                node = self.nodes[key] = Node(key, f"{each['NodeName']} ({key[:8]})", actor, time.monotonic())
                opening = actor.open.remote(self._start.source, self._start.pins, self._start.setup)
                self._when_done(opening, partial(self._opened, node, most))

    def dispatch(self) -> None:
        for node, ticket in self.backlog.assign(self.ready):
            self._when_done(node.actor.verify.remote(ticket.question.content), partial(self._answered, node, ticket))

    def _when_done(self, call: Any, then: Callable[[Future[Any]], None]) -> None:
        call.future().add_done_callback(lambda done: self._post(partial(then, done)))

    def _opened(self, node: Node, most: int, done: Future[Any]) -> None:
        if self.nodes.get(node.id) is not node:
            return
        if error := done.exception():
            self._false_starts[node.id] += 1
            if self._false_starts[node.id] < MOST_LOSSES:
                self._lose(node)
            else:
                self._refuse(node, f"refine does not start there: {last_line(error)}")
        elif isinstance(result := done.result(), str):
            self._refuse(node, result)
        else:
            node.workers, self._false_starts[node.id] = min(most, result), 0
            self._tell(Notice(f"Node {node.name} is ready, with {counted(node.workers, 'worker')}."))

    def _answered(self, node: Node, ticket: Ticket, done: Future[Any]) -> None:
        if ticket not in node.busy:
            return
        if (error := done.exception()) and not isinstance(error, RayTaskError):
            self._lose(node)
            return
        node.busy.remove(ticket)
        is_error, verdict = (True, _error(f"on node {node.name}: {last_line(error)}")) if error else done.result()
        if not (is_error and self.backlog.second_opinion(ticket, node, self.ready)):
            self._judged[node.name] += not is_error
            self._tell(Answer(ticket.question.number, verdict))

    def _lose(self, node: Node) -> None:
        """If the node itself lives on, the next survey gives it a new actor."""
        self._remove(node)
        held, given_up = len(node.busy), self.backlog.lose(node)
        for ticket in given_up:
            self._tell(Answer(ticket.question.number, _error(f"{MOST_LOSSES} nodes' verifiers died with this answer")))
        if node.workers:
            self._tell(Notice(f"Lost node {node.name}: {counted(held - len(given_up), 'verdict')} to redo."))

    def _refuse(self, node: Node, reason: str) -> None:
        self._remove(node)
        self.refused[node.id] = f"{node.name} is refused: {reason}"
        self._tell(Notice(f"Node {self.refused[node.id]}"))

    def _remove(self, node: Node) -> None:
        del self.nodes[node.id]
        ray.kill(node.actor)

    def close(self) -> None:
        if self._judged:
            shares = ", ".join(f"{count:,} on {name}" for name, count in self._judged.most_common())
            self._tell(Notice(f"Verdicts: {shares}. Redone: {self.backlog.redone:,}."))
        if closing := [node.actor.close.remote() for node in self.ready]:
            ray.wait(closing, num_returns=len(closing), timeout=5)


def _error(reason: str) -> str:
    return error_verdict(reason).model_dump_json()
