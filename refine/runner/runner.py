"""What the attempts of one command share: the domain, its verifier, its corpus, MCP servers and the purse."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial

import dspy

from refine.core import domains
from refine.core.corpus import Corpus, open_corpus
from refine.core.settings import VerifierSettings
from refine.core.task import Suite, Task
from refine.models.budget import Budget, Limits
from refine.models.connection import Connection, connect
from refine.models.settings import ModelEntry
from refine.records.folder import RunFolder
from refine.records.manifest import Arm
from refine.records.record import Key, Record
from refine.runner.pending import Pending
from refine.runner.ray.opening import open_verifiers
from refine.runner.replays import Replays, Watched
from refine.runner.rollout import Rollout
from refine.runner.schedule import Batch, Finished
from refine.strategy.answering.respondents import Respondents
from refine.strategy.mcp.servers import Servers


class Runner:
    def __init__(
        self,
        suite: Suite,
        settings: VerifierSettings,
        sources: Sequence[str],
        limits: Limits,
        folder: RunFolder | None = None,
        domain: domains.Domain | None = None,
    ) -> None:
        """A bad source is refused here. With none, the corpus is opened only if a strategy asks for it."""
        self.budget = Budget(limits, folder.ledger if folder else None)
        self.pending = Pending(folder.path / "pending" if folder else None)
        self.domain = domain or domains.domain(suite.domain)
        self._running = ExitStack()
        self.verifier, self.local = self._running.enter_context(open_verifiers(self.domain, suite, settings))
        self._respondents = self._running.enter_context(closing(Respondents(self.domain, self.local, self.budget)))
        self._tasks = {task.id: task for task in suite.tasks}
        self.target = self.domain.target(self.verifier.pins) or None
        self._sources, self._opening = sources, threading.Lock()
        self._corpus: Corpus | None = None
        self.servers = Servers(self.domain, self.verifier, self.corpus)
        try:
            self.corpus_digest = self.corpus().digest[:16] if sources else None
        except BaseException:
            self.close()
            raise

    def corpus(self) -> Corpus:
        with self._opening:
            if self._corpus is None:
                self._corpus = open_corpus(self.domain.name, self.local, self._sources)
            return self._corpus

    def prepare(self, programs: Iterable[dspy.Module]) -> None:
        """Build the index now if a strategy says that it searches, so that no attempt's time includes the wait."""
        if any(getattr(part, "searches", False) for each in programs for _, part in each.named_sub_modules()):
            self.corpus().prepare()

    def connect(self, model: ModelEntry) -> AbstractContextManager[Connection]:
        return connect(model.settings, model.calls_at_once, self.budget, model)

    def rollout(self, arm: Arm, task: Task, sample: int, replies: Watched | None = None) -> Rollout:
        respondent = partial(self._respondents.of, arm.answers, task.at(arm.level))
        return Rollout(arm, task, sample, self.domain, self.verifier, self.corpus, self.servers, replies, respondent)

    def batch(
        self,
        model: ModelEntry,
        arms: Mapping[str, Arm],
        keys: Sequence[Key],
        program: Callable[[Key], dspy.Module],
        replays: Replays | None = None,
    ) -> Batch:
        """The attempts `keys`, each by its `program`, against one model. Each is offered to `replays`."""
        unrecorded: dict[Key, Watched | None] = {}

        def recorded(record: Record) -> None:
            if (replies := unrecorded.pop(record.key)) and replays:
                replays.offer(record.key, record, replies)

        @contextmanager
        def connected() -> Iterator[Callable[[Key], Finished]]:
            with self.connect(model) as connection:

                def attempt(key: Key) -> Finished:
                    replies = unrecorded[key] = self.pending.replies(key, arms[key.arm])
                    rollout = self.rollout(arms[key.arm], self._tasks[key.task], key.sample, replies)
                    return rollout.run(program(key), connection.lm), rollout.recorder.spans

                yield attempt

        # An attempt holds its thread while it is verified, and that must not leave the model idle.
        return Batch(keys, connected, model.calls_at_once + self.verifier.jobs, self.pending, recorded)

    def close(self) -> None:
        self.pending.tidy()
        with self._running:
            self.servers.close()
