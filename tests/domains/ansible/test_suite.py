"""The built-in suite. `refine audit ansible` runs all of it; this runs a task from each area."""

from collections import Counter

import refine


def test_there_are_eighteen_tasks_in_each_area_with_three_prompts_and_several_assertions():
    tasks = refine.load_suite("ansible").tasks
    assert sorted(Counter(task.tags[0] for task in tasks).values()) == [18] * 7
    for task in tasks:
        assert len(set(task.levels.values())) == 3 and len(task.details["assertions"]) >= 3, task.id
        assert task.reference and task.near_miss, task.id


def test_a_task_of_each_area_is_sound():
    chosen = {task.tags[0]: task.id for task in refine.load_suite("ansible").tasks if "-02-" in task.id}
    audit = refine.audit("ansible", tasks=list(chosen.values()), verifier=refine.VerifierSettings(jobs=1, cache=False))
    assert [(task.reference.outcome, task.findings, task.error) for task in audit.tasks] == [("pass", (), None)] * 7


def test_the_audit_finds_assertions_that_hold_from_the_start():
    details = {"assertions": [{"name": "always", "run": "true"}]}
    suite = refine.Suite(
        name="weak", domain="ansible", tasks=[refine.Task(id="weak", prompt="Do it.", details=details)]
    )
    (task,) = refine.audit(suite, verifier=refine.VerifierSettings(jobs=1)).tasks
    assert [(finding.kind, finding.unsound) for finding in task.findings] == [("empty_passes", True)]
