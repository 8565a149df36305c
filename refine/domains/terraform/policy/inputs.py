"""The input that a policy gets: the plan, at the top as conftest gives it, or where a platform would put it."""

import json
from collections.abc import Collection

from refine.domains.terraform.policy.rego import ANY, Reference, Rule

# The keys of `terraform show -json`. A plan leaves out those that would be empty.
_PLAN = {
    *("format_version", "terraform_version", "timestamp", "applyable", "complete", "errored", "variables", "checks"),
    *("planned_values", "resource_changes", "resource_drift", "output_changes", "prior_state", "configuration"),
    *("relevant_attributes", "deferred_changes", "action_invocations", "deferred_action_invocations"),
}
# Scalr, Spacelift and HCP Terraform, in that order.
_WRAPPERS = ("tfplan", "terraform", "plan")
# What is true of every plan here, in the run data of Scalr and HCP Terraform. Nothing else about a run is made up.
_RUNS = {"tfrun": {"is_destroy": False}, "run": {"is_destroy": False}}
# With `conftest --combine`, the input is a list of files, each with these keys.
_COMBINED = ("contents", "path")


def is_supplied(reference: Reference) -> bool:
    """Say whether a reference to `input` can find anything."""
    _, key, inner, *_ = (*reference, ANY, ANY)
    if key in _WRAPPERS or key in _RUNS:
        return inner == ANY or inner in _RUNS.get(key, _PLAN)
    return inner not in _COMBINED if key == ANY else key in _PLAN


def inputs_of(rules: Collection[Rule]) -> set[Reference]:
    return {reference for rule in rules for reference in rule.references if reference[0] == "input"}


def unsupplied(rules: Collection[Rule]) -> list[str]:
    """Return what these rules read and never find, each as far as the step that is lacking."""
    lacking = (reference for reference in inputs_of(rules) if not is_supplied(reference))
    return sorted({".".join(each[: 3 if is_supplied(each[:2]) else 2]) for each in lacking})


def added_keys(rules: Collection[Rule]) -> tuple[str, ...]:
    """Return the platforms' keys that these rules read. No other is added, since a policy may walk its whole input."""
    references = inputs_of(rules)
    read = {reference[1] for reference in references if reference[1:]}
    if ("input",) in references:
        # The whole input may be passed on, and read through a variable or through another rule.
        paths = {("data", *rule.path) for rule in rules}
        read |= {key for rule in rules for key in rule.keys}
        read |= {each[n] for rule in rules for each in rule.references for n in range(len(each)) if each[:n] in paths}
    return tuple(key for key in (*_WRAPPERS, *_RUNS) if key in read)


def input_for(plan: str, keys: Collection[str]) -> str:
    if not keys:
        return plan
    whole = json.loads(plan)
    return json.dumps(whole | {key: _RUNS.get(key, whole) for key in keys})
