"""A strategy as DSPy's optimizers see it: each call is a rollout, which comes back already judged."""

import hashlib
import itertools
from collections.abc import Callable, Iterable

import dspy

from refine.optimizers.trials import Trials
from refine.records.optimization import Candidate
from refine.records.prompts import predictors, prompts_of


class Student(dspy.Module):
    def __init__(self, strategy: dspy.Module, trials: Trials) -> None:
        self.strategy, self.trials = strategy, trials
        self.ancestors: tuple[str, ...] = ()
        self._sample, self._lm = 0, None
        numbers = itertools.count(1)
        # A function is shared by all copies, where the counter itself would be copied.
        self._next_sample: Callable[[], int] = lambda: next(numbers)

    def forward(self, task: str, request: str) -> dspy.Prediction:
        """`request` is for the optimizer, which shows an example's inputs to the reflection model."""
        trial = self.trials.start(self.strategy, self.digest(), task, self._sample, self._lm)()
        if dspy.settings.trace is not None:
            named = predictors(self.strategy)
            for name, step in trial.steps.items():
                dspy.settings.trace.append((named[name], dict(step.inputs), dspy.Prediction(**step.outputs)))
        prediction = dspy.Prediction(answer=trial.answer)
        prediction._trial = trial
        return prediction

    def set_lm(self, lm: dspy.LM) -> None:
        """SIMBA calls this before each rollout that it samples, in a fixed order. Each is a draw of its own."""
        self._sample, self._lm = self._next_sample(), lm

    def deepcopy(self) -> "Student":
        copy: Student = super().deepcopy()
        copy.ancestors = tuple(dict.fromkeys((*self.ancestors, self.digest())))
        return copy

    def digest(self) -> str:
        digests = (prompt.digest() for prompt in prompts_of(self.strategy).values())
        return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]

    def examples(self, tasks: Iterable[str]) -> list[dspy.Example]:
        """They have no labels: SIMBA sends every label to the reflection model."""
        requests = ((task, self.trials.tasks[task].at(self.trials.context.arm.level).prompt) for task in tasks)
        return [dspy.Example(task=task, request=request).with_inputs("task", "request") for task, request in requests]

    def candidate(self, index: int, parent: int | None, score: float | None, rollouts: int) -> Candidate:
        prompts = {name: str(prompt) for name, prompt in prompts_of(self.strategy).items()}
        return Candidate(index=index, parent=parent, rollouts=rollouts, score=score, prompts=prompts)


def graded(
    gold: dspy.Example, pred: dspy.Prediction, trace: object = None, pred_name: object = None, pred_trace: object = None
) -> dspy.Prediction:
    """The metric, in the form that GEPA asks for."""
    return dspy.Prediction(score=pred._trial.score, feedback=pred._trial.feedback)
