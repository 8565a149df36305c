"""The tasks and the verifier of a finished run, found again for the metrics that plan."""

import threading
from contextlib import suppress
from functools import cached_property

from refine.analysis.study import StudyRun
from refine.core.domains import Verifier
from refine.core.errors import InputError
from refine.core.settings import VerifierSettings
from refine.core.suites import load_suite
from refine.core.task import Suite, Task
from refine.metrics.metric import NoScore, Recalled

# A plan needs no policy, so no server that a `run.json` names is called.
_OF_A_PLAN = ("ignore_pins", "modules", "providers", "time_limit", "memory_limit")


class Setting:
    """Nothing is loaded or started until it is asked for. Any thread may ask."""

    def __init__(self, run: StudyRun, given: Suite | None = None) -> None:
        self._run, self._given = run, given
        self._verifier: Verifier | None = None
        self._lock = threading.Lock()

    def recalled(self, name: str) -> Task:
        return Recalled.of(self._run.tasks[name]) if name in self._run.tasks else Recalled(id=name, prompt="")

    def task(self, name: str) -> Task:
        """With its files, if the suite still has the very task."""
        with self._lock:
            task, entry = self._tasks.get(name), self._run.tasks.get(name)
        return task if task and entry and task.digest() == entry.hash else self.recalled(name)

    def verifier(self) -> Verifier:
        info = self._run.info
        with self._lock:
            if not self._verifier:
                stored = {key: value for key, value in info.verifier.items() if key in _OF_A_PLAN}
                settings = VerifierSettings.model_validate({**stored, "toolchain": info.tools.get("toolchain")})
                self._verifier = self._run.domain.open(self._suite, settings)
        if self._verifier.pins != {name: pin for name, pin in info.tools.items() if name != "policies"}:
            raise NoScore("the tools, modules or providers here are not those of the run")
        return self._verifier

    def close(self) -> None:
        if self._verifier:
            self._verifier.close()

    @cached_property
    def _suite(self) -> Suite:
        hashes = {entry.hash for entry in self._run.tasks.values()}
        if self._given and any(task.digest() in hashes for task in self._given.tasks):
            return self._given
        if self._run.info.suite:
            with suppress(InputError):
                return load_suite(self._run.info.suite)
        return Suite(name="", tasks=())

    @cached_property
    def _tasks(self) -> dict[str, Task]:
        return {task.id: task for task in self._suite.tasks}
