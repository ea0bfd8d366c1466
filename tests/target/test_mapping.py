import pytest

from ragsynth.records import Golden
from ragsynth.settings.target import TargetSettings
from ragsynth.target import open_target


@pytest.fixture
def read(server):
    def ask(script, **settings):
        return open_target(TargetSettings(url=server(script).url, **settings)).ask(
            Golden("", "Why?")
        )

    return ask


def parts(reply):
    assert reply.error is None
    return reply.response, reply.retrieved_contexts, reply.retrieved_context_ids


@pytest.mark.parametrize(
    ("body", "settings", "expected"),
    [
        ({"answer": "a"}, {}, ("a", None, None)),
        ({"answer": 42, "error": None}, {}, ("42", None, None)),
        ({"contexts": ["c"]}, {}, (None, ("c",), None)),
        ({"answer": "", "contexts": []}, {}, ("", (), ())),
        ({"contexts": [{"id": 7, "text": "c"}]}, {}, (None, ("c",), ("7",))),
        ({"contexts": [{"id": 7, "text": "c"}, "d"]}, {}, (None, ("c", "d"), None)),
        ({"contexts": [{"id": 7, "text": "c"}]}, {"ids": ""}, (None, ("c",), None)),
        ({"answer": "a", "contexts": None}, {"contexts": ""}, ("a", None, None)),
        ({"answer": "a", "error": "minor"}, {"error": ""}, ("a", None, None)),
        ([{"t": "c", "n": 1}], {"contexts": "[].t", "ids": "[].n"}, (None, ("c",), ("1",))),
        ({"hits": []}, {"contexts": "hits[].t", "ids": "hits[].n"}, (None, (), ())),
        ({"hits": [{"t": "c", "s": 0}]}, {"contexts": "hits[?s > `0`].t"}, (None, (), ())),
        ({"answer": "a"}, {"contexts": "hits[].t || `[]`"}, ("a", (), ())),
        ({"hits": ["1"]}, {"ids": "hits"}, (None, None, ("1",))),
        ({"answer": "\ud83d!", "contexts": ["\udc00"]}, {}, ("\ufffd!", ("\ufffd",), None)),
    ],
)
def test_what_is_read(read, body, settings, expected):
    assert parts(read(body, **settings)) == expected


def test_citations_are_unranked(read):
    assert read({"contexts": ["c"]}, ranked=False).ranked is False


@pytest.mark.parametrize(
    ("body", "settings", "keys", "setting"),
    [
        ({"data": {"text": "a"}}, {}, "data.text", "target.answer"),
        ({"contexts": ["c"]}, {"answer": "answer"}, "contexts[]", "target.answer"),
        ({"hits": [{"text": "c"}]}, {"contexts": "hits[].txet"}, "hits[].text", "target.contexts"),
        ({"answer": "a", "hits": []}, {"contexts": "docs[].t"}, "hits", "target.contexts"),
        ({"contexts": [{"page_content": "c"}]}, {}, "page_content", "target.contexts"),
        ({"contexts": ["c"]}, {"ids": "contexts[].id"}, "contexts[]", "target.ids"),
        ({"answer": {"my-text": "a"}}, {}, '"my-text"', "target.answer"),
        ({"answer": 1}, {"answer": "join('', answer)"}, "join", "target.answer"),
        ({"answer": 1}, {"answer": "joni(answer)"}, "joni", "target.answer"),
    ],
)
def test_a_mapping_fault_lists_the_keys_and_the_setting(read, body, settings, keys, setting):
    reply = read(body, **settings)
    assert reply.fault == "mapping"
    assert keys in reply.error and setting in reply.error


@pytest.mark.parametrize(
    ("body", "settings", "cause"),
    [
        ({"answer": "a", "contexts": None}, {}, "null for its contexts"),
        ({"answer": "a", "hits": None}, {"contexts": "hits[].t"}, "null for its contexts"),
        ({"answer": "a", "contexts": ["c", None]}, {}, "null"),
        ({"answer": None, "contexts": []}, {}, "null for its answer"),
        ({"error": {"message": "no index \ud83d"}}, {}, "no index \ufffd"),
        ({"ok": False, "why": "busy", "answer": ""}, {"error": "!ok && why"}, "busy"),
    ],
)
def test_nulls_and_reported_errors_are_the_targets_fault(read, body, settings, cause):
    reply = read(body, **settings)
    assert reply.fault == "other"
    assert cause in reply.error


def test_plain_tokens_stay_text(read):
    tokens = ["30", " days", " ", "[1]", '"so"', "true", "a\u2028b"]
    events = [f"data: {token}\r\n\r\n" for token in tokens]
    reply = read(lambda x: x.stream(": ping\n\n", *events, "data: c\ndata: d"), answer="[].data")
    assert reply.response == "".join(tokens) + "c\nd"


def test_an_emoji_split_between_events_is_whole(read):
    reply = read(lambda x: x.stream({"t": "\ud83d"}, {"t": "\ude00"}), answer="join('', [].t)")
    assert reply.response == "😀"


def test_done_ends_a_stream_that_stays_open(read):
    def script(exchange):
        exchange.stream({"answer": "a"}, {"contexts": ["c"]}, "data: [DONE]\n\n")
        exchange.server.closing.wait()

    assert parts(read(script)) == ("a", ("c",), None)


def test_ndjson_is_a_stream(read):
    lines = b'{"t": "a"}\n{"t": "b"}\n'
    reply = read(lambda x: x.reply(lines, content_type="application/x-ndjson"), answer="[].t")
    assert reply.response == "ab"


@pytest.mark.parametrize(
    ("events", "settings", "fault", "cause"),
    [
        ([{"answer": "a"}, {"answer": "ab"}], {}, "mapping", "[].answer | [-1]"),
        ([{"t": "a"}], {"answer": "join('', [].x)"}, "mapping", "[].t"),
        ([{"answer": "a"}], {"contexts": "[?event=='docs'].data[]"}, "mapping", "finds nothing"),
        ([{"t": "a"}, 'data: {"t": "b'], {"answer": "[].t"}, "other", "cut off"),
        ([{"t": "a"}, "event: error\ndata: boom\n\n"], {"answer": "[].t"}, "other", "boom"),
    ],
)
def test_faults_of_streams(read, events, settings, fault, cause):
    reply = read(lambda x: x.stream(*events), **settings)
    assert reply.fault == fault
    assert cause in reply.error
