"""Questions that one call of one tool answers."""

from datetime import datetime

from refine.domains.ops.questions.question import (
    CPU,
    CSV,
    ERRORS,
    LATENCY,
    MEMORY,
    PLOT,
    REQUESTS,
    TIME,
    Facts,
    Question,
    Span,
    count,
    figure,
    one_of,
    only,
    some_of,
    top,
)
from refine.domains.ops.world import Operator, Pod


def span(start: str, end: str) -> Span:
    first, second = (int(datetime.fromisoformat(f"{each}Z").timestamp()) for each in (start, end))
    return first, second


def operator_in(facts: Facts, phase: str) -> Operator:
    return only(each for each in facts.operators() if each.phase == phase)


def most_restarted(facts: Facts) -> Pod:
    return top(facts.pods(), lambda pod: pod.restarts)


FAILED_OPERATOR = Question(
    "failed-operator",
    "One of our operators is in the Failed phase. Which one? Give its name, without the version.",
    one_of("operators"),
    lambda f: operator_in(f, "Failed").name,
)
MOST_RESTARTS = Question(
    "most-restarts",
    "Which pod has restarted the most, across all namespaces? Give the pod's name.",
    one_of("pods"),
    lambda f: most_restarted(f).name,
)
LEDGER_OWNER = Question(
    "ledger-owner",
    "According to the runbooks, which team owns ledger?",
    one_of("teams"),
    lambda f: f.runbook("ledger", "team"),
)

QUESTIONS = (
    FAILED_OPERATOR,
    Question(
        "installed-operators",
        "List the names of all the operators in the cluster, whatever their phase, without versions.",
        some_of("operators"),
        lambda f: [each.name for each in f.operators()],
    ),
    Question(
        "installing-version",
        "An operator is stuck in the Installing phase. What version is it?",
        one_of("versions"),
        lambda f: operator_in(f, "Installing").version,
    ),
    Question(
        "healthy-operators",
        "How many operators have reached the Succeeded phase, cluster-wide?",
        count("operators"),
        lambda f: sum(each.phase == "Succeeded" for each in f.operators()),
    ),
    MOST_RESTARTS,
    Question(
        "running-in-shop",
        "How many pods in the shop namespace are in the Running state? Don't count any in CrashLoopBackOff.",
        count("pods"),
        lambda f: sum(pod.state == "Running" for pod in f.pods("shop")),
    ),
    Question(
        "crash-looping",
        "Give me the names of all the pods that are in CrashLoopBackOff, in any namespace.",
        some_of("pods"),
        lambda f: [pod.name for pod in f.pods() if pod.state == "CrashLoopBackOff"],
    ),
    Question(
        "image-pull-namespaces",
        "The registry had trouble. Which namespaces have a pod in ImagePullBackOff? List them.",
        some_of("namespaces"),
        lambda f: [pod.namespace for pod in f.pods() if pod.state == "ImagePullBackOff"],
    ),
    Question(
        "pods-on-node",
        "I want to drain node-b. How many pods are assigned to it, counting every state and every namespace?",
        count("pods"),
        lambda f: sum(pod.node == "node-b" for pod in f.pods()),
    ),
    Question(
        "payments-restarts",
        "Add up the restarts of all the pods in the payments namespace. What is the total?",
        count("restarts"),
        lambda f: sum(pod.restarts for pod in f.pods("payments")),
    ),
    Question(
        "checkout-port",
        "Which port does the checkout service in payments listen on? I mean the service's own port, not a node port.",
        figure("port"),
        lambda f: only(each.port for each in f.services("payments") if each.name == "checkout"),
    ),
    Question(
        "routed-services",
        "Which services are exposed through a route? List the services' names, from all namespaces.",
        some_of("apps"),
        lambda f: [each.name for each in f.services() if each.route],
    ),
    Question(
        "catalog-type",
        "What type of Kubernetes service is catalog, in the shop namespace?",
        one_of("types"),
        lambda f: only(each.type for each in f.services("shop") if each.name == "catalog"),
    ),
    Question(
        "node-metrics",
        "List the Prometheus metrics whose names start with node_.",
        some_of("metrics"),
        lambda f: [name for name in f.metrics("node_") if name.startswith("node_")],
    ),
    Question(
        "ninety-hours-ago",
        "By the cluster's clock, what was the time 90 hours ago? Give an ISO time in UTC.",
        TIME,
        lambda f: f.time(90),
    ),
    Question(
        "cart-traffic-on-a-day",
        "What was the mean of http_requests_per_second for the app cart from 2026-03-10T00:00Z to 2026-03-11T00:00Z? "
        "Round to one decimal place.",
        figure("requests per second", 1),
        lambda f: only(f.series(REQUESTS, span("2026-03-10T00:00", "2026-03-11T00:00"), app="cart")).mean,
    ),
    Question(
        "february-memory",
        "How high did node_memory_used_gib get on node-c between 2026-02-01T00:00Z and 2026-03-01T00:00Z? "
        "Give GiB, to one decimal place.",
        figure("GiB", 1),
        lambda f: only(f.series(MEMORY, span("2026-02-01T00:00", "2026-03-01T00:00"), node="node-c")).maximum,
    ),
    Question(
        "morning-in-paris",
        "A customer in Paris complained about 12 March 2026, 09:00 to 11:00 their time (UTC+1). What was the mean "
        "request_latency_p95_ms of the app storefront in that window, both ends included, to one decimal place?",
        figure("ms", 1),
        lambda f: only(f.series(LATENCY, span("2026-03-12T08:00", "2026-03-12T10:00"), app="storefront")).mean,
    ),
    Question(
        "export-errors",
        "Export http_error_percent of the app fraud, from 2026-03-01T00:00Z to 2026-03-03T00:00Z, as a CSV file. "
        "Give the file's name.",
        CSV,
        lambda f: f.csv(ERRORS, span("2026-03-01T00:00", "2026-03-03T00:00"), app="fraud"),
    ),
    Question(
        "plot-all-nodes",
        "Draw one plot of node_cpu_percent for all the nodes, 2026-03-14T00:00Z to 2026-03-15T00:00Z, "
        "and tell me the name of the image.",
        PLOT,
        lambda f: f.plot(CPU, span("2026-03-14T00:00", "2026-03-15T00:00")),
    ),
    LEDGER_OWNER,
    Question(
        "indexer-drain",
        "I have to restart indexer. For how many minutes does its runbook say to drain it first?",
        figure("minutes"),
        lambda f: f.runbook("indexer", "restart_minutes"),
    ),
)
