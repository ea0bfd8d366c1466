"""One span of a trace, from OpenTelemetry's, Phoenix's or Langfuse's record of it."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import jmespath

from ragsynth.sheets.cells import as_text, is_empty
from ragsynth.sheets.nesting import nested, opened
from ragsynth.sheets.rows import header_key
from ragsynth.sheets.times import moment

# For each field: OpenTelemetry's SDK and Phoenix, OTLP, and Langfuse; or, under `attributes`,
# OpenInference, the GenAI conventions, and Langfuse's own attributes. `a` stands for `attributes`.
_FIELDS = {
    "trace": "context.trace_id || traceId || trace_id",
    "id": "context.span_id || spanId || span_id || id",
    "parent": "parent_id || parentSpanId || parent_span_id || parentObservationId "
    "|| parent_observation_id",
    "kind": "a.openinference.span.kind || span_kind || a.gen_ai.operation.name "
    "|| a.langfuse.observation.type || type",
    "start": "start_time || startTimeUnixNano || startTime || timestamp",
    "end": "end_time || endTimeUnixNano || endTime",
    "input": "a.llm.input_messages || a.input.value || a.gen_ai.input.messages || a.gen_ai.prompt "
    "|| a.gen_ai.retrieval.query.text || a.langfuse.trace.input || a.langfuse.observation.input "
    "|| input",
    "whole_input": "a.input.value",
    "output": "a.llm.output_messages || a.output.value || a.gen_ai.output.messages "
    "|| a.gen_ai.completion || a.langfuse.trace.output || a.langfuse.observation.output || output",
    "documents": "a.reranker.output_documents || a.retrieval.documents "
    "|| a.gen_ai.retrieval.documents",
    "status": "status.status_code || status.code || status_code || level",
    "message": "status.description || status.message || status_message || statusMessage",
    "tokens": "a.llm.token_count.total || usageDetails.total || usage_details.total "
    "|| usage.total || totalTokens",
    "prompt_tokens": "a.llm.token_count.prompt || a.gen_ai.usage.input_tokens "
    "|| usageDetails.input || usage_details.input || usage.input",
    "completion_tokens": "a.llm.token_count.completion || a.gen_ai.usage.output_tokens "
    "|| usageDetails.output || usage_details.output || usage.output",
    "cost": "a.llm.cost.total || costDetails.total || cost_details.total || totalCost "
    "|| total_cost || calculatedTotalCost",
    "session": "a.session.id || a.gen_ai.conversation.id || sessionId || session_id",
}
_READ = jmespath.compile("{" + ", ".join(f"{name}: {path}" for name, path in _FIELDS.items()) + "}")
_IN_OTLP = jmespath.compile(
    "(resourceSpans || resource_spans || batches)[]"
    ".[scopeSpans || scope_spans || instrumentationLibrarySpans][][].spans[]"
)
_KINDS = {
    **dict.fromkeys(("llm", "generation", "chat", "text_completion", "generate_content"), "llm"),
    **dict.fromkeys(("retriever", "retrieval"), "retriever"),
    "reranker": "reranker",
    **dict.fromkeys(("embedding", "embeddings", "tool", "execute_tool"), "aside"),
    **dict.fromkeys(("guardrail", "evaluator", "prompt"), "aside"),
}
_RETRIEVES = re.compile("retriev|search", re.IGNORECASE)
_OPENS_JSON = re.compile(r'\[*\s*\{\s*"')
_AMOUNTS = ("tokens", "prompt_tokens", "completion_tokens", "cost")
# Each of these sets of columns marks a record of a trace.
_MARKS = [
    set(map(header_key, marks.split()))
    for marks in (
        *("resourceSpans", "batches", "trace observations", "context.trace_id"),
        *("context start_time attributes", "traceId startTimeUnixNano", "traceId id startTime"),
        *("trace_id span_id attributes", "id timestamp observations"),
        *(
            f"id timestamp input output {own}"
            for own in ("sessionId", "userId", "projectId", "tags")
        ),
    )
]
COLUMNS = ("context.trace_id", "traceId", "start_time", "attributes", "observations", "output")


@dataclass(frozen=True)
class Span:
    trace: str
    id: str
    parent: str
    kind: str  # llm, retriever, reranker, aside, or "" for one that holds others
    start: datetime | None
    end: datetime | None
    input: Any
    output: Any
    documents: Any
    error: str | None
    amounts: dict[str, float]
    session: str


def is_traced(record: Mapping[str, Any]) -> bool:
    keys = set(map(header_key, record))
    return any(marks <= keys for marks in _MARKS)


def span_records(record: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields a record for each span. A Langfuse trace is the span that holds its observations."""
    if (spans := _IN_OTLP.search(record)) is not None:
        yield from (span for span in spans if isinstance(span, dict))
        return
    own = trace if isinstance(trace := record.get("trace"), dict) else record
    if _READ.search(nested(_identifying(own)))["trace"]:
        yield dict(own)
        return
    # A trace's level is the worst of its observations', even where a retry then gave an answer.
    level = own.get("level") if is_empty(own.get("output")) else None
    yield {**own, "traceId": own.get("id"), "observations": None, "level": level}
    inner = opened(record.get("observations") or own.get("observations"))
    for each in inner if isinstance(inner, list) else ():
        if isinstance(each, dict):  # a list of traces gives only their ids
            parent = each.get("parentObservationId") or each.get("parent_observation_id")
            yield each | {"traceId": own.get("id"), "parent_id": parent or own.get("id")}


def unfolded(record: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the record with its attributes as one nested object."""
    attributes = opened(record.get("attributes"))
    if isinstance(attributes, list):
        attributes = _otlp({"kvlistValue": {"values": attributes}})
    cells = {
        name: v if name.endswith(("value", "put")) else opened(v) for name, v in record.items()
    }
    whole: dict[str, Any] = nested(cells | {"attributes": attributes})
    return whole


def span_of(record: Mapping[str, Any]) -> Span:
    found = _READ.search({**record, "a": record.get("attributes")})
    kind = _KINDS.get(as_text(found["kind"]).lower(), "")
    output, documents = opened(found["output"]), opened(found["documents"])
    # Before Langfuse had a type for it, only its name told a retriever.
    is_named = not kind and _RETRIEVES.search(as_text(record.get("name")))
    if (documents and not kind) or (is_named and isinstance(output, list)):
        kind = "retriever"
    amounts = {}
    for name in _AMOUNTS:
        with suppress(TypeError, ValueError):
            if math.isfinite(amount := float(found[name])):
                amounts[name] = amount
    has_failed = as_text(found["status"]).upper() in ("ERROR", "2", "STATUS_CODE_ERROR")
    message = as_text(found["message"]).partition("Traceback (most recent call last)")[0].strip()
    # For a chain, LangChain's instrumentation lists only the first of its messages.
    given = found["input"] if kind == "llm" else found["whole_input"] or found["input"]
    start, end = (moment(found[name], exact=True) for name in ("start", "end"))
    return Span(
        as_text(found["trace"]),
        as_text(found["id"]),
        as_text(found["parent"]),
        kind,
        start and start.replace(tzinfo=start.tzinfo or UTC),
        end and end.replace(tzinfo=end.tzinfo or UTC),
        _if_whole(given),
        _if_whole(found["output"]),
        (output if documents is None else documents) if kind in ("retriever", "reranker") else None,
        (message or "The trace ended in an error.") if has_failed else None,
        amounts,
        as_text(found["session"]),
    )


def _if_whole(value: Any) -> Any:
    """Returns None for what a tracer hid, and for JSON that a limit on length cut short."""
    if isinstance(value, str) and _OPENS_JSON.match(value):
        try:
            json.JSONDecoder(strict=False).raw_decode(value)
        except (ValueError, RecursionError):
            return None
    return None if value == "__REDACTED__" else value


def _identifying(record: Mapping[str, Any]) -> dict[str, Any]:
    return {name: opened(v) for name, v in record.items() if name.startswith(("context", "trace"))}


def _otlp(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not (isinstance(value, dict) and value):
        return None
    inner = next((each for each in value.values() if each is not None), None)
    if not isinstance(inner, dict):
        return inner
    items = [each for each in inner.get("values") or () if isinstance(each, dict)]
    if items and "key" in items[0]:
        return {each.get("key"): _otlp(each.get("value")) for each in items}
    return list(map(_otlp, items))
