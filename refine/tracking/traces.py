"""Writes an attempt's spans as an MLflow trace, through a client of our own and no global setting."""

import json
import uuid
from collections.abc import Sequence
from typing import Any

from mlflow import entities
from mlflow.tracing.client import TracingClient
from mlflow.tracing.constant import SpanAttributeKey, TraceMetadataKey, TraceTagKey
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.trace import SpanContext, Status, StatusCode

from refine.records.record import Record
from refine.records.spans import Span

_PREVIEW = 500


Trace = tuple[entities.TraceInfo, list[entities.Span]]


def log_traces(client: TracingClient, experiment: str, traces: Sequence[Trace]) -> None:
    """The spans of many cost MLflow less than half as much each as those of one."""
    for info, _ in traces:
        client.start_trace(info)
    client.log_spans(experiment, [span for _, spans in traces for span in spans])


def trace_of(run: entities.RunInfo, record: Record, prompt: str, spans: Sequence[Span], *, rebuilt: bool) -> Trace:
    trace = uuid.uuid4()
    trace_id = f"tr-{trace.hex}"
    result = record.model_dump(include={"outcome", "stage", "cause", "code", "error"}, exclude_none=True)
    root = Span(
        id=uuid.uuid4().hex,
        parent=None,
        name=record.task,
        kind="CHAIN",
        start_ns=min(span.start_ns for span in spans),
        end_ns=max(span.end_ns for span in spans),
        inputs={"request": prompt},
        outputs=result,
        error=record.error,
    )
    metadata = {TraceMetadataKey.SOURCE_RUN: run.run_id}
    tokens_in, tokens_out = record.usage.input_tokens, record.usage.output_tokens
    if tokens_in is not None and tokens_out is not None:
        metadata[TraceMetadataKey.TOKEN_USAGE] = json.dumps(
            {"input_tokens": tokens_in, "output_tokens": tokens_out, "total_tokens": tokens_in + tokens_out}
        )
    tags = record.model_dump(include={"arm", "task", "sample", "outcome", "stage", "cause"}, exclude_none=True)
    tags |= {"rebuilt": "true"} if rebuilt else {}
    info = entities.TraceInfo(
        trace_id=trace_id,
        trace_location=entities.TraceLocation.from_experiment_id(run.experiment_id),
        request_time=root.start_ns // 1_000_000,
        execution_duration=(root.end_ns - root.start_ns) // 1_000_000,
        state=entities.TraceState.ERROR if record.error else entities.TraceState.OK,
        request_preview=prompt[:_PREVIEW],
        response_preview=", ".join(filter(None, (record.outcome, record.stage, record.cause))),
        trace_metadata=metadata,
        tags={TraceTagKey.TRACE_NAME: record.task, **{name: str(value) for name, value in tags.items()}},
    )
    return info, [_converted(span, root, trace) for span in (root, *spans)]


def _converted(span: Span, root: Span, trace: uuid.UUID) -> entities.Span:
    def context(span_id: str) -> SpanContext:
        return SpanContext(trace.int, int(span_id[:16], 16), is_remote=False)

    attributes: dict[str, Any] = {
        SpanAttributeKey.REQUEST_ID: f"tr-{trace.hex}",
        SpanAttributeKey.SPAN_TYPE: span.kind,
        SpanAttributeKey.INPUTS: span.inputs,
        SpanAttributeKey.OUTPUTS: span.outputs,
    }
    if span.kind == "CHAT_MODEL":
        attributes[SpanAttributeKey.MESSAGE_FORMAT] = "openai"
    return entities.Span(
        ReadableSpan(
            name=span.name,
            context=context(span.id),
            parent=None if span is root else context(span.parent or root.id),
            attributes={name: json.dumps(value, default=str) for name, value in attributes.items()},
            status=Status(StatusCode.ERROR, span.error) if span.error else Status(StatusCode.OK),
            start_time=span.start_ns,
            end_time=span.end_ns,
        )
    )
