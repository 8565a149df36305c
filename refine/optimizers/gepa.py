"""DSPy's GEPA, sized to a budget. It rewrites one predictor's instruction at a time, from the verifier's feedback."""

from dataclasses import dataclass
from typing import Any

import dspy
from dspy.teleprompt.gepa.instruction_proposal import InstructionProposer

from refine.core.console import notice
from refine.core.formatting import counted
from refine.optimizers.reflection import Reflector
from refine.optimizers.trials import Student, graded
from refine.records.optimization import Candidate, Split

_BATCH = 3
_CANDIDATES = 4


@dataclass(frozen=True)
class Gepa:
    rollouts: int
    train: tuple[str, ...]
    validation: tuple[str, ...]
    batch: int

    LEAST, DEFAULT_ROLLOUTS = 4, 80
    REFLECTS = True

    @classmethod
    def within(cls, max_rollouts: int, split: Split) -> "Gepa":
        """The validation tasks are cut until the seed and four candidates can all be run on them."""
        batch = min(_BATCH, len(split.train), max(1, max_rollouts // 12))
        size = max((max_rollouts - 2 * batch * _CANDIDATES) // (_CANDIDATES + 1), min(3, max_rollouts // 6), 1)
        return cls(max_rollouts, split.train, split.validation[:size], batch)

    @property
    def reflections(self) -> int:
        return (self.rollouts - 2 * len(self.validation)) // (2 * self.batch)

    @property
    def _candidate(self) -> int:
        """What one costs at most: its parent and itself on a batch, then the validation tasks."""
        return 2 * self.batch + len(self.validation)

    def __str__(self) -> str:
        room = (self.rollouts - len(self.validation)) // self._candidate
        return (
            f"batches of {self.batch} from {counted(len(self.train), 'training task')}, "
            f"{counted(len(self.validation), 'validation task')}, room to validate {counted(room, 'candidate')}"
        )

    def compile(self, student: Student, reflector: Reflector, seed: int) -> tuple[Student, list[Candidate]]:
        trials, spent = student.trials, dict[int, int]()

        class Watcher:
            def on_valset_evaluated(self, event: Any) -> None:
                spent[event["candidate_idx"]] = trials.spent

        optimizer = dspy.GEPA(
            graded,
            max_metric_calls=self.rollouts,
            reflection_minibatch_size=self.batch,
            reflection_lm=trials.context.reflection_lm,
            instruction_proposer=InstructionProposer(adapter=reflector),
            # A merge is tried on five tasks, which fits in a candidate's cost only at the full batch.
            use_merge=self.batch == _BATCH,
            num_threads=trials.context.threads,
            track_stats=True,
            seed=seed,
            gepa_kwargs={
                # GEPA's own limit lets it finish a candidate that it has begun.
                "stop_callbacks": lambda state: state.total_num_evals + self._candidate > self.rollouts,
                "callbacks": [Watcher()],
            },
        )
        best = optimizer.compile(
            student, trainset=student.examples(self.train), valset=student.examples(self.validation)
        )
        found = best.detailed_results
        if not reflector.count:
            notice("GEPA proposed nothing: no training batch held a failure for it to reflect on.")
        else:
            notice(f"GEPA's proposals: {reflector.count}. Candidates that were validated: {len(found.candidates) - 1}.")
        return best, [
            each.candidate(index, found.parents[index][0], found.val_aggregate_scores[index], spent[index])
            for index, each in enumerate(found.candidates)
        ]
