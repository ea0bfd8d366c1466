"""A trace as one row: what was asked, retrieved and answered."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ragsynth.errors import InputError
from ragsynth.progress import log
from ragsynth.records import Turn, as_messages
from ragsynth.sheets.cells import as_text, is_empty
from ragsynth.sheets.nesting import find, is_path, nested, opened
from ragsynth.sheets.rows import Row
from ragsynth.sheets.spans import Span, span_of, span_records, unfolded
from ragsynth.sheets.turns import last_exchange, text_of, turns_in

# Where programs put each thing, when a span's input or output is an object.
_QUESTION = (
    *("question", "query", "user_input", "query_str", "str_or_query_bundle", "messages"),
    *("input", "inputs", "message", "prompt", "text", "kwargs", "args"),
)
_HISTORY = ("history", "chat_history", "conversation_history")
_ANSWER = (
    *("answer", "response", "output", "result", "output_text", "choices", "messages"),
    *("message", "content", "text", "completion"),
)
_SOURCES = ("contexts", "context", "documents", "source_documents", "source_nodes", "results")
_TEXT = ("content", "page_content", "pageContent", "text")
_ID = ("id", "id_", "doc_id")
_WRAPPERS = ("document", "node", "kwargs")

Asked = tuple[str, tuple[Turn, ...]]


def trace_rows(rows: Iterable[Row], columns: Mapping[str, str]) -> Iterator[Row]:
    """A mapped path is looked for in each span, from the outermost in."""
    paths = {ours: theirs for ours, theirs in columns.items() if is_path(theirs)}
    spans: dict[str, dict[str, Span]] = defaultdict(dict)
    mapped: dict[tuple[str, str], dict[str, Any]] = {}
    places: dict[str, str] = {}
    for row in rows:
        for record in map(unfolded, span_records(row.values)):
            span = span_of(record)
            spans[span.trace][span.id] = span
            places.setdefault(span.trace, row.where)
            found = {ours: find(path, record) for ours, path in paths.items()}
            mapped[span.trace, span.id] = {k: v for k, v in found.items() if v is not None}
    silent = unread = 0
    for trace, some in spans.items():
        outermost_first = sorted(some.values(), key=lambda span: _place(span, some))
        values, reported = _fields(outermost_first, some)
        for span in reversed(outermost_first):
            values |= mapped[trace, span.id]
        if is_empty(values.get("user_input")):
            silent += 1
            continue
        has_contexts = values.keys() & {"retrieved_contexts", "retrieved_context_ids"}
        unread += not has_contexts and any(span.documents for span in outermost_first)
        where = f"{places[trace]} (trace {trace})"
        sources = dict.fromkeys(values, "its spans") | paths
        yield Row(where, values, sources, "trace", reported)
    if spans and silent == len(spans):
        raise InputError(
            f"{next(iter(places.values()))}: none of the {silent} traces holds a question. Turn "
            "on the capture of message content, neither hidden nor cut short, or map it with "
            "--column user_input=PATH."
        )
    if silent:
        log.warning("%d of %d traces hold no question and are left out.", silent, len(spans))
    if unread:
        log.warning(
            "%d of %d traces have retrieved documents whose text was not found. "
            "Map it with --column retrieved_contexts=PATH.",
            unread,
            len(spans),
        )


def _place(span: Span, spans: Mapping[str, Span]) -> tuple[int, float]:
    return len(_above(span, spans)), span.start.timestamp() if span.start else 0


def _above(span: Span, spans: Mapping[str, Span]) -> list[Span]:
    chain: dict[str, Span] = {}
    while span.parent in spans and span.parent not in chain:
        span = chain[span.parent] = spans[span.parent]
    return list(chain.values())


def _fields(
    spans: Sequence[Span], by_id: Mapping[str, Span]
) -> tuple[dict[str, Any], dict[str, Any]]:
    root = spans[0]
    question, history = _question(spans)
    # Where the whole failed, a step that ended well has only passed on its input or a draft.
    speakers = [root] if root.error else _speakers(spans, by_id)
    answers = (_answer(span.output) for span in speakers)
    values = {"id": root.trace, "user_input": question, "history": as_messages(history)}
    optional = {
        "response": next(filter(None, answers), None),
        "timestamp": root.start,
        "group": next(filter(None, (span.session for span in spans)), None),
        **_retrieved(spans, by_id),
    }
    # An outer span may repeat the sum of those within it.
    calls = [span for span in spans if span.kind == "llm" and span.amounts] or spans[:1]
    holders = {outer.id for span in calls for outer in _above(span, by_id)}
    reported: dict[str, Any] = defaultdict(int)
    for span in (span for span in calls if span.id not in holders):
        for name, amount in span.amounts.items():
            reported[name] += amount if name == "cost" else int(amount)
    if "tokens" not in reported and "prompt_tokens" in reported:
        reported["tokens"] = reported["prompt_tokens"] + reported.get("completion_tokens", 0)
    if root.start and (end := max((span.end for span in spans if span.end), default=None)):
        reported["latency_ms"] = (end - root.start).total_seconds() * 1000
    if root.error:
        reported |= {"error": root.error, "fault": "other"}
    return values | {k: v for k, v in optional.items() if v is not None}, dict(reported)


def _question(spans: Sequence[Span]) -> Asked:
    """A model's prompt often wraps the question in contexts, so it is the last place to look."""

    def first(kind: str) -> Asked | None:
        return next(filter(None, (_asked(s.input) for s in spans if s.kind == kind)), None)

    outer, searched, prompted = first(""), first("retriever"), first("llm")
    if outer or not (searched and prompted):
        return outer or searched or prompted or ("", ())
    is_wrapped = searched[0] in prompted[0] or len(prompted[0]) > 4 * len(searched[0])
    return searched[0] if is_wrapped else prompted[0], prompted[1]


def _speakers(spans: Sequence[Span], by_id: Mapping[str, Span]) -> list[Span]:
    """Returns the spans whose output may be the answer: the outermost, then the latest, first."""
    some = [span for span in spans if span.kind in ("", "llm")]
    some = [s for s in some if not any(o.kind in ("retriever", "aside") for o in _above(s, by_id))]
    return sorted(some, key=lambda span: (len(_above(span, by_id)), -_place(span, by_id)[1]))


def _retrieved(spans: Sequence[Span], by_id: Mapping[str, Span]) -> dict[str, Any]:
    finders = [span for span in spans if span.kind == "reranker" and span.documents]
    finders = finders or [span for span in spans if span.kind == "retriever"]
    ids = {span.id for span in finders if span.documents}
    lists = [s.documents for s in finders if not any(o.id in ids for o in _above(s, by_id))]
    if not lists and isinstance(output := opened(spans[0].output), dict):
        lists = [output[key] for key in _SOURCES if key in output][:1]
    found = list(dict.fromkeys(pair for each in lists for pair in _documents(each)))
    texts, own_ids = [text for _, text in found if text], [own for own, _ in found if own]
    return {
        "retrieved_contexts": texts if texts or (lists and not found) else None,
        "retrieved_context_ids": own_ids if own_ids and len(own_ids) == len(found) else None,
    }


def _documents(value: Any) -> Iterator[tuple[str, str]]:
    """Yields each document's id and text, either of which may be empty."""
    if isinstance(value := nested(opened(value)), list | tuple):
        yield from (pair for item in value for pair in _documents(item))
    elif isinstance(value, dict):
        inner = (value.get(key) for key in (*_WRAPPERS, *_SOURCES))
        if (whole := next((v for v in inner if isinstance(v, dict | list)), None)) is not None:
            yield from _documents(whole)
        else:
            own, text = (next(filter(None, map(value.get, keys)), None) for keys in (_ID, _TEXT))
            yield as_text(own), text_of(text)
    elif isinstance(value, str) and value.strip():
        yield "", value


def _asked(value: Any) -> Asked | None:
    if isinstance(value := opened(_unquoted(value)), str):
        return (value, ()) if value.strip() else None
    if turns := _spoken(value):
        history, question, _ = last_exchange(turns)
        return (question, history) if question else None
    inner = _parts(value, _QUESTION)
    found = next(filter(None, map(_asked, inner)), None)
    if found and not found[1] and isinstance(value, dict):
        earlier = (_spoken(opened(value[key])) for key in _HISTORY if key in value)
        return found[0], next(filter(None, earlier), ())
    return found


def _answer(value: Any) -> str | None:
    if isinstance(value := opened(_unquoted(value)), str):
        return value
    if turns := _spoken(value):
        return next((t.content for t in reversed(turns) if t.role == "assistant"), None)
    return next(filter(None, map(_answer, _parts(value, _ANSWER))), None)


def _spoken(value: Any) -> tuple[Turn, ...]:
    items = value if isinstance(value, list) else [value]
    is_messages = all(isinstance(item, dict) and "question" not in item for item in items)
    return (turns_in(items) if is_messages or isinstance(value, list) else None) or ()


def _parts(value: Any, keys: Sequence[str]) -> list[Any]:
    """An object that holds just one text needs no known name for it."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else []
    texts = [item for item in value.values() if isinstance(item, str)]
    return [value[key] for key in keys if key in value] or (texts if len(value) == 1 else [])


def _unquoted(text: Any) -> Any:
    """Some exporters write any text as JSON, even one that is JSON already."""
    inner = opened(f"[{text}]") if isinstance(text, str) and text.startswith('"') else None
    return inner[0] if isinstance(inner, list) and len(inner) == 1 else text
