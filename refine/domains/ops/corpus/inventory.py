"""Shows operators, pods and services as short tables. A field that is not named here never reaches a model."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from refine.domains.ops.corpus.cluster import Cluster, NoSuchType, Object, Refused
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


def state(pod: Object) -> str:
    status = pod.get("status") or {}
    phase = status.get("phase") or "Unknown"
    if pod["metadata"].get("deletionTimestamp") and phase not in ("Succeeded", "Failed"):
        return "Unknown" if status.get("reason") == "NodeLost" else "Terminating"
    waiting = _initializing(pod)
    if waiting and not _is_initialized(pod):
        return waiting
    reasons = [_reason(each) for each in status.get("containerStatuses") or ()]
    # Unlike kubectl, where a first container that completed hides another's failure.
    if trouble := next((each for each in reasons if each not in ("", "Completed")), ""):
        return trouble
    if phase == "Running" and "Completed" in reasons:
        if all(reasons):
            return "Completed"
        return "Running" if _condition(pod, "Ready").get("status") == "True" else "NotReady"
    if phase == "Succeeded":
        return "Completed"
    if _condition(pod, "PodScheduled").get("reason") == "SchedulingGated":
        return "SchedulingGated"
    return str(waiting or status.get("reason") or phase)


def restarts(pod: Object) -> int:
    """Counts a pod's restarts.

    Those of an init container count only until the pod has started, unless it is a sidecar.
    """
    status = pod.get("status") or {}
    counted = _init_containers(pod)[: _done(pod) + 1]
    if _is_initialized(pod) or not _initializing(pod):
        counted = [*(each for each in counted if _is_sidecar(pod, each)), *(status.get("containerStatuses") or ())]
    return sum(each.get("restartCount", 0) for each in counted)


def _initializing(pod: Object) -> str:
    """Returns the state of the first init container that has not done its part, or nothing."""
    done = _done(pod)
    if not (left := _init_containers(pod)[done:]):
        return ""
    reason, progress = _reason(left[0]), f"{done}/{len(pod['spec'].get('initContainers') or ())}"
    return f"Init:{progress if reason in ('', 'PodInitializing') else reason}"


def _done(pod: Object) -> int:
    """Returns how many init containers have done their part, which they do in order."""
    for count, each in enumerate(containers := _init_containers(pod)):
        if _reason(each) != "Completed" and not (_is_sidecar(pod, each) and each.get("started")):
            return count
    return len(containers)


def _init_containers(pod: Object) -> list[Object]:
    return (pod.get("status") or {}).get("initContainerStatuses") or []


def _is_initialized(pod: Object) -> bool:
    return _condition(pod, "Initialized").get("status") == "True"


def _condition(pod: Object, kind: str) -> Object:
    return next((each for each in (pod.get("status") or {}).get("conditions") or () if each["type"] == kind), {})


def _is_sidecar(pod: Object, container: Object) -> bool:
    declared = pod["spec"].get("initContainers") or ()
    return any(each["name"] == container["name"] and each.get("restartPolicy") == "Always" for each in declared)


def _reason(container: Object) -> str:
    now = container.get("state") or {}
    if ended := now.get("terminated"):
        return ended.get("reason") or ("Error" if ended.get("exitCode") else "Completed")
    return (now.get("waiting") or {}).get("reason") or ""
