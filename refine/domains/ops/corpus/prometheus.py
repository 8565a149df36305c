"""Names and raw samples from Prometheus's HTTP API."""

import json
import re
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import httpx

from refine.core.redaction import redacted
from refine.core.tools import BadCall
from refine.domains.ops.access import CALL_SECONDS, REQUEST_SECONDS, TOKEN_VARIABLE, Site, is_loopback
from refine.domains.ops.corpus.results import short, unknown
from refine.domains.ops.files import Data

POINTS = 11_000
"""Of one series in one reply. Prometheus enforces it on stepped queries, and chunks are sized to keep to it."""
SAMPLES = 1_000_000
"""Of one call of a tool."""

_LONGEST_CHUNK = 7 * 86_400_000
_LABEL = re.compile(r"(?!__)[a-zA-Z_][a-zA-Z0-9_]*")
_NARROW = "Ask for a shorter range, or fewer series with labels."


class _TooManySamples(BadCall):
    pass


def selector(metric: str, labels: dict[str, str]) -> str:
    """Returns a PromQL selector.

    The metric's name is a quoted value like the rest, so nothing a model writes is read as PromQL.
    """
    for name in labels:
        if not _LABEL.fullmatch(name):
            raise BadCall(f"{short(name)!r} cannot be the name of a label. list_metrics shows each metric's labels.")
    matchers = {"__name__": metric, **labels}.items()
    return "{" + ",".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in matchers) + "}"


class Prometheus:
    def __init__(self, site: Site) -> None:
        self._site = site

    def metrics(self) -> list[str]:
        return sorted(self._get("label/__name__/values") or ())

    def labels(self, metric: str) -> list[str]:
        return sorted(filter(_LABEL.fullmatch, self._get("labels", {"match[]": selector(metric, {})}) or ()))

    def values(self, metric: str, label: str) -> list[str]:
        return sorted(self._get(f"label/{label}/values", {"match[]": selector(metric, {})}) or ())

    def require(self, metric: str, labels: dict[str, str]) -> None:
        """Raises BadCall for the first name or value that does not exist."""
        if metric not in (metrics := self.metrics()):
            raise unknown("metric", metric, metrics, "Give a name alone, with no PromQL.")
        names = self.labels(metric) if labels else []
        for name, value in labels.items():
            if name not in names:
                raise unknown(f"label of {metric} named", name, names)
            if value not in (values := self.values(metric, name)):
                raise unknown(f"series of {metric} with {name}", value, values)

    def samples(self, metric: str, labels: dict[str, str], start: float, end: float) -> Data:
        """Returns every stored sample from `start` to `end`, both included.

        A stepped query would skip some and repeat some.
        """
        # Times are shown in whole seconds, and real scrapes fall between them, so the last second counts whole.
        first, last = int(start) * 1000, int(end) * 1000 + 999
        series: dict[tuple[tuple[str, str], ...], list[tuple[int, float]]] = {}
        for since, each in self._chunks(selector(metric, labels), first, last):
            if "histograms" in each:
                raise BadCall(f"{metric} is a native histogram, whose samples are not numbers. Choose another.")
            key = tuple(sorted(pair for pair in each["metric"].items() if pair[0] != "__name__"))
            if kept := [(int(at), float(value)) for at, value in each["values"] if round(at * 1000) >= since]:
                series.setdefault(key, []).extend(kept)
        return [(metric, dict(key), samples) for key, samples in sorted(series.items())]

    def _chunks(self, wanted: str, first: int, last: int) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yields each series of each chunk, oldest first, with the chunk's first millisecond."""
        pending = [(at, min(at + _LONGEST_CHUNK - 1, last)) for at in range(first, last + 1, _LONGEST_CHUNK)][::-1]
        left, deadline = SAMPLES, time.monotonic() + CALL_SECONDS
        while pending:
            if time.monotonic() > deadline:
                raise BadCall(f"Reading that range took over {CALL_SECONDS} s. {_NARROW}")
            since, until = pending.pop()
            # Prometheus 2 includes a range's left end and 3 does not, so ask for more and drop the excess.
            chunk, is_divisible = f"{wanted}[{until - since + 1}ms]", until - since >= 1000
            try:
                # Counted first, since one chunk says nothing of the next, and a reply could be gigabytes.
                if (count := self._count("sum", chunk, until)) > left:
                    raise BadCall(f"That is over {SAMPLES:,} samples. {_NARROW}")
                if is_divisible and count > POINTS and self._count("max", chunk, until) > POINTS:
                    raise _TooManySamples
                found = self._query(chunk, until) if count else []
            except _TooManySamples:
                if not is_divisible:
                    raise
                middle = (since + until) // 2
                pending += [(middle + 1, until), (since, middle)]
                continue
            left -= count
            yield from ((since, each) for each in found)

    def _count(self, aggregate: str, chunk: str, until: int) -> int:
        counts = self._query(f"{aggregate}(count_over_time({chunk}))", until)
        return sum(round(float(each["value"][1])) for each in counts)

    def _query(self, query: str, until: int) -> list[dict[str, Any]]:
        return list(self._get("query", {"query": query, "time": f"{until / 1000:.3f}"})["result"])

    @cached_property
    def _client(self) -> httpx.Client:
        access = self._site.access()
        if not (url := access.prometheus):
            raise BadCall("No Prometheus was given (--prometheus), so metrics cannot be read.")
        headers = {"Authorization": f"Bearer {access.token}"} if access.token else {}
        trusted = httpx.create_ssl_context()  # By SSL_CERT_FILE, which `trust_env` would switch off with the proxy.
        return httpx.Client(
            base_url=url, headers=headers, verify=trusted, timeout=REQUEST_SECONDS, trust_env=not is_loopback(url)
        )

    def _get(self, path: str, parameters: dict[str, str] | None = None) -> Any:
        try:
            reply = self._client.get(f"api/v1/{path}", params=parameters)
        except (httpx.HTTPError, httpx.InvalidURL) as error:  # Its text is left out: the address may hold a password.
            self._site.check()
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise BadCall("Prometheus's certificate is not trusted. Say so, and name SSL_CERT_FILE.") from None
            raise BadCall(
                f"Prometheus is down, too slow or unreachable ({type(error).__name__}). "
                "Try once more, and then say that it cannot be reached."
            ) from None
        if reply.status_code in (401, 403):
            raise BadCall(f"Prometheus refuses access (HTTP {reply.status_code}). Say so, and name {TOKEN_VARIABLE}.")
        try:
            body = dict(reply.json())
        except (ValueError, TypeError):
            body = {}
        if body.get("status") == "success":
            if warnings := body.get("warnings"):
                raise BadCall(f"Prometheus warns that its answer may be incomplete: {_quoted(warnings[0])}")
            return body.get("data")
        if (
            reply.status_code < 500 and reply.status_code != 429 and "error" not in body
        ):  # A login page, or a wrong path.
            raise BadCall(f"The address given is not that of Prometheus's API (HTTP {reply.status_code}). Say so.")
        if "too many samples" in (problem := str(body.get("error", "not a reply of its API"))):
            raise _TooManySamples(f"Prometheus will not load so many samples. {_NARROW}")
        self._site.check()
        raise BadCall(f"Prometheus failed (HTTP {reply.status_code}: {_quoted(problem)}). Try once more, or say so.")


def _quoted(said: object) -> str:
    """Shortens and redacts a complaint, in which a proxy may repeat the request's headers."""
    return short(redacted(str(said)), 200)
