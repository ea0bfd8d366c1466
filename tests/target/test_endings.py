import json

import pytest

from ragsynth.records import Golden
from ragsynth.settings.target import TargetSettings
from ragsynth.target import open_target

# The answer's expression, the events before the last, and the last.
STREAMS = {
    "openai": (
        "[].choices[0].delta.content",
        {"choices": [{"delta": {"content": "Hi"}}]},
        "[DONE]",
    ),
    "openai without done": (
        "[].choices[0].delta.content",
        {"choices": [{"delta": {"content": "Hi"}, "finish_reason": None}]},
        {"choices": [{"delta": {}, "finish_reason": "stop"}]},
    ),
    "responses": (
        "[].delta",
        {"type": "response.output_text.delta", "delta": "Hi"},
        {"type": "response.completed"},
    ),
    "anthropic": (
        "[].delta.text",
        {"type": "content_block_delta", "delta": {"text": "Hi"}},
        {"type": "message_stop"},
    ),
    "dify": ("[].answer", {"event": "message", "answer": "Hi"}, {"event": "message_end"}),
    "ollama": ("[].response", {"response": "Hi", "done": False}, {"done": True}),
    "ragflow": ("[].data.answer", {"code": 0, "data": {"answer": "Hi"}}, {"code": 0, "data": True}),
}


@pytest.fixture
def ask(server):
    def reply_to(body, content_type="application/json", **settings):
        url = server(lambda exchange: exchange.reply(body, content_type=content_type)).url
        return open_target(TargetSettings(url=url, **settings)).ask(Golden("", "Why?"))

    return reply_to


def streamed(*events):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in events)
    return "".join(f"data: {line}\n\n" for line in lines).encode(), "text/event-stream"


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_counts_only_if_it_ends(ask, name):
    answer, first, last = STREAMS[name]

    assert ask(*streamed(first, last), answer=answer).response == "Hi"
    assert "ended early" in ask(*streamed(first), answer=answer).error
    assert ask(*streamed(first), answer=answer, end="").response == "Hi"


def test_a_stream_that_says_it_failed_is_a_fault(ask):
    answer, first, _ = STREAMS["responses"]
    failed = {"type": "response.failed", "response": {"error": {"message": "No capacity"}}}

    assert "No capacity" in ask(*streamed(first, failed, "[DONE]"), answer=answer).error


def test_a_stream_of_ones_own_ends_as_its_setting_says(ask):
    body = b'event: message\ndata: {"answer": "Hi"}\n\n'

    assert ask(body, "text/event-stream").response == "Hi"
    assert "ended early" in ask(body, "text/event-stream", end="[?event=='bye']").error
    assert "no [DONE]" in ask(body, "text/event-stream", end="[DONE]").error


@pytest.mark.parametrize("answer", ["**ERROR**: quota exceeded", False, True])
def test_what_is_no_answer_is_a_fault(ask, answer):
    reply = ask({"answer": answer})

    assert reply.error and reply.response is None


@pytest.mark.parametrize("charset", ["idna", "rot13", "hex", "nonesuch"])
def test_a_charset_that_is_not_for_text_is_passed_over(ask, charset):
    assert ask({"answer": "Hi"}, f"application/json; charset={charset}").response == "Hi"


@pytest.mark.parametrize(
    ("more", "settings", "expected"),
    [
        ({"usage": {"prompt_tokens": 7, "completion_tokens": 2}}, {}, (9, 7, 2, None)),
        (
            {"metadata": {"usage": {"total_tokens": 5, "total_price": "0.01"}}},
            {},
            (5, None, None, 0.01),
        ),
        (
            {"bill": {"n": 4, "usd": 2}},
            {"tokens": "bill.n", "cost": "bill.usd"},
            (4, None, None, 2),
        ),
        ({"usage": {"total_tokens": "many", "cost": True}}, {}, (None, None, None, None)),
    ],
)
def test_reported_tokens_and_cost_are_kept(ask, more, settings, expected):
    reply = ask({"answer": "Hi", **more}, **settings)

    assert (reply.tokens, reply.prompt_tokens, reply.completion_tokens, reply.cost) == expected


def test_a_long_list_of_keys_keeps_those_that_hold_text(ask):
    node = {f"setting_{n}": "0f" * 40 for n in range(60)} | {"text": "The gym opens at six."}
    error = ask({"source_nodes": [{"node": node}], "said": "At six."}).error

    assert "source_nodes[].node.text" in error and "said" in error
