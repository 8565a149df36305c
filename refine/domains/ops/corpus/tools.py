"""The nine tools. Their names and docstrings are what the model reads. A call that cannot work raises BadCall."""

from collections.abc import Callable
from datetime import UTC
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from refine.core.tools import BadCall
from refine.domains.ops import files
from refine.domains.ops.corpus import metrics
from refine.domains.ops.corpus.arguments import before, iso
from refine.domains.ops.corpus.results import TOKENS

if TYPE_CHECKING:
    from refine.domains.ops.corpus.toolkit import OpsCorpus

Time = Annotated[str, Field(coerce_numbers_to_str=True)]
"""Models write Unix seconds with no quotes."""


def tools_of(corpus: "OpsCorpus") -> tuple[Callable[..., str], ...]:
    from refine.domains.ops.corpus import inventory

    def list_operators(namespace: str = "") -> str:
        """List the installed operators: name, namespace, version and phase. With no namespace, those of all."""
        return inventory.operators(corpus.cluster, namespace.strip())

    def summarize_pods(namespace: str = "") -> str:
        """Count pods by state, and list each one's name, namespace, app, state, restarts and node. With no namespace,
        those of all."""
        return inventory.pods(corpus.cluster, namespace.strip())

    def summarize_services(namespace: str = "") -> str:
        """List services: name, namespace, type, port and the host of its route. With no namespace, those of all."""
        return inventory.services(corpus.cluster, namespace.strip())

    def list_metrics(containing: str = "") -> str:
        """List the names of Prometheus's metrics, with their labels: all, or those whose name contains a text."""
        return metrics.names(corpus.prometheus, containing)

    def metric_range(metric: str, start: Time, end: Time, labels: str = "", as_file: bool = False) -> str:
        """Get a metric from start to end, both included: each series' mean, minimum, maximum and last value, and then
        its points. Take the name from list_metrics. Times are ISO (UTC) or Unix seconds: get them from timestamp.
        labels picks series, as in "app=web, namespace=prod". as_file=true saves a CSV file and gives its name."""
        title, data = metrics.fetch(corpus.prometheus, corpus.now(), metric, start, end, labels)
        return _saved(files.save_csv(data), title, data) if as_file else metrics.in_words(title, data)

    def plot_metric(metric: str, start: Time, end: Time, labels: str = "") -> str:
        """Save a plot of a metric from start to end, and give the file's name. Arguments are as for metric_range."""
        title, data = metrics.fetch(corpus.prometheus, corpus.now(), metric, start, end, labels)
        return _saved(files.save_plot(data, title.replace(" from ", "\nfrom ")), title, data)

    def timestamp(ago: str = "") -> str:
        """Get the time now, or a while ago ("3 days", "90m", "1 week"), as ISO and Unix seconds. Never guess a date."""
        now = corpus.now().astimezone(UTC)
        then = before(now, ago)
        told = f"{iso(then.timestamp())} (Unix {int(then.timestamp())}), a {then:%A}."
        return told if then == now else f"{told} It is now {iso(now.timestamp())}."

    def search_docs(query: str) -> str:
        """Search the runbooks and documentation, as for owners, procedures and objectives. Name the app."""
        if not query.strip() or not corpus.has_documentation:
            raise BadCall(corpus.search(query))
        return corpus.search(query, TOKENS)

    def plan_capacity(target: float, fixed: str = "") -> str:
        """Predict from load tests the least configuration that meets a target, such as a number of requests a second.
        fixed holds some settings, as in "cpu_cores=2"."""
        return corpus.planner.plan(target, fixed)

    return (
        list_operators,
        summarize_pods,
        summarize_services,
        list_metrics,
        metric_range,
        plot_metric,
        timestamp,
        search_docs,
        plan_capacity,
    )


def _saved(name: str, title: str, data: files.Data) -> str:
    return f"Saved {name}: {title}, {len(data)} series, {sum(len(samples) for _, _, samples in data)} samples."
