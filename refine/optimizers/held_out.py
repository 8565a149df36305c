"""The final test: an ordinary run of two arms, the seed and the optimized program, on the tasks held out."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from refine.core.console import notice
from refine.core.formatting import counted
from refine.core.suites import select
from refine.core.task import Suite
from refine.optimizers.fit import Fitted
from refine.optimizers.search import Search, optimized_arm
from refine.records.folder import RunFolder
from refine.records.manifest import Arm
from refine.records.prompts import prompts_of
from refine.records.record import Key, read_records
from refine.runner.runner import Runner
from refine.runner.schedule import Batch, Finished

_REUSED = "the optimizer returned the seed, so the seed's attempt stands for both arms"


@dataclass(frozen=True)
class FinalTest:
    search: Search
    runner: Runner
    folder: RunFolder

    def attempts(self, found: Mapping[str, Fitted]) -> tuple[Suite, tuple[Arm, Arm], list[Batch]]:
        """Return the test's tasks, arms and attempts.

        Where a task's program is the seed, a second attempt could differ only by chance, so none is made.
        """
        search, fits = self.search, self.search.held_out
        suite, arms = select(search.suite, list(fits)), self._arms(found)
        seed, optimized = arms
        unchanged = {name for name, each in found.items() if prompts_of(each.program) == prompts_of(search.program)}
        keys = [Key(arm.name, task.id, 0) for task in suite.tasks for arm in arms]
        copies = {key: None for key in keys if key.arm == optimized.name and fits[key.task] in unchanged}
        made = self.runner.batch(
            search.model,
            {arm.name: arm for arm in arms},
            [key for key in keys if key not in copies],
            lambda key: search.program if key.arm == seed.name else found[fits[key.task]].program,
        )
        notice(f"Testing the seed and the optimized program on {counted(len(suite.tasks), 'held-out task')}.")
        return suite, arms, [made, Batch(list(copies), lambda: self._reusing(seed, optimized), threads=1)]

    def _arms(self, found: Mapping[str, Fitted]) -> tuple[Arm, Arm]:
        level = self.search.arm.feedback
        if level == "policy":
            level = "verdict"
            notice("A test task's policy is never shown, so the final test runs at the feedback level verdict.")
        prompts = "".join(prompt.digest() for each in found.values() for prompt in prompts_of(each.program).values())
        own = {"name": "optimized", "feedback": level, "prompt_hash": hashlib.sha256(prompts.encode()).hexdigest()[:16]}
        return self.search.arm.model_copy(update={"feedback": level}), optimized_arm(self.search).model_copy(update=own)

    @contextmanager
    def _reusing(self, seed: Arm, optimized: Arm) -> Iterator[Callable[[Key], Finished]]:
        records = {record.task: record for record in read_records(self.folder.records, seed.name)}

        def reused(key: Key) -> Finished:
            record = records[key.task]
            changes = {"arm": key.arm, "strategy": optimized.strategy, "notices": (*record.notices, _REUSED)}
            return record.model_copy(update=changes), ()

        yield reused
