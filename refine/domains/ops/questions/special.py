"""Follow-ups, whose words lean on an earlier question, and questions to which a cluster may hold no answer."""

from refine.domains.ops.questions.joined import CART_CAPACITY, replicas_for
from refine.domains.ops.questions.over_time import CHECKOUT_LATENCY, ERROR_SPIKE, WEEK, highest
from refine.domains.ops.questions.question import (
    ERRORS,
    LATENCY,
    PLOT,
    REQUESTS,
    Facts,
    Question,
    count,
    figure,
    last,
    one_of,
    only,
)
from refine.domains.ops.questions.simple import (
    FAILED_OPERATOR,
    LEDGER_OWNER,
    MOST_RESTARTS,
    most_restarted,
    operator_in,
    span,
)

_FOLLOW_UPS = (
    Question(
        "then-its-namespace",
        "And how many pods, in any state, are in that operator's namespace?",
        count("pods"),
        lambda f: len(f.pods(operator_in(f, "Failed").namespace)),
        FAILED_OPERATOR,
    ),
    Question(
        "then-drain",
        "For how many minutes should I drain that pod's app before I restart it?",
        figure("minutes"),
        lambda f: f.runbook(most_restarted(f).app, "restart_minutes"),
        MOST_RESTARTS,
    ),
    Question(
        "then-its-port",
        "Thanks. What port does that app's service use (not a node port)?",
        figure("port"),
        lambda f: only(each.port for each in f.services("payments") if each.name == "ledger"),
        LEDGER_OWNER,
    ),
    Question(
        "then-plot-it",
        "Plot that metric for just that app over the same period, and give me the file's name.",
        PLOT,
        lambda f: f.plot(ERRORS, last(f, WEEK), app=highest(f, ERRORS).subject),
        ERROR_SPIKE,
    ),
    Question(
        "then-for-fraud",
        "And the same figure for fraud?",
        figure("ms", 0),
        lambda f: only(f.series(LATENCY, last(f, 24), app="fraud")).mean,
        CHECKOUT_LATENCY,
    ),
    Question(
        "then-four-cores",
        "How many would it take with 4 cores each instead?",
        figure("replicas"),
        lambda f: replicas_for(f, "cart", 4),
        CART_CAPACITY,
    ),
)


def _version(operator: str, words: str) -> Question:
    def steps(facts: Facts) -> str | None:
        return next((each.version for each in facts.operators() if each.name == operator), None)

    return Question(f"{operator}-version", words, one_of("versions"), steps)


def _route(namespace: str, app: str, words: str) -> Question:
    def steps(facts: Facts) -> str | None:
        return only(each.route for each in facts.services(namespace) if each.name == app)

    return Question(f"{app}-route", words, one_of("hosts"), steps)


def _metric(word: str, words: str) -> Question:
    return Question(f"{word}-metric", words, one_of("metrics"), lambda f: next(iter(f.metrics(word)), None))


# The first six are pairs. A seed has just one of each pair, so that null cannot be learnt from the words.
_UNANSWERABLE = (
    _version("istio", "Which version of the istio operator is on the cluster, in any phase?"),
    _version("linkerd", "There is an advisory about the linkerd operator. What version do we have, in any phase?"),
    _route("shop", "cart", "What is the host name of the route to the service cart, in the shop namespace?"),
    _route("search", "indexer", "At which host name does a route expose the indexer service of the search namespace?"),
    _metric("gpu", "What is the name of the Prometheus metric for the temperature of our GPUs?"),
    _metric("disk", "I want an alert on how full the nodes' disks are. Which metric records that? Give its name."),
    Question(
        "black-friday",
        "What did storefront's http_requests_per_second peak at on Black Friday, 2025-11-28T00:00Z to "
        "2025-11-29T00:00Z? Round to a whole number.",
        figure("requests per second", 0),
        lambda f: next(
            (e.maximum for e in f.series(REQUESTS, span("2025-11-28T00:00", "2025-11-29T00:00"), app="storefront")),
            None,
        ),
    ),
    Question(
        "wishlist-extension",
        "The wishlist app is paging me. What on-call extension does its runbook give?",
        figure("extension"),
        lambda f: f.runbook("wishlist", "extension"),
    ),
)

QUESTIONS = (*_FOLLOW_UPS, *_UNANSWERABLE)
