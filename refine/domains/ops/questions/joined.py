"""Chains that join two sources or more: the cluster, its metrics, its runbooks and its load tests."""

from refine.domains.ops.questions.over_time import highest
from refine.domains.ops.questions.question import (
    CPU,
    CSV,
    ERRORS,
    LATENCY,
    MEMORY,
    REQUESTS,
    Facts,
    Question,
    count,
    figure,
    last,
    one_of,
    only,
    some_of,
    top,
)
from refine.domains.ops.questions.simple import most_restarted, operator_in


def busiest(facts: Facts) -> str:
    return top(facts.series(REQUESTS, last(facts, 24)), lambda each: each.mean).subject


def replicas_for(facts: Facts, app: str, cores: int, times: float = 1) -> int:
    """A runbook's peak is far from any threshold for two cores and for four, so the fit's noise cannot decide."""
    return facts.replicas(times * float(str(facts.runbook(app, "peak_requests_per_second"))), cores)


def running(facts: Facts, app: str, namespace: str = "") -> int:
    return sum(pod.app == app and pod.state == "Running" for pod in facts.pods(namespace))


def _headroom(facts: Facts) -> float:
    latest = only(facts.series(LATENCY, last(facts, 6), app="catalog"))
    return float(str(facts.runbook("catalog", "latency_objective_ms"))) - latest.maximum


def _routed_pods(facts: Facts) -> int:
    routed = {each.name for each in facts.services() if each.route}
    return sum(pod.state == "Running" and pod.app in routed for pod in facts.pods())


def _pods_on_hottest(facts: Facts) -> int:
    node = highest(facts, CPU).subject
    return sum(pod.node == node for pod in facts.pods())


def _port_of_slowest(facts: Facts) -> int:
    app = top(facts.series(LATENCY, last(facts, 12)), lambda each: each.mean).subject
    return only(each.port for each in facts.services() if each.name == app)


def _cpu_under_restarts(facts: Facts) -> float:
    node = str(most_restarted(facts).node)
    return only(facts.series(CPU, last(facts, 24), node=node)).mean


def _export_memory(facts: Facts) -> str:
    node = str(most_restarted(facts).node)
    return facts.csv(MEMORY, last(facts, 48), node=node)


CART_CAPACITY = Question(
    "cart-capacity",
    "Going by the load tests, what is the least number of replicas, at 2 CPU cores each, that serves the peak "
    "in cart's runbook?",
    figure("replicas"),
    lambda f: replicas_for(f, "cart", 2),
)

QUESTIONS = (
    CART_CAPACITY,
    Question(
        "spike-owner",
        "Find the app with the highest peak of http_error_percent in the past 7 days. Which team owns it?",
        one_of("teams"),
        lambda f: f.runbook(highest(f, ERRORS).subject, "team"),
    ),
    Question(
        "latency-headroom",
        "How much headroom does catalog have? Give the latency objective in its runbook minus its highest "
        "request_latency_p95_ms of the last 6 hours, to the nearest millisecond.",
        figure("ms", 0, is_computed=True),
        _headroom,
    ),
    Question(
        "who-to-call",
        "I need to call whoever is on call for the app of the pod with the most restarts in the cluster. "
        "What is the extension?",
        figure("extension"),
        lambda f: f.runbook(most_restarted(f).app, "extension"),
    ),
    Question(
        "cpu-under-restarts",
        "Is the node to blame for our most restarted pod? Give the mean node_cpu_percent, over the last 24 hours, of "
        "the node that it is on, to one decimal place.",
        figure("percent", 1),
        _cpu_under_restarts,
    ),
    Question(
        "pods-on-hottest-node",
        "One node reached a higher node_cpu_percent than any other in the last 7 days. How many pods are assigned "
        "to it now, in any state?",
        count("pods"),
        _pods_on_hottest,
    ),
    Question(
        "beside-failed-operator",
        "List the names of all the pods, in any state, in the namespace where an operator has Failed.",
        some_of("pods"),
        lambda f: [pod.name for pod in f.pods(operator_in(f, "Failed").namespace)],
    ),
    Question(
        "restarts-beside-installing",
        "An operator is still Installing. How many restarts do the pods of its namespace have between them?",
        count("restarts"),
        lambda f: sum(pod.restarts for pod in f.pods(operator_in(f, "Installing").namespace)),
    ),
    Question(
        "pods-behind-routes",
        "How many Running pods, in total, are behind the services that have a route? A service selects the pods of "
        "the app of the same name. Pods in CrashLoopBackOff don't count.",
        count("pods"),
        _routed_pods,
    ),
    Question(
        "port-of-slowest",
        "Take the app with the highest mean request_latency_p95_ms over the last 12 hours. What is the port of the "
        "service of the same name (not a node port)?",
        figure("port"),
        _port_of_slowest,
    ),
    Question(
        "pods-of-busiest",
        "Name every pod, whatever its state, of the app with the highest mean http_requests_per_second over the last "
        "24 hours.",
        some_of("pods"),
        lambda f: [pod.name for app in [busiest(f)] for pod in f.pods() if pod.app == app],
    ),
    Question(
        "campaign-peak",
        "Marketing expects 1.5 times the peak that storefront's runbook plans for. With 4 CPU cores a replica, how "
        "few replicas will serve that, according to the load tests?",
        figure("replicas"),
        lambda f: replicas_for(f, "storefront", 4, times=1.5),
    ),
    Question(
        "replica-shortfall",
        "Work out from the load tests the fewest 2-core replicas that serve the peak in fraud's runbook, and subtract "
        "the fraud pods that are Running now (not those in CrashLoopBackOff). What is left? It may be negative.",
        count("replicas"),
        lambda f: replicas_for(f, "fraud", 2) - running(f, "fraud", "payments"),
    ),
    Question(
        "capacity-of-busiest",
        "Which app was busiest in the last 24 hours, by mean http_requests_per_second? Size it for the peak in its "
        "runbook, with 2 CPU cores a replica. Give only the least number of replicas that the load tests allow.",
        figure("replicas"),
        lambda f: replicas_for(f, busiest(f), 2),
    ),
    Question(
        "export-memory",
        "I need a CSV file of the last 48 hours of node_memory_used_gib, for just the node that hosts the pod with the "
        "most restarts. What is the file called?",
        CSV,
        _export_memory,
    ),
)
