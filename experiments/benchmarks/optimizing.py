"""Time 80 rollouts of GEPA on the starter suite, with an instant model and a warm verifier.

    python -m experiments.benchmarks.optimizing

Every answer is its task's near miss, so each rollout goes through every stage. The verdict cache is off.
"""

import contextlib
import os
import tempfile
import time

import refine
from refine.core.errors import SystemFault
from tests.scripted import Fault, Request, ScriptedModel

ROLLOUTS = 80
REFLECTOR = "reflector"


def main() -> None:
    answers = {task.prompt.strip(): task.near_miss for task in refine.load_suite("starter").tasks}
    reflections: list[Request] = []
    starts: list[float] = []

    def script(request: Request) -> str | Fault:
        if request.body["model"] == REFLECTOR:
            reflections.append(request)
            return f"Instruction {len(reflections)}."
        if reflections:  # The rollouts before the first reflection warm the verifier.
            starts.append(time.monotonic())
        return f"```hcl\n{answers[request.question.strip()]}\n```" if len(starts) <= ROLLOUTS else Fault(503)

    # The model's outage ends the optimization, once one more rollout than those timed has begun.
    with ScriptedModel(script) as model, tempfile.TemporaryDirectory() as out:
        verifier = refine.VerifierSettings(cache=False)
        with contextlib.suppress(SystemFault):
            settings = {"reflection_model": f"openai/{REFLECTOR}", **model.settings}
            refine.optimize("gepa", rollouts=4 * ROLLOUTS, verifier=verifier, out=out, **settings)
    if len(starts) <= ROLLOUTS:
        raise SystemExit(f"the optimization ended after only {len(starts)} timed rollouts")
    seconds = starts[ROLLOUTS] - starts[0]
    print(f"{ROLLOUTS} rollouts in {seconds:.1f} s, on {os.cpu_count()} cores at load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
