"""An optimized program as an arm of a run."""

import hashlib

from refine.core.spec import Spec, parse_spec
from refine.optimizers.search import Search
from refine.records.differences import text
from refine.records.manifest import Arm

_NAMED = {"rollouts", "pass_fail", "learn_from", "show_references", "reflection_model"}


def optimized_arm(search: Search) -> Arm:
    """Such as `gepa(react, rollouts=160)`. Its programs are not yet found, so it pins what they are made from."""
    method, seed = search.method, search.arm
    given = method.model_dump(include=_NAMED, exclude_defaults=True)
    given |= {f"reflection_{name}": text(value) for name, value in method.reflection_sampling.items()}
    settings = tuple(sorted((key, str(value)) for key, value in given.items()))
    spec = Spec(method.optimizer, (parse_spec(seed.strategy),), settings)
    made_from = repr((seed.prompt_hash, method.max_rollouts, sorted(search.held_out.items())))
    return seed.model_copy(
        update={
            "strategy": str(spec),
            "prompt_hash": hashlib.sha256(made_from.encode()).hexdigest()[:16],
            "saw_answer_key": search.sees_answer_key,
        }
    )
