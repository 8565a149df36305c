"""Compiling a suite's policies before any is used, many to a call of OPA."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from refine.core.task import Policy
from refine.domains.terraform.policy.opa import BrokenPolicy, Opa
from refine.domains.terraform.policy.packages import moved, package_of
from refine.domains.terraform.policy.reading import Reading

Policies = list[tuple[str, Policy, Reading]]


def uncompilable(readings: Mapping[str, tuple[Policy, Reading]], opa: Opa) -> Iterator[tuple[str, BrokenPolicy]]:
    """The names of those policies that OPA can't load, with its reason."""
    groups = defaultdict[object, Policies](list)
    for name, (policy, reading) in readings.items():
        shared = frozenset(item for item in reading.rego.files.items() if item[0].startswith("libraries/"))
        groups[reading.rego.is_v0, shared].append((name, policy, reading))
    for group in groups.values():
        yield from _search(group, opa)


def _search(group: Policies, opa: Opa) -> Iterator[tuple[str, BrokenPolicy]]:
    """A group that fails is halved, so a policy is blamed only when it fails alone and as it was written."""
    name, _, first = group[0]
    files, query = (_together(group), "true") if group[1:] else (first.rego.files, first.query or "true")
    try:
        opa.evaluate(files, query, "{}", is_v0=first.rego.is_v0)
    except BrokenPolicy as error:
        if group[1:]:
            yield from _search(group[: len(group) // 2], opa)
            yield from _search(group[len(group) // 2 :], opa)
        else:
            yield name, error


def _together(group: Policies) -> dict[str, str]:
    """The files of policies that share their libraries. Each moves below a package of its own, so that none merge."""
    files, documents = {}, set()
    for number, (_, policy, reading) in enumerate(group):
        parent, packages = f"policy_{number}", set(map(package_of, policy.modules.values()))
        is_new_data = (data := frozenset(policy.data.items())) not in documents
        documents.add(data)
        for name, text in reading.rego.files.items():
            if name in policy.modules:
                files[f"{parent}/{name}"] = moved(text, parent, packages)
            elif name not in policy.data:
                files[name] = text
            elif is_new_data:
                files[f"{parent}/{name}"] = text
        if reading.query:
            module = f"package query\nholds {'' if reading.rego.is_v0 else 'if '}{{\n{reading.query}\n}}"
            files[f"{parent}.rego"] = moved(module, parent, packages)
    return files
