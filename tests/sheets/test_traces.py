import json
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from ragsynth.errors import InputError
from ragsynth.records import Turn
from ragsynth.sheets import read_samples
from ragsynth.sheets.queries import read_queries
from ragsynth.sheets.traffic import Traffic

Q, R = "When does the pool shut?", "At nine."
CONTEXTS = tuple(f"Passage {n} is on the pool." for n in range(12))
START = datetime(2026, 3, 1, 9, 30, tzinfo=UTC)
TIMES = {"start_time": START.isoformat(), "end_time": (START + timedelta(seconds=2)).isoformat()}
PROMPT = f"Answer from these: {' '.join(CONTEXTS)} Question: {Q}"
KIND = "openinference.span.kind"
DOCUMENTS = {f"retrieval.documents.{n}.document.content": t for n, t in enumerate(CONTEXTS)}
LLM = {
    KIND: "LLM",
    "llm.input_messages.0.message.role": "user",
    "llm.input_messages.0.message.content": PROMPT,
    "llm.output_messages.0.message.role": "assistant",
    "llm.output_messages.0.message.content": R,
    "llm.token_count.total": 90,
}
# Each span's id, parent and attributes, in the order in which they end.
OPENINFERENCE = [
    ("b", "a", {KIND: "RETRIEVER", "input.value": "pool hours", **DOCUMENTS}),
    ("c", "a", LLM),
    (
        "a",
        None,
        {
            KIND: "CHAIN",
            "input.value": json.dumps({"input": Q}),
            "output.value": json.dumps({"answer": R}),
        },
    ),
]


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


GENAI = [
    (
        "b",
        "a",
        {
            "gen_ai.operation.name": "retrieval",
            "gen_ai.retrieval.query.text": Q,
            "gen_ai.retrieval.documents": json.dumps(
                [{"id": t[:10], "content": t} for t in CONTEXTS]
            ),
        },
    ),
    (
        "c",
        "a",
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.input.messages": json.dumps(
                [said("system", "Be brief."), said("user", PROMPT)]
            ),
            "gen_ai.output.messages": json.dumps([said("assistant", R)]),
            "gen_ai.usage.input_tokens": 80,
            "gen_ai.usage.output_tokens": 10,
        },
    ),
    ("a", None, {"http.route": "/ask"}),
]


def sdk(spans, trace="t1"):
    return [
        {
            "name": own,
            "context": {"trace_id": trace, "span_id": own},
            "parent_id": parent,
            **TIMES,
            "attributes": attributes,
        }
        for own, parent, attributes in spans
    ]


def otlp(spans):
    def pairs(attributes):
        kinds = {str: "stringValue", int: "intValue"}
        return [{"key": k, "value": {kinds[type(v)]: str(v)}} for k, v in attributes.items()]

    nanos = int(START.timestamp()) * 10**9
    times = {"startTimeUnixNano": str(nanos), "endTimeUnixNano": str(nanos + 2 * 10**9)}
    some = [
        {
            "traceId": "t1",
            "spanId": own,
            "parentSpanId": parent or "",
            **times,
            "attributes": pairs(a),
        }
        for own, parent, a in spans
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": some}]}]}


def phoenix():
    rows = []
    for own, parent, attributes in OPENINFERENCE:
        flat = {f"attributes.{k}": v for k, v in attributes.items() if k not in DOCUMENTS}
        if own == "b":
            flat["attributes.retrieval.documents"] = [{"document.content": t} for t in CONTEXTS]
        ids = {"context.span_id": own, "context.trace_id": "t1", "parent_id": parent}
        times = {name: pd.Timestamp(value) for name, value in TIMES.items()}
        rows.append({"name": own, "span_kind": attributes[KIND], **ids, **times, **flat})
    return pd.DataFrame(rows).set_index("context.span_id", drop=False)


def observations(kind="RETRIEVER"):
    times = {"traceId": "t1", "startTime": TIMES["start_time"], "endTime": TIMES["end_time"]}
    found = [{"page_content": text, "metadata": {}} for text in CONTEXTS]
    inner = {"parentObservationId": "a", **times}
    return [
        {"id": "b", "type": kind, "name": "retrieve", "input": Q, "output": found, **inner},
        {
            "id": "c",
            "type": "GENERATION",
            "input": [{"role": "user", "content": PROMPT}],
            "output": {"role": "assistant", "content": R},
            "usageDetails": {"total": 90},
            **inner,
        },
        {"id": "a", "type": "SPAN", "input": {"args": [Q], "kwargs": {}}, "output": R, **times},
    ]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def as_cells(records):
    return pd.DataFrame(
        [{k: json.dumps(v) if k.endswith("put") else v for k, v in r.items()} for r in records]
    )


TRACE = {"id": "t1", "timestamp": TIMES["start_time"], "input": {"question": Q}, "output": R}
FILES = {
    "sdk.jsonl": lambda: lines(sdk(OPENINFERENCE)),
    "console.json": lambda: "\n".join(json.dumps(span, indent=4) for span in sdk(OPENINFERENCE)),
    "genai.jsonl": lambda: lines(sdk(GENAI)),
    "otlp.json": lambda: json.dumps(otlp(GENAI), indent=2),
    "collector.jsonl": lambda: lines([otlp(OPENINFERENCE[:1]), otlp(OPENINFERENCE[1:])]),
    "phoenix-api.json": lambda: json.dumps({"data": sdk(OPENINFERENCE), "next_cursor": None}),
    "phoenix.csv": lambda: phoenix().to_csv(),
    "phoenix.jsonl": lambda: phoenix().to_json(orient="records", lines=True, date_format="iso"),
    "phoenix.parquet": lambda: phoenix().to_parquet(),
    "observations.json": lambda: json.dumps({"data": observations(), "meta": {}}),
    "observations.csv": lambda: as_cells(observations()).to_csv(index=False),
    "traces.jsonl": lambda: lines([TRACE | {"observations": observations("SPAN")}]),
    "download.json": lambda: json.dumps({"trace": TRACE, "observations": observations()}),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="spans.jsonl"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", FILES)
def test_a_trace_is_one_sample_for_each_reader(saved, name):
    path = saved(FILES[name](), name)
    [sample] = read_samples(path)
    [watched] = Traffic([path], {}, START - timedelta(hours=1), START).samples()

    assert (sample.question, sample.response, sample.contexts) == (Q, R, CONTEXTS)
    assert (sample.golden.golden_id, sample.reply.tokens, sample.reply.latency_ms) == (
        "t1",
        90,
        2000,
    )
    assert (watched.reply, watched.golden.tags) == (sample.reply, {"timestamp": START.isoformat()})
    assert read_queries(path, {}) == [Q]


def test_a_chats_earlier_messages_are_its_history(saved):
    turns = [
        said("system", "Be brief."),
        said("user", "A pool?"),
        said("assistant", "Yes."),
        said("user", "Hours?"),
    ]
    chat = GENAI[1][2] | {"gen_ai.input.messages": json.dumps(turns)}
    [sample] = read_samples(saved(lines(sdk([("c", None, chat)]))))

    assert sample.golden.history == (Turn("user", "A pool?"), Turn("assistant", "Yes."))
    assert (sample.question, sample.reply.retrieved_contexts) == ("Hours?", None)


def test_what_a_reranker_kept_is_what_the_model_saw(saved):
    kept = {KIND: "RERANKER", "reranker.output_documents.0.document.content": CONTEXTS[4]}
    [sample] = read_samples(saved(lines(sdk([*OPENINFERENCE, ("d", "a", kept)]))))

    assert sample.contexts == (CONTEXTS[4],)


def test_a_trace_that_failed_is_a_failed_reply(saved):
    spans = sdk(OPENINFERENCE)
    spans[-1]["status"] = {"status_code": "ERROR", "description": "Timeout"}

    assert [s.reply.error for s in read_samples(saved(lines(spans)))] == ["Timeout"]


def test_a_path_is_looked_for_in_a_traces_spans(saved):
    path = saved(lines(sdk([*GENAI[:2], ("a", None, {"app.asked": "Own?", "app.team": "spa"})])))
    paths = {"user_input": "attributes.app.asked", "team": "attributes.app.team"}
    [sample] = read_samples(path, paths)

    assert (sample.question, sample.golden.tags["team"], sample.response) == ("Own?", "spa", R)


def test_traces_with_no_question_are_counted_or_refused(saved, cli):
    health = sdk([("a", None, {"http.route": "/health"})], "t2")

    said = cli("import", saved(lines(health + sdk(GENAI))), "--name", "seen").stderr
    assert "1 of 2 traces hold no question" in said
    with pytest.raises(InputError, match="capture of message content"):
        list(read_samples(saved(lines(health))))


def test_a_chain_that_lists_only_its_first_message_is_read_from_its_input(saved):
    turns = [("human", "A pool?"), ("ai", "Yes."), ("human", Q)]
    messages = [{"type": role, "data": {"content": text}} for role, text in turns]
    chain = {
        KIND: "CHAIN",
        "input.value": json.dumps({"messages": messages}),
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": "A pool?",
    }
    [sample] = read_samples(saved(lines(sdk([("a", None, chain)]))))

    assert (sample.question, len(sample.golden.history)) == (Q, 2)


def test_a_failed_trace_has_no_answer_from_an_inner_step_and_no_traceback(saved):
    step = {KIND: "CHAIN", "input.value": Q}
    spans = sdk([("b", "a", step | {"output.value": Q}), ("a", None, step)])
    cause = "OSError()Traceback (most recent call last):\n  File"
    spans[-1]["status"] = {"status_code": "ERROR", "description": cause}
    [sample] = read_samples(saved(lines(spans)))

    assert (sample.reply.response, sample.reply.error) == (None, "OSError()")


@pytest.mark.parametrize("given", ["__REDACTED__", json.dumps([said("user", Q)])[:-9]])
def test_an_input_that_is_hidden_or_cut_short_is_no_question(saved, given):
    with pytest.raises(InputError, match="neither hidden nor cut short"):
        list(read_samples(saved(lines(sdk([("a", None, {"input.value": given})])))))


def test_phoenixs_documents_as_numpy_prints_them(saved):
    table = pd.read_parquet(saved(phoenix().to_parquet(), "spans.parquet"))
    [sample] = read_samples(saved(table.to_csv(), "spans.csv"))

    assert sample.contexts == CONTEXTS


def test_a_row_of_langfuses_table_of_traces(saved):
    twice = json.dumps(json.dumps({"question": Q}))
    row = TRACE | {"input": twice, "tags": [], "level": "ERROR", "totalTokens": float("inf")}
    [sample] = read_samples(saved(lines([row])))

    assert (sample.question, sample.reply.error, sample.reply.tokens) == (Q, None, None)


def test_documents_whose_text_is_not_found_are_counted(saved, cli):
    found = {KIND: "RETRIEVER", "input.value": Q, "output.value": json.dumps([{"chunk": R}])}
    path = saved(lines(sdk([("a", None, found)])))

    assert "1 of 1 traces have retrieved" in cli("import", path, "--name", "odd").stderr
