"""States that the fixture's pods never have. Each is what the API server prints for `kubectl get pods`."""

import pytest

from refine.domains.ops.corpus.inventory import restarts, state

RUNNING = {"running": {}}
DELETED = {"deletionTimestamp": "2026-03-16T11:00:00Z"}
INITIALIZED = [{"type": "Initialized", "status": "True"}]
GATED = [{"type": "PodScheduled", "status": "False", "reason": "SchedulingGated"}]


def waiting(reason):
    return {"waiting": {"reason": reason}}


def ended(reason):
    return {"terminated": {"reason": reason, "exitCode": int(reason != "Completed")}}


def pod(phase, containers=(), init=(), sidecar=False, metadata=None, **status):
    """Each container has restarted once, and each init container ten times."""

    def statuses(prefix, states, count):
        return [
            {"name": f"{prefix}{at}", "state": each, "restartCount": count}
            | dict.fromkeys(("started", "ready"), each == RUNNING)
            for at, each in enumerate(states)
        ]

    status |= {"containerStatuses": statuses("c", containers, 1), "initContainerStatuses": statuses("i", init, 10)}
    declared = [{"name": f"i{at}", "restartPolicy": "Always" if sidecar else None} for at in range(len(init))]
    return {"metadata": metadata or {}, "spec": {"initContainers": declared}, "status": {"phase": phase, **status}}


STARTING = [waiting("PodInitializing")]
CASES = [
    (pod("Pending"), "Pending", 0),
    (pod("Pending", conditions=GATED), "SchedulingGated", 0),
    (pod("Pending", [waiting("ContainerCreating")]), "ContainerCreating", 1),
    (pod("Pending", STARTING, [ended("Completed"), RUNNING]), "Init:1/2", 20),
    (pod("Pending", STARTING, [waiting("CrashLoopBackOff"), *STARTING]), "Init:CrashLoopBackOff", 10),
    (pod("Pending", STARTING, [ended("Error")]), "Init:Error", 10),
    (pod("Pending", STARTING, [ended("Completed")]), "PodInitializing", 1),
    (pod("Running", [RUNNING], [ended("Completed")]), "Running", 1),
    (pod("Running", [RUNNING], [RUNNING], sidecar=True), "Running", 11),
    (pod("Running", [RUNNING], [ended("Error")], True, conditions=INITIALIZED), "Init:Error", 11),
    (pod("Running", [RUNNING, waiting("CrashLoopBackOff")]), "CrashLoopBackOff", 2),
    (pod("Running", [ended("OOMKilled")]), "OOMKilled", 1),
    (pod("Running", [ended("Completed"), RUNNING], conditions=[{"type": "Ready", "status": "True"}]), "Running", 2),
    (pod("Running", [ended("Completed"), RUNNING], conditions=[{"type": "Ready", "status": "False"}]), "NotReady", 2),
    (pod("Running", [ended("Completed")]), "Completed", 1),
    (pod("Running", [RUNNING], metadata=DELETED), "Terminating", 1),
    (pod("Running", [RUNNING], metadata=DELETED, reason="NodeLost"), "Unknown", 1),
    (pod("Succeeded", [ended("Completed")], metadata=DELETED), "Completed", 1),
    (pod("Succeeded", [ended("Completed")], [ended("Error")], True, conditions=INITIALIZED), "Completed", 11),
    (pod("Failed", [ended("Error"), ended("Completed")]), "Error", 2),
    (pod("Failed", reason="Evicted"), "Evicted", 0),
]


@pytest.mark.parametrize(("given", "shown", "count"), CASES, ids=[shown for _, shown, _ in CASES])
def test_a_pods_state_and_restarts_are_those_of_kubectl(given, shown, count):
    assert (state(given), restarts(given)) == (shown, count)


def test_a_container_that_completed_does_not_hide_one_that_failed():
    assert state(pod("Failed", [ended("Completed"), ended("Error")])) == "Error"
