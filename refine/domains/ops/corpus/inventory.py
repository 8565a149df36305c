"""Operators, pods and services, as short tables. A field that is not named here never reaches a model."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from refine.domains.ops.corpus.cluster import Cluster, NoSuchType, Refused
from refine.domains.ops.corpus.pods import restarts, state
from refine.domains.ops.corpus.results import fitted, short

_WELL = ("Running", "Completed", "Succeeded")


def operators(cluster: Cluster, namespace: str) -> str:
    rows = []
    for each in cluster.objects("clusterserviceversions", namespace):
        about, status = each["metadata"], each.get("status") or {}
        # OLM copies an operator into every namespace that it watches.
        if namespace or status.get("reason") != "Copied":
            name, version = re.sub(r"\.v?\d+\.\d.*", "", about["name"]), each.get("spec", {}).get("version")
            rows.append((name, about["namespace"], version, status.get("phase") or "Unknown"))
    rows.sort(key=lambda row: (row[3] in _WELL, row[:2]))
    if not rows:
        return _none(cluster, "operators", namespace)
    return _table("operators", namespace, _counts(row[3] for row in rows), "name namespace version phase", rows)


def pods(cluster: Cluster, namespace: str) -> str:
    rows = []
    for pod in cluster.objects("pods", namespace):
        about = pod["metadata"]
        labels = about.get("labels") or {}
        app = labels.get("app") or labels.get("app.kubernetes.io/name")
        rows.append((about["name"], about["namespace"], app, state(pod), restarts(pod), pod["spec"].get("nodeName")))
    if not rows:
        return _none(cluster, "pods", namespace)
    # What is cut from a long list should be what is well.
    rows.sort(key=lambda row: (row[3] in _WELL, row[1], row[0]))
    return _table("pods", namespace, _counts(row[3] for row in rows), "name namespace app state restarts node", rows)


def services(cluster: Cluster, namespace: str) -> str:
    found, hosts = cluster.objects("services", namespace), defaultdict[tuple[str, str], list[str]](list)
    if not found:
        return _none(cluster, "services", namespace)
    note, no_route = "", "-"
    try:
        for route in cluster.objects("routes", namespace):
            spec = route.get("spec") or {}
            for backend in (spec.get("to") or {}, *(spec.get("alternateBackends") or ())):
                hosts[route["metadata"]["namespace"], backend.get("name", "")].append(spec.get("host") or "?")
    except NoSuchType as absence:
        note = f" {absence}"
    except Refused:
        note, no_route = " Their routes are unknown: RBAC does not let these credentials list them.", "?"
    rows = []
    for each in found:
        name, space, spec = each["metadata"]["name"], each["metadata"]["namespace"], each["spec"]
        ports = ",".join(str(port["port"]) for port in spec.get("ports") or ())
        rows.append((name, space, spec.get("type"), ports, ",".join(hosts[space, name]) or no_route))
    rows.sort(key=lambda row: (row[1], row[0]))
    return _table("services", namespace, _counts(row[2] for row in rows) + note, "name namespace type port route", rows)


def _counts(values: Iterable[str]) -> str:
    return ", ".join(f"{count} {short(value)}" for value, count in Counter(values).most_common()) + "."


def _where(namespace: str) -> str:
    return f"in namespace {namespace}" if namespace else "in all namespaces"


def _none(cluster: Cluster, things: str, namespace: str) -> str:
    is_sure = not namespace or cluster.confirm(namespace)
    doubt = "" if is_sure else " It may not exist: RBAC does not let these credentials list namespaces."
    return f"There are no {things} {_where(namespace)}.{doubt}"


def _table(things: str, namespace: str, summary: str, header: str, rows: Sequence[Sequence[object]]) -> str:
    lines = [" ".join("-" if cell in (None, "") else short(str(cell), 300) for cell in row) for row in rows]
    head = [f"{len(rows)} {things if rows[1:] else things[:-1]} {_where(namespace)}: {summary}", header]
    return fitted(head, lines, things, "The counts include them." + " Ask for one namespace." * (not namespace))
