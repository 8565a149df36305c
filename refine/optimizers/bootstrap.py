"""DSPy's BootstrapFewShot, the cheap baseline: the model's own first passing answers become its demonstrations."""

from dataclasses import dataclass

import dspy

from refine.core.console import notice
from refine.core.formatting import counted
from refine.optimizers.reflection import Reflector
from refine.optimizers.trials import Student, graded
from refine.records.optimization import Candidate, Split

_DEMONSTRATIONS = 4


@dataclass(frozen=True)
class Bootstrap:
    train: tuple[str, ...]
    validation: tuple[str, ...] = ()
    """It chooses nothing, so the split's validation tasks join its training tasks."""
    reflections: int = 0

    LEAST, DEFAULT_ROLLOUTS = 1, 40
    REFLECTS = False

    @classmethod
    def within(cls, max_rollouts: int, split: Split) -> "Bootstrap":
        return cls((*split.train, *split.validation)[:max_rollouts])

    @property
    def rollouts(self) -> int:
        return len(self.train)

    def __str__(self) -> str:
        return f"up to {counted(len(self.train), 'training task')}, for at most {_DEMONSTRATIONS} demonstrations"

    def compile(self, student: Student, reflector: Reflector, seed: int) -> tuple[Student, list[Candidate]]:
        optimizer = dspy.BootstrapFewShot(
            lambda *given: graded(*given).score,
            metric_threshold=1.0,
            max_bootstrapped_demos=_DEMONSTRATIONS,
            max_labeled_demos=0,
        )
        self._run_ahead(student)
        best = optimizer.compile(student, trainset=student.examples(self.train))
        candidates = [student.candidate(0, None, None, 0)]
        if not any(optimizer.name2traces.values()):
            notice("No training task passed, so there is no demonstration to add.")
            return student, candidates
        return best, [*candidates, best.candidate(1, 0, None, student.trials.spent)]

    def _run_ahead(self, student: Student) -> None:
        """DSPy asks for one rollout at a time. These are the same ones, as many at once as passes are still wanted."""
        waiting, wanted = self.train, _DEMONSTRATIONS
        while waiting and wanted:
            results = [student.trials.start(student.strategy, student.digest(), task) for task in waiting[:wanted]]
            waiting, wanted = waiting[wanted:], wanted - sum(result().score >= 1 for result in results)
