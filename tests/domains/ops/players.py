"""Scripted agents for the ops suite."""

import json
import re

import refine
from refine.domains.ops.audit import by_chain
from tests.agents import is_step, turn

TASKS = {task.id: task for task in refine.load_suite("ops").tasks}


class _Unknown(Exception):
    pass


def answer(value):
    return f"```json\n{json.dumps({'answer': value})}\n```"


def careful(request):
    """Follows the reference chain, on what its prompt shows and nothing else. A follow-up needs its question."""
    asked = request.question.rpartition("\nNow:\n")[2]
    task = next(task for task in TASKS.values() if task.prompt in asked)
    if task.earlier and task.earlier not in request.question:
        return turn("finish()") if is_step(request) else answer(None)
    step = r"^Action: ([^\n]*)\nResult: (.*?)(?=\n\nThought: |\n\n## Request|\Z)"
    results = dict(re.findall(step, request.question, re.MULTILINE | re.DOTALL))

    def call(tool, /, **arguments):
        action = f"{tool}({', '.join(f'{name}={value!r}' for name, value in arguments.items())})"
        if action not in results:
            raise _Unknown(action)
        return results[action]

    try:
        value = by_chain(task, call)
    except _Unknown as wanted:
        return turn(str(wanted)) if is_step(request) else "I do not know."
    return turn("finish()") if is_step(request) else answer(value)
