"""A pod's state and restarts, after `kubectl get pods`. The phase alone calls a crashing pod Running."""

from refine.domains.ops.corpus.cluster import Object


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
    """Those of an init container count only until the pod has started, unless it is a sidecar."""
    status = pod.get("status") or {}
    counted = _init_containers(pod)[: _done(pod) + 1]
    if _is_initialized(pod) or not _initializing(pod):
        counted = [*(each for each in counted if _is_sidecar(pod, each)), *(status.get("containerStatuses") or ())]
    return sum(each.get("restartCount", 0) for each in counted)


def _initializing(pod: Object) -> str:
    """The state of the first init container that has not done its part, or nothing."""
    done = _done(pod)
    if not (left := _init_containers(pod)[done:]):
        return ""
    reason, progress = _reason(left[0]), f"{done}/{len(pod['spec'].get('initContainers') or ())}"
    return f"Init:{progress if reason in ('', 'PodInitializing') else reason}"


def _done(pod: Object) -> int:
    """How many init containers have done their part, which they do in order."""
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
