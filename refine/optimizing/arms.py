"""An optimized program as an arm of a run."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import dspy

from refine import strategies
from refine.optimizing.candidates import folder_of_arm
from refine.optimizing.journal import opened
from refine.optimizing.search import Search
from refine.optimizing.tracking import track
from refine.runner.bench import Bench
from refine.runner.differences import text
from refine.runner.manifest import Arm, Manifest

_NAMED = {"rollouts", "pass_fail", "learn_from", "show_references", "reflection_model"}


def optimized_arm(search: Search) -> Arm:
    """Such as `gepa(react, rollouts=160)`. Its programs are not yet found, so it pins what they are made from."""
    method, seed = search.method, search.arm
    given = method.model_dump(include=_NAMED, exclude_defaults=True)
    given |= {f"reflection_{name}": text(value) for name, value in method.reflection_sampling.items()}
    settings = tuple(sorted((key, str(value)) for key, value in given.items()))
    spec = strategies.Spec(method.optimizer, (strategies.parse(seed.strategy),), settings)
    made_from = repr((seed.prompt_hash, method.budget, sorted(search.held_out.items())))
    return seed.model_copy(
        update={
            "strategy": str(spec),
            "prompt_hash": hashlib.sha256(made_from.encode()).hexdigest()[:16],
            "saw_answer_key": search.sees_answer_key,
        }
    )


def fit_arms(
    searches: Mapping[str, Search], bench: Bench, manifest: Manifest, run: Path
) -> dict[tuple[str, str], dspy.Module]:
    """By arm and task, the program of the fold that held that task out. Finished folds cost nothing again."""
    programs: dict[tuple[str, str], dspy.Module] = {}
    for arm, search in searches.items():
        folder = folder_of_arm(run, arm)
        pins = search.pins(manifest)
        with opened(folder, pins) as journal:
            found = search.run(bench, journal, folder, out=run)
            track(
                f"{manifest.name} {arm}", folder, pins.settings, {fit: each.candidates for fit, each in found.items()}
            )
        programs |= {(arm, task): found[fit].program for task, fit in search.held_out.items()}
    return programs
