"""The resource types that a failed policy wants and the plan lacks.

A policy may name a type to forbid it, or to say what must hold if there is one. So a name alone shows nothing.
"""

import difflib
import functools
import json
import re
from collections.abc import Callable, Iterable

from refine.core.task import Task
from refine.domains.terraform.plan import Plan, types_in
from refine.domains.terraform.policy.reading import Reading
from refine.domains.terraform.policy.rego import Rego, Rule
from refine.domains.terraform.policy.ruling import Ruling

_TYPE = re.compile(r"(aws|random|archive|tls|null|local|time)_[a-z0-9_]+")
_TRIED_ALONE = 8
"""Each trial costs a call of OPA."""


def missing_types(
    task: Task | None, reading: Reading, ruling: Ruling, plan: Plan, rule: Callable[[str], Ruling]
) -> set[str]:
    """`task` is None for an organisation's policy. `rule` judges another plan by the same policy."""
    rego, present = reading.rego, types_in(plan)

    def absent(strings: Iterable[str]) -> set[str]:
        return set(filter(_TYPE.fullmatch, strings)) - present

    unmet = {said.path for said in ruling.failures if said.message is None}
    conditions = rego.defining(unmet)
    denials = _fired(rego, ruling)
    # A rule that only sums up others would bring in the literals of those that hold, too.
    causes = [each for each in conditions if not rego.uses(each) & unmet]
    behind = {*conditions, *rego.behind([*causes, *denials])}
    named = absent(string for each in behind for string in each.strings)
    if task and task.resources:
        return named & set(task.resources)
    if task and task.reference and not denials:
        return named & set(re.findall(r'\b(?:resource|data)\s+"(\w+)"', task.reference))
    # A denial that has surely fired shows that each condition behind its `not` is untrue.
    messages = {said.message for said in ruling.failures}
    sure = [each for each in denials if each.strings & messages or len(rego.definitions[each.path]) == 1]
    lacked = [path for each in sure for path in rego.named_by(each.negated) if rego.kind(path) == "boolean"]
    needed = [*conditions, *rego.defining(lacked)]
    wanted = absent(string for each in needed for string in each.compared)
    if ruling.convention in ("all-true", "iac-eval"):
        return wanted
    # A denial that fires on a type can only fire more often once there is one.
    doubtful = absent(s for each in behind for s in each.strings - (each.compared if each in denials else set()))
    suspects = sorted(doubtful - wanted)

    def mending(types: list[str]) -> set[str]:
        if not types or not _mends(ruling, rule(json.dumps(functools.reduce(_with_stand_in, types, plan)))):
            return set()
        return mending(types[: len(types) // 2]) | mending(types[len(types) // 2 :]) if types[1:] else set(types)

    # Messages go one by one, so a long list of banned types is cleared by one trial. A single true or false is
    # spoilt by any banned type, so there each is tried alone.
    trials = [[type] for type in suspects[:_TRIED_ALONE]] if conditions else [suspects]
    return wanted.union(*map(mending, trials))


def _fired(rego: Rego, ruling: Ruling) -> list[Rule]:
    """The definitions that may have given the messages: for each, those that spell it out, or else all."""
    fired = dict[Rule, None]()
    for path, message in ruling.failures:
        if message is not None:
            definitions = rego.definitions[path]
            fired |= dict.fromkeys([each for each in definitions if message in each.strings] or definitions)
    return list(fired)


def _mends(before: Ruling, after: Ruling) -> bool:
    """Whether a failure has gone. A message that only changed, as one that counts resources does, has not."""
    new = [said.message for said in set(after.failures) - set(before.failures) if said.message]
    gone = set(before.failures) - set(after.failures)
    return not after.broken and any(not difflib.get_close_matches(said.message or "", new, 1, 0.7) for said in gone)


def _with_stand_in(plan: Plan, type: str) -> Plan:
    """The plan with one more resource, of this type and with no arguments, in every section that lists resources."""
    resource = {"address": f"{type}.stand_in", "mode": "managed", "type": type, "name": "stand_in"}

    def joined(section: str, entry: Plan) -> Plan:
        root = plan.get(section, {}).get("root_module", {})
        return {**plan.get(section, {}), "root_module": root | {"resources": [*root.get("resources", []), entry]}}

    change: Plan = {"actions": ["create"], "before": None, "after": {}, "after_unknown": {}}
    return plan | {
        "resource_changes": [*plan.get("resource_changes", []), resource | {"change": change}],
        "planned_values": joined("planned_values", resource | {"values": {}}),
        "configuration": joined("configuration", resource | {"expressions": {}}),
    }
