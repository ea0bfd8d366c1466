import gzip
import logging
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from ragsynth.errors import InputError
from ragsynth.records import Golden
from ragsynth.settings import load_settings
from ragsynth.settings.secrets import MASK, masked
from ragsynth.settings.target import TargetSettings
from ragsynth.target import open_target, probe

GOOD = {"answer": "30 days", "contexts": ["Refunds take 30 days."]}
AWKWARD = 'Is "${RAG_KEY}" {question} a\\1 & b=c/d?#100% 返金\n'
KEY = "k3y/with+signs-0123456789"


def ask(url, question="How long?", **settings):
    return open_target(TargetSettings(url=url, **settings)).ask(Golden("", question))


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("RAG_KEY", KEY + "\n")


def test_the_default_exchange(server):
    rag = server(GOOD)
    reply = ask(rag.url)
    assert rag.requests[0].json == {"question": "How long?"}
    assert (reply.response, reply.retrieved_contexts) == ("30 days", ("Refunds take 30 days.",))
    assert (reply.error, reply.fault, reply.retrieved_context_ids) == (None, None, None)
    assert reply.latency_ms > 0


def test_the_question_stays_text_in_body_path_and_query(server):
    rag = server(GOOD)
    body = {"a": [{"q": "Q: {question}"}], "b": "{{question}}", "k": 3, "key": "${RAG_KEY}"}
    ask(rag.url + "/{question}?q={question}&key=${RAG_KEY}", AWKWARD, body=body)
    sent = rag.requests[0]
    assert sent.json == {"a": [{"q": f"Q: {AWKWARD}"}], "b": AWKWARD, "k": 3, "key": KEY}
    assert unquote(urlsplit(sent.path).path) == f"/{AWKWARD}"
    assert parse_qs(urlsplit(sent.path).query) == {"q": [AWKWARD], "key": [KEY]}


@pytest.mark.parametrize(
    ("path", "query"),
    [("/?k=3", {"k": ["3"], "question": [AWKWARD]}), ("/?q={question}", {"q": [AWKWARD]})],
)
def test_get_sends_the_question_once_in_the_query(server, path, query):
    rag = server(GOOD)
    ask(rag.url + path, AWKWARD, method="get")
    assert parse_qs(urlsplit(rag.requests[0].path).query) == query


def test_a_form(server):
    rag = server(GOOD)
    ask(rag.url, AWKWARD, headers={"Content-Type": "application/x-www-form-urlencoded"})
    assert parse_qs(rag.requests[0].body.decode()) == {"question": [AWKWARD]}


def test_settings_from_variables(server, monkeypatch, tmp_path):
    rag = server({"out": "yes", "contexts": None})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RAGSYNTH_TARGET", rag.url)
    monkeypatch.setenv("RAGSYNTH_TARGET_HEADERS", "Authorization=Bearer ${RAG_KEY},X-Top-K=3")
    monkeypatch.setenv("RAGSYNTH_TARGET_BODY", '{"q": "{question}", "session": null}')
    monkeypatch.setenv("RAGSYNTH_TARGET_ANSWER", "out")
    monkeypatch.setenv("RAGSYNTH_TARGET_CONTEXTS", " ")
    assert open_target(load_settings().target).ask(Golden("", "Why?")).response == "yes"
    assert rag.requests[0].json == {"q": "Why?", "session": None}
    assert rag.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_many_threads_each_get_their_own_reply_and_no_cookie(server):
    rag = server(lambda x: x.reply({"answer": x.json["question"]}, Set_Cookie="session=1"))
    target = open_target(TargetSettings(url=rag.url))
    questions = [f"q{number}" for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        assert [
            reply.response for reply in pool.map(target.ask, [Golden("", q) for q in questions])
        ] == questions
    assert not any("Cookie" in request.headers for request in rag.requests)


def test_loopback_is_not_sent_through_a_proxy(server, monkeypatch):
    proxy = server({"answer": "from the proxy"})
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    assert ask(server(GOOD).url).response == "30 days"


def cut_off(exchange):
    exchange.start(Content_Length=100)
    exchange.wfile.write(b'{"answer": ')


def bomb(exchange):
    exchange.reply(gzip.compress(b" " * 3_000_000), Content_Encoding="gzip")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (lambda x: x.reply(b"index down", 503), "HTTP 503 Service Unavailable: index down"),
        (lambda x: x.reply({}, 401), "target.headers"),
        (lambda x: x.reply(b"<html>Sign in</html>", content_type="text/html"), "HTML"),
        (b"thirty days", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"", "empty"),
        (cut_off, "broke off"),
        (lambda x: None, "broke off"),
        (lambda x: (x.start(), x.forever(b" " * 500_000)), "target.max_reply_mb"),
        (bomb, "target.max_reply_mb"),
        (lambda x: x.reply({}, 307, Location="/"), "redirects more than"),
        (lambda x: x.reply({}, 302, Location="/login"), "/login"),
    ],
    ids=range(12),
)
def test_a_fault_is_a_reply_that_names_its_cause(server, script, cause):
    reply = ask(server(script).url, max_reply_mb=1)
    assert cause in reply.error
    assert (reply.fault, reply.response, reply.retrieved_contexts) == ("other", None, None)


def test_nothing_is_retried(server):
    rag = server(lambda x: x.reply({}, 500))
    assert ask(rag.url).error
    assert len(rag.requests) == 1


@pytest.mark.parametrize(
    "script",
    [
        lambda x: x.server.closing.wait(),
        lambda x: (x.start(), x.forever(b" ")),
        lambda x: (x.stream(), x.forever(b": ping\n\n")),
        lambda x: (x.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: "), x.forever(b"a")),
    ],
    ids=["silent", "trickling body", "endless stream", "trickling header"],
)
def test_the_timeout_covers_the_whole_reply(server, script):
    reply = ask(server(script).url, timeout=0.3)
    assert "target.timeout" in reply.error
    assert reply.fault == "other"


def test_no_connection_is_unreachable():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        reply = ask(f"http://ann:hunter2@{address}/?api_key=abc123")
    assert reply.fault == "unreachable"
    assert address in reply.error
    assert "hunter2" not in reply.error and "abc123" not in reply.error


def test_a_redirect_on_the_same_server_is_followed(server):
    rag = server(lambda x: x.reply(GOOD) if x.path == "/a/" else x.reply({}, 307, Location="/a/"))
    assert ask(rag.url + "/a", headers={"X-Key": "${RAG_KEY}"}).response == "30 days"
    assert rag.requests[1].json == {"question": "How long?"}
    assert rag.requests[1].headers["X-Key"] == KEY


@pytest.mark.parametrize("status", [302, 303, 307, 308])
def test_a_redirect_to_another_server_is_not(server, status):
    other = server(GOOD)
    rag = server(lambda x: x.reply({}, status, Location=other.url))
    assert other.url in ask(rag.url, headers={"X-Key": "${RAG_KEY}"}).error
    assert other.requests == []


@pytest.mark.parametrize("value", ["Bearer ${RAG_KEY}", "Bearer typed-out-0123456789"])
@pytest.mark.parametrize("status", [200, 401])
def test_an_echoed_secret_is_masked(server, value, status):
    def echo(exchange):
        token = exchange.headers["Authorization"].split()[1]
        exchange.reply({"answer": "x" * 170 + token, "contexts": [token]}, status)

    settings = TargetSettings(url=server(echo).url, headers={"Authorization": value})
    raw, reply = probe(settings, Golden("", "Why?"))
    assert MASK in raw
    assert "k3y/" not in f"{raw}{reply}" and "typed-" not in f"{raw}{reply}"


def test_a_harmless_variable_is_not_masked_in_answers(server, monkeypatch):
    monkeypatch.setenv("PRODUCT", "Kestrel-2000")
    rag = server({"answer": "Kestrel-2000 floats."})
    assert ask(rag.url + "/${PRODUCT}").response == "Kestrel-2000 floats."


def test_the_log_holds_no_secret(server, caplog):
    with caplog.at_level(logging.INFO):
        ask(server(GOOD).url + "/?t=${RAG_KEY}")
    assert MASK in caplog.text and "0123456789" not in caplog.text


def test_a_login_in_the_url_is_sent_as_basic_auth(server):
    rag = server(GOOD)
    ask(rag.url.replace("//", "//ann:secret@"))
    assert rag.requests[0].headers["Authorization"] == "Basic YW5uOnNlY3JldA=="


def test_probe_shows_the_body_of_a_failure(server):
    raw, reply = probe(
        TargetSettings(url=server(lambda x: x.reply(b"boom", 500)).url), Golden("", "Why?")
    )
    assert (raw, reply.fault) == ("boom", "other")


URL = "http://rag.invalid"  # only opened, never asked


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "--target"),
        ({"url": "localhost:8000/ask"}, "http://localhost:8000/ask"),
        ({"url": "ftp://rag.invalid"}, "neither"),
        ({"url": URL + ":port"}, "neither"),
        ({"url": "http://{question}.invalid"}, "not the host"),
        ({"url": URL, "body": {"q": "question"}}, "never see the question"),
        ({"url": URL, "headers": {"X": "${NOT_SET_AT_ALL}"}}, "NOT_SET_AT_ALL"),
        ({"url": URL, "headers": {"X": "返金"}}, "ASCII"),
        ({"url": URL, "headers": {"X: y": "z"}}, "header name"),
        ({"url": URL, "answer": "$.answer"}, "target.answer"),
        ({"url": URL, "answer": "", "contexts": ""}, "nothing to score"),
    ],
)
def test_bad_settings_are_refused_on_opening(settings, message):
    with pytest.raises(InputError) as error:
        open_target(TargetSettings(**settings))
    assert message in str(error.value)


def test_stored_settings_are_not_sent_with_their_mask():
    with pytest.raises(InputError, match="masked"):
        open_target(masked(TargetSettings(url=URL, headers={"X-Api-Key": "abc"})))
