"""One run of an optimizer on one split."""

import io
import logging
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, TextIO, cast

import dspy

from refine.core.console import notice
from refine.core.errors import InputError
from refine.core.task import Suite
from refine.optimizers.method import Method
from refine.optimizers.reflection import Reflector
from refine.optimizers.trials import FitContext, Student, Trials
from refine.records.optimization import Candidate, Split
from refine.records.prompts import install, prompts_of
from refine.runner.schedule import Progress


class Optimizer(Protocol):
    """What the entry-point group `refine.optimizers` names. `str` of it tells the user how it spends its budget."""

    LEAST: ClassVar[int]
    """The fewest rollouts with which it can try one candidate."""
    DEFAULT_ROLLOUTS: ClassVar[int]
    REFLECTS: ClassVar[bool]
    """Whether it needs a reflection model."""
    train: tuple[str, ...]
    validation: tuple[str, ...]
    rollouts: int
    """The most rollouts that it may ask for."""
    reflections: int

    @classmethod
    def within(cls, max_rollouts: int, split: Split) -> "Optimizer":
        """Return the optimizer, sized to stay within the budget on these tasks."""

    def compile(self, student: Student, reflector: Reflector, seed: int) -> tuple[Student, list[Candidate]]:
        """Optimize the student, and return the best program and every candidate."""


@dataclass(frozen=True)
class Fitted:
    program: dspy.Module
    candidates: list[Candidate]
    rollouts: int
    reflections: int


@dataclass(frozen=True)
class Fit:
    name: str
    split: Split
    optimizer: Optimizer
    seed: int

    @classmethod
    def sized(cls, name: str, split: Split, method: Method, seed: int) -> "Fit":
        kind = method.optimizer_class
        if method.max_rollouts < kind.LEAST:
            raise InputError(
                f"{method.optimizer} needs at least {kind.LEAST} rollouts to try one candidate, "
                f"not {method.max_rollouts}"
            )
        # A small budget takes only the first tasks, and suites are often in order of difficulty.
        train, validation = (
            tuple(random.Random(seed).sample(ids, len(ids))) for ids in (split.train, split.validation)
        )
        return cls(
            name, split, kind.within(method.max_rollouts, Split(train=train, validation=validation, test=())), seed
        )

    def run(self, program: dspy.Module, suite: Suite, context: FitContext) -> Fitted:
        given = {*self.optimizer.train, *self.optimizer.validation}
        tasks = {task.id: task for task in suite.tasks if task.id in given}
        with Progress(context.runner.domain.stages, self.optimizer.rollouts, ()) as progress, _quiet():
            trials = Trials(self.name, tasks, self.optimizer.rollouts, context, progress)
            reflector = Reflector(trials, program)

            def optimize() -> tuple[Student, list[Candidate]]:
                with dspy.context(lm=context.lm, trace=None, disable_history=True, warn_on_type_mismatch=False):
                    return self.optimizer.compile(Student(program.deepcopy(), trials), reflector, self.seed)

            best, candidates = trials.group.run(optimize)
        for message, count in reflector.notices.items():
            notice(f"{message}: {count}")
        # A fresh copy holds only what a saved program does, so that the program tested is the one shipped.
        optimized = program.deepcopy()
        install(prompts_of(best.strategy), optimized)
        return Fitted(optimized, candidates, trials.spent, reflector.count)


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the logs, prints and progress bars of DSPy's optimizers, which have no switch for them."""
    logger = logging.getLogger("dspy")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(cast(TextIO, _WithoutBars(sys.stderr))):
            yield
    finally:
        logger.setLevel(level)


class _WithoutBars:
    """A stream that passes on everything but tqdm's bars, so that notices, warnings and our own progress still show."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._in_bar = stream, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        # tqdm starts each drawing with a carriage return, and then only ends the line or moves the cursor up.
        self._in_bar = text.startswith("\r") or (self._in_bar and not text.replace("\x1b[A", "").strip())
        return len(text) if self._in_bar else self._stream.write(text)
