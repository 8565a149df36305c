"""Traces for the attempts that have none, made from their records."""

import uuid
from collections.abc import Iterator
from typing import Any

from mlflow.entities import RunInfo, TraceInfo
from mlflow.tracing.constant import TraceMetadataKey, TraceTagKey

from refine.records.folder import RunFolder
from refine.records.manifest import Manifest
from refine.records.record import Record, read_records
from refine.records.spans import Kind, Span
from refine.tracking.clients import Clients
from refine.tracking.runs import Runs


def log_missing(clients: Clients, runs: Runs, folder: RunFolder, manifest: Manifest) -> Iterator[Record]:
    """Yields each record that it made a trace of."""
    traced: dict[str, set[tuple[str | None, ...]]] = {}
    arms, began = {arm.name for arm in manifest.arms}, int(manifest.created.timestamp() * 1e9)
    for record in read_records(folder.records):
        if record.arm in arms:
            if record.arm not in traced:
                traced[record.arm] = _traced(clients, runs.child(record.arm))
            # An error's trace does not stand for the attempt that was made again.
            if (record.task, str(record.sample), record.outcome) not in traced[record.arm]:
                runs.log_attempts([(record, spans_of(record, began))], rebuilt=True)
                yield record


def spans_of(record: Record, began_ns: int) -> list[Span]:
    """A record has no time for each step, nor the order of tool calls among rounds, so only the whole has a length."""
    steps: list[tuple[str, Kind, Any, Any, str | None]] = []
    for exchange in record.dialogue:
        asked = exchange.model_dump(include={"text", "entropy", "candidates"}, exclude_none=True)
        asked |= {"claim": exchange.claim._asdict()} if exchange.claim else {}
        answer = exchange.model_dump(include={"answer", "correction"}, exclude_none=True)
        steps.append(("ask", "TOOL", asked, answer, None))
    steps += [
        (call.tool or "unreadable call", "TOOL", call.arguments, call.result, call.result if call.failed else None)
        for call in record.tool_calls
    ]
    for judged in record.rounds:
        outputs = judged.verdict.model_dump(mode="json", exclude_defaults=True)
        outputs |= judged.model_dump(include={"feedback", "truncated"}, exclude_defaults=True)
        steps.append(("verify", "EVALUATOR", {"answer": judged.reply}, outputs, None))
    told = record.model_dump(mode="json", include={"usage", "scored_round", "notices", "metrics"})
    ended_ns = began_ns + max(int(record.seconds * 1e9), 1000 * len(steps))
    whole = Span(uuid.uuid4().hex, None, "rebuilt from the record", "CHAIN", began_ns, {}, ended_ns, told)
    starts = range(began_ns + 1000, ended_ns + 1, 1000)  # A microsecond apart, which keeps their order.
    return [
        whole,
        *(
            Span(uuid.uuid4().hex, whole.id, name, kind, start, inputs, start, outputs, error)
            for start, (name, kind, inputs, outputs, error) in zip(starts, steps, strict=False)
        ),
    ]


def _traced(clients: Clients, run: RunInfo) -> set[tuple[str | None, ...]]:
    traced = set()
    for trace in list(_traces(clients, run)):
        if TraceTagKey.SPANS_LOCATION in trace.tags:
            traced.add(tuple(map(trace.tags.get, ("task", "sample", "outcome"))))
        elif "sample" in trace.tags:  # The writer was stopped between a trace and its spans.
            clients.traces.delete_traces(clients.experiment, trace_ids=[trace.trace_id])
    return traced


def _traces(clients: Clients, run: RunInfo) -> Iterator[TraceInfo]:
    token = None
    while True:
        page = clients.traces.search_traces(
            locations=[clients.experiment],
            filter_string=f"metadata.`{TraceMetadataKey.SOURCE_RUN}` = '{run.run_id}'",
            max_results=500,
            page_token=token,
            include_spans=False,
        )
        yield from (trace.info for trace in page)
        if not (token := page.token):
            return
