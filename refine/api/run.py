"""The verbs behind the commands `run`, `score` and `inject`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from refine.analysis.summary import Summary
from refine.api.experiment import Scoring, checked, load_experiment
from refine.core.keywords import checking_keywords
from refine.core.settings import VerifierSettings

if TYPE_CHECKING:
    from refine.api.estimate import Estimate
    from refine.api.inject import Injection


def run(experiment: str | Path | None = None, *, out: str | Path | None = None, **settings: Any) -> Summary:
    """Run an experiment. `settings` are the keys of an experiment file, and override those of the file given."""
    loaded = load_experiment(Path(experiment) if experiment else None, settings)
    from refine.api.execute import execute
    from refine.api.planning import planned

    with planned(loaded, Path(out) if out else None) as plan:
        return execute(plan.work, plan.folder)


def estimate(experiment: str | Path | None = None, *, out: str | Path | None = None, **settings: Any) -> "Estimate":
    """Check all that `run` would with the same arguments, and estimate its spend. No model is asked."""
    loaded = load_experiment(Path(experiment) if experiment else None, settings)
    from refine.api.estimate import estimate_experiment

    return estimate_experiment(loaded, Path(out) if out else None)


@checking_keywords
def score(
    suite: str | Path,
    outputs: str | Path,
    *,
    out: str | Path | None = None,
    tasks: Sequence[str] = (),
    limit: int | None = None,
    audit: str | Path | None = None,
    metrics: Sequence[str] = (),
    level: int | None = None,
    max_cost: float | None = None,
    token_budget: int | None = None,
    verifier: VerifierSettings | None = None,
) -> Summary:
    """Judge replies made elsewhere, to the prompts at `level`. The limits are for a metric that calls a model."""
    from refine.api.score import score_outputs
    from refine.core.outputs import read_outputs
    from refine.core.suites import load_suite, select
    from refine.runner.arms import levels_for

    scoring = checked(Scoring, {"metrics": metrics, "level": level, "max_cost": max_cost, "token_budget": token_budget})
    whole, file = load_suite(str(suite)), Path(outputs)
    chosen, replies = select(whole, tasks, limit), read_outputs(file, whole)
    if scoring.level:
        levels_for([scoring.level], whole, chosen)
    settings = verifier or VerifierSettings()
    folder, audited = Path(out) if out else None, Path(audit) if audit else None
    in_suite = frozenset(task.id for task in whole.tasks)
    return score_outputs(file.stem, chosen, replies, settings, folder, audited, scoring, in_suite)


def inject(run: str | Path, *, out: str | Path | None = None, **settings: Any) -> "Injection":
    """Retry what a `repair` arm left failing at the policy: once with the policy shown, and once without.

    `settings` are the command's options. All else is read from the run.
    """
    from refine.api.inject import InjectionSettings, inject_policy

    return inject_policy(Path(run), checked(InjectionSettings, settings), Path(out) if out else None)
