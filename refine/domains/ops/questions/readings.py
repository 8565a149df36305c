"""Facts as a careful agent reads them from the tools' text. Nothing here knows the seed."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime

from refine.core.tools import BadCall
from refine.domains.ops.files import NAME
from refine.domains.ops.questions.question import Span, Summary, Topic, only
from refine.domains.ops.world import Operator, Pod, Service

_SUMMARY = re.compile(
    r"^\{.*?\b(?:app|node)=([\w-]+).*\} samples \d+, "
    r"mean (\S+), minimum (\S+) at \S+, maximum (\S+) at (\S+), last (\S+)",
    re.MULTILINE,
)
_TOPICS: dict[Topic, tuple[str, str]] = {
    "team": ("who owns {app}", r"Team (\w+) owns {app}\."),
    "extension": ("on-call extension of {app}", r"owns {app}\. Its on-call extension is (\d+)"),
    "restart_minutes": ("how to restart {app}", r"Drain {app} for (\d+) minutes"),
    "latency_objective_ms": ("latency objective of {app}", r"latency of {app} should stay under (\d+) ms"),
    "peak_requests_per_second": ("peak to plan {app} for", r"latency of {app} .*? a peak of (\d+) requests"),
}


class Readings:
    def __init__(self, call: Callable[..., str]) -> None:
        self._call = call

    def operators(self, namespace: str = "") -> Sequence[Operator]:
        return [Operator(*row) for row in self._rows("list_operators", namespace)]

    def pods(self, namespace: str = "") -> Sequence[Pod]:
        return [
            Pod(name, space, app, state, int(restarts), None if node == "-" else node)
            for name, space, app, state, restarts, node in self._rows("summarize_pods", namespace)
        ]

    def services(self, namespace: str = "") -> Sequence[Service]:
        return [
            Service(name, space, kind, int(port), None if route == "-" else route)
            for name, space, kind, port, route in self._rows("summarize_services", namespace)
        ]

    def metrics(self, containing: str = "") -> Sequence[str]:
        found = self._unless("There is no metric", "list_metrics", containing=containing)
        return [line.partition(":")[0] for line in found.splitlines()[1:]]

    def time(self, hours_ago: int = 0) -> int:
        return int(re.findall(r"Unix (\d+)", self._call("timestamp", ago=f"{hours_ago} hours"))[0])

    def series(self, metric: str, span: Span, **labels: str) -> Sequence[Summary]:
        found = self._unless("There are no samples", "metric_range", **_range(metric, span, labels))
        return [
            Summary(name, float(mean), float(low), float(high), int(datetime.fromisoformat(at).timestamp()), float(end))
            for name, mean, low, high, at, end in _SUMMARY.findall(found)
        ]

    def probe(self, metric: str, span: Span, **labels: str) -> Summary:
        return only(self.series(metric, span, **labels))

    def csv(self, metric: str, span: Span, **labels: str) -> str:
        return only(NAME.findall(self._call("metric_range", as_file=True, **_range(metric, span, labels))))

    def plot(self, metric: str, span: Span, **labels: str) -> str:
        return only(NAME.findall(self._call("plot_metric", **_range(metric, span, labels))))

    def runbook(self, app: str, topic: Topic) -> str | None:
        query, pattern = (each.format(app=app) for each in _TOPICS[topic])
        return next(iter(re.findall(pattern, self._call("search_docs", query=query))), None)

    def replicas(self, target: float, cores: int) -> int:
        plan = self._call("plan_capacity", target=target, fixed=f"cpu_cores={cores}")
        return int(re.findall(r"The least configuration .*: replicas=(\d+)", plan)[0])

    def _rows(self, tool: str, namespace: str) -> list[list[str]]:
        return [line.split() for line in self._call(tool, namespace=namespace).splitlines()[2:]]

    def _unless(self, absence: str, tool: str, **arguments: object) -> str:
        """Calls a tool, and returns empty text if it refuses with a message that starts with `absence`."""
        try:
            return self._call(tool, **arguments)
        except BadCall as refusal:
            if str(refusal).startswith(absence):
                return ""
            raise


def _range(metric: str, span: Span, labels: dict[str, str]) -> dict[str, str]:
    chosen = ", ".join(f"{name}={value}" for name, value in labels.items())
    return {"metric": metric, "start": str(span[0]), "end": str(span[1]), "labels": chosen}
