"""Planning a program for its specification."""

import json

from refine.core.errors import SystemFault
from refine.core.specification import Specification
from refine.core.task import Task
from refine.domains.terraform import given, program
from refine.domains.terraform.extract import extract
from refine.domains.terraform.specification.from_plan import planned
from refine.domains.terraform.verifier import LimitReached, TerraformVerifier


def specify(verifier: TerraformVerifier, task: Task, code: str) -> Specification | None:
    """Plans a program and returns its specification, or None if it does not plan.

    A limit is a fault: whether it is met depends on load, and does not show that the program cannot plan.
    """
    files = extract(code)
    try:
        built = verifier.build(task, files) if files else None
    except LimitReached as reached:
        raise SystemFault(f"planning stopped at the verifier's {reached.limit} limit") from reached
    except OSError as error:
        raise SystemFault(f"cannot plan: {error}") from error
    if not built or built.stage:
        return None
    beside = program.beside(given.placed(files, task.files), task.files).items()
    text = {name: content.decode(errors="replace") for name, content in beside if program.is_configuration(name)}
    return planned(json.loads(built.plan), program.marked(text))
