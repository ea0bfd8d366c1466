"""Each TOML block of docs/targets.md, against a server shaped after that product's reference."""

import re
from pathlib import Path

import pytest

from ragsynth.records import Golden
from ragsynth.settings import load_settings
from ragsynth.target import open_target

PAGE = (Path(__file__).parents[2] / "docs" / "targets.md").read_text(encoding="utf-8")
BLOCKS = dict(re.findall(r"```toml\n# (.*?)\n(.*?)```", PAGE, re.DOTALL))
BLOCKS["OpenAI-compatible, citations"] = (
    BLOCKS["OpenAI-compatible"] + BLOCKS["OpenAI-compatible, citations"]
)
QUESTION, ANSWER, PIECES, TEXT = "How long?", "30 days.", ["30", " days."], "Refunds take 30 days."
KEY = "key-0123456789"


def named_events(exchange):
    exchange.stream(re.search(r"```text\n(.*?)```", PAGE, re.DOTALL)[1])


def openai(exchange):
    assert exchange.path == "/v1/chat/completions"
    assert exchange.headers["Authorization"] == f"Bearer {KEY}"
    assert exchange.json["model"]
    assert exchange.json["messages"] == [{"role": "user", "content": QUESTION}]
    if not exchange.json.get("stream"):
        citations = [{"content": TEXT, "title": "FAQ", "chunk_id": "0"}]
        message = {"role": "assistant", "content": ANSWER, "context": {"citations": citations}}
        return exchange.reply({"choices": [{"index": 0, "message": message}]})
    deltas = [{"role": "assistant", "content": None}, *({"content": p} for p in PIECES), {}]
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    return exchange.stream(*chunks, {"choices": [], "usage": {}}, "data: [DONE]\n\n")


def langserve(exchange):
    assert exchange.json == {"input": {"input": QUESTION}}
    if exchange.path == "/rag/invoke":
        context = [{"page_content": TEXT, "metadata": {}, "type": "Document"}]
        output = {"input": QUESTION, "context": context, "answer": ANSWER}
        return exchange.reply({"output": output, "metadata": {"run_id": "1"}})
    assert exchange.path == "/rag/stream"
    return exchange.stream(
        'event: metadata\r\ndata: {"run_id": "1"}\r\n\r\n',
        f'event: data\r\ndata: {{"context": [{{"page_content": "{TEXT}"}}]}}\r\n\r\n',
        *(f'event: data\r\ndata: {{"answer": "{piece}"}}\r\n\r\n' for piece in PIECES),
        "event: end\r\n\r\n",
    )


def dify(exchange):
    assert exchange.path == "/v1/chat-messages"
    assert exchange.headers["Authorization"] == f"Bearer {KEY}"
    assert exchange.json["user"]
    assert (exchange.json["query"], exchange.json["inputs"]) == (QUESTION, {})
    metadata = {"retriever_resources": [{"position": 1, "segment_id": "s1", "content": TEXT}]}
    if exchange.json["response_mode"] == "blocking":
        return exchange.reply({"event": "message", "answer": ANSWER, "metadata": metadata})
    messages = [{"event": "message", "answer": piece} for piece in PIECES]
    end = {"event": "message_end", "metadata": metadata}
    return exchange.stream("event: ping\n\n", *messages, end)


def ragflow(exchange):
    assert exchange.path == "/api/v1/chat/completions"
    assert exchange.headers["Authorization"] == f"Bearer {KEY}"
    assert exchange.json["chat_id"]
    assert (exchange.json["question"], exchange.json["stream"]) == (QUESTION, False)
    data = {"answer": ANSWER, "reference": {"total": 1, "chunks": [{"id": "s1", "content": TEXT}]}}
    exchange.reply({"code": 0, "message": "success", "data": data})


def tenants_chat(exchange):
    assert exchange.path == "/acme/chat"
    assert [turn["content"] for turn in exchange.json["messages"]] == ["Be brief.", QUESTION]
    exchange.reply({"answer": ANSWER, "contexts": [TEXT]})


CASES = {
    "A chat, for each tenant": (tenants_chat, (TEXT,), None),
    "Named events": (named_events, (TEXT,), ("faq-3",)),
    "OpenAI-compatible": (openai, None, None),
    "OpenAI-compatible, streamed": (openai, None, None),
    "OpenAI-compatible, citations": (openai, (TEXT,), None),
    "LangServe": (langserve, (TEXT,), None),
    "LangServe, streamed": (langserve, (TEXT,), None),
    "Dify": (dify, (TEXT,), ("s1",)),
    "Dify, streamed": (dify, (TEXT,), ("s1",)),
    "RAGFlow": (ragflow, (TEXT,), ("s1",)),
}


@pytest.fixture
def ask(server, tmp_path, monkeypatch):
    for name in re.findall(r"\$\{(\w+_KEY)\}", PAGE):
        monkeypatch.setenv(name, KEY)

    def run(block, script):
        text, count = re.subn(r"http://localhost(:\d+)?", server(script).url, BLOCKS[block])
        assert count == 1
        (tmp_path / "ragsynth.toml").write_text(text)
        return open_target(load_settings(tmp_path / "ragsynth.toml").target).ask(
            Golden("", QUESTION, tags={"tenant": "acme"})
        )

    return run


def test_every_block_has_a_case():
    assert BLOCKS.keys() == CASES.keys()
    assert PAGE.count("```toml") == len(CASES)


@pytest.mark.parametrize("block", CASES)
def test_the_block_reads_its_server(ask, block):
    script, contexts, ids = CASES[block]
    reply = ask(block, script)
    assert (reply.error, reply.response) == (None, ANSWER)
    assert (reply.retrieved_contexts, reply.retrieved_context_ids) == (contexts, ids)
    assert reply.ranked == ("citations" not in block)


@pytest.mark.parametrize(
    ("block", "script"),
    [
        ("RAGFlow", {"code": 102, "message": "boom"}),
        ("Dify, streamed", lambda x: x.stream({"event": "error", "message": "boom"})),
        ("LangServe, streamed", lambda x: x.stream('event: error\ndata: {"message": "boom"}\n\n')),
        ("OpenAI-compatible, streamed", lambda x: x.stream({"error": {"message": "boom"}})),
    ],
)
def test_an_error_inside_http_200(ask, block, script):
    reply = ask(block, script)
    assert reply.fault == "other"
    assert "boom" in reply.error


@pytest.mark.parametrize(
    ("block", "body"),
    [
        ("RAGFlow", {"code": 0, "data": {"answer": "No idea.", "reference": {}}}),
        ("Dify", {"answer": "No idea.", "metadata": {"usage": {}}}),
    ],
)
def test_nothing_retrieved(ask, block, body):
    assert ask(block, body).retrieved_contexts == ()
