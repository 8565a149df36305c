"""One run of an optimizer on one split."""

import io
import logging
import random
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from typing import Any

import dspy
from tqdm import tqdm

from refine.core.console import notice
from refine.core.errors import InputError
from refine.core.task import Suite
from refine.optimizers.bootstrap import Bootstrap
from refine.optimizers.gepa import Gepa
from refine.optimizers.method import Method
from refine.optimizers.reflection import Reflector
from refine.optimizers.simba import Simba
from refine.optimizers.student import Student
from refine.optimizers.trials import FitContext, Trials
from refine.records.optimization import Candidate, Split
from refine.records.prompts import install, prompts_of
from refine.runner.progress import Progress

_OPTIMIZERS: dict[str, type[Gepa | Simba | Bootstrap]] = {"gepa": Gepa, "simba": Simba, "bootstrap": Bootstrap}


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
    optimizer: Gepa | Simba | Bootstrap
    seed: int

    @classmethod
    def sized(cls, name: str, split: Split, method: Method, seed: int) -> "Fit":
        kind = _OPTIMIZERS[method.optimizer]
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

            best, candidates = trials.latch.run(optimize)
        for message, count in reflector.notices.items():
            notice(f"{message}: {count}")
        # A fresh copy holds only what a saved program does, so that the program tested is the one shipped.
        optimized = program.deepcopy()
        install(prompts_of(best.strategy), optimized)
        return Fitted(optimized, candidates, trials.spent, reflector.count)


@contextmanager
def _quiet() -> Iterator[None]:
    """The optimizers have no switch for their bars, logs and prints, some of which go to standard output."""
    logger, start = logging.getLogger("dspy"), tqdm.__init__
    level = logger.level

    def unseen(bar: tqdm, *arguments: Any, **settings: Any) -> None:
        start(bar, *arguments, **settings | {"disable": True})

    logger.setLevel(logging.ERROR)
    tqdm.__init__ = unseen
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        tqdm.__init__ = start
        logger.setLevel(level)
