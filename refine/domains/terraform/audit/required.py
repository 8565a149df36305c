"""Does the policy notice when a resource that the task needs is taken away?"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator

from refine.core.findings import Finding
from refine.core.task import Task
from refine.domains.terraform.audit.edits import block_of, without
from refine.domains.terraform.audit.requests import Wording, stems
from refine.domains.terraform.plan import Plan

_NAMING = ("name", "bucket", "identifier", "function_name", "alarm_name")


def unchecked_resources(task: Task, plan: Plan, passes: Callable[[Plan], bool]) -> Iterator[Finding]:
    """Removes each required type, and then each of its blocks that the prompt calls by name.

    Data sources are never required: their result can be written out by hand."""
    wording = Wording(task.prompt)
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for change in plan.get("resource_changes", []):
        if change["mode"] == "managed":
            values = change["change"].get("after") or {}
            name = next((values[key] for key in _NAMING if isinstance(values.get(key), str)), "")
            names[change["type"]][block_of(change["address"])] = name
    for type, blocks in names.items():
        is_asked = _is_asked(type, names, task.prompt)
        if not (type in task.resources if task.resources else is_asked):
            continue
        if passes(without(plan, set(blocks))):
            yield _finding(f"any {type}", is_asked=is_asked)
        elif len(blocks) > 1:
            uses = Counter(blocks.values())
            for block, name in blocks.items():
                if uses[name] == 1 and wording.quotes(name) and passes(without(plan, {block})):
                    yield _finding(f'the {type} "{name}"', is_asked=True)


def _is_asked(type: str, present: Collection[str], prompt: str) -> bool:
    """The prompt has each word of the type. "Queue" is enough for `aws_sqs_queue`, if the plan has no other queue."""
    parts = stems(type)[1:]
    is_only = sum(stems(other)[-1:] == parts[-1:] for other in present) == 1
    # A word inside the name of something else asks for nothing: `vpc-cni`, or the subnet of a "subnet group".
    said = stems(re.sub(r"\w+(?:-\w+)*", lambda word: word[0] if _may_name(word[0], type) else ".", prompt))
    longer = {pair for other in present for pair in itertools.pairwise(stems(other)[1:]) if pair[1] not in parts}
    alone = {word for word, following in itertools.pairwise([*said, ""]) if (word, following) not in longer}
    return alone.issuperset(parts[1:] if len(parts) == 2 and is_only else parts)


def _may_name(word: str, type: str) -> bool:
    return not re.search(r"[-_]", word) or set(stems(word)) <= set(stems(type))


def _finding(what: str, *, is_asked: bool) -> Finding:
    """A suite's list often has all that the reference happens to use, so only the prompt's word condemns a task."""
    source = "the prompt asks for" if is_asked else "the suite lists"
    detail = f"The policy passes the reference without {what}, which {source}"
    return Finding(kind="unchecked_resource", detail=detail, unsound=is_asked)
