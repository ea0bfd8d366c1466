import json
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from ragsynth.errors import InputError
from ragsynth.records import Golden, Turn
from ragsynth.settings.target import TargetSettings
from ragsynth.target import open_target

ODD = 'a "b" {question} ${HOME} \\ 日本語\r\nX-Admin: 1; role=admin&x=/../'
TURNS = [{"role": "user", "content": ODD}, {"role": "assistant", "content": "{history}"}]
GOLDEN = Golden(
    "g", "And {messages}?", history=tuple(Turn(**t) for t in TURNS), tags={"who": ODD, "up": ".."}
)
ASKED = {"role": "user", "content": "And {messages}?"}
SYSTEM = {"role": "system", "content": "Be brief."}


@pytest.fixture
def sent(server):
    def send(path="", golden=GOLDEN, **settings):
        seen = []

        def script(exchange):
            seen.append(exchange)
            exchange.reply({"answer": "yes"})

        target = open_target(TargetSettings(url=server(script).url + path, **settings))
        assert target.ask(golden).response == "yes"
        return seen[0]

    return send


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("{history}", TURNS),
        ("{{ messages }}", [*TURNS, ASKED]),
        (["{messages}"], [*TURNS, ASKED]),
        ([SYSTEM, "{history}", {"role": "user", "content": "{question}"}], [SYSTEM, *TURNS, ASKED]),
        (["{question}", "{history}"], ["And {messages}?", TURNS]),
        ("Earlier: {history}", f"Earlier: {json.dumps(TURNS, ensure_ascii=False)}"),
        ("{tag:who}/{tag:language}", f"{ODD}/en"),
        ('{context} {"a": 1} {question_id} {}', '{context} {"a": 1} {question_id} {}'),
    ],
)
def test_a_body_is_filled_once(sent, value, expected):
    assert sent(body={"q": "{question}", "v": value}).json["v"] == expected


def test_text_stays_text_in_a_url_and_in_headers(sent):
    headers = {"X-Who": "{tag:who}", "Cookie": "who={tag:who}", "X-Up": "{tag:up}"}
    got = sent("/a/{tag:up}/{tag:who}?m={messages}", headers=headers, method="GET")

    address = urlsplit(got.path)
    assert [unquote(part) for part in address.path.split("/")[-3:]] == ["a", "..", ODD]
    assert {k: json.loads(v) for k, [v] in parse_qs(address.query).items()} == {
        "m": [*TURNS, ASKED]
    }
    assert (unquote(got.headers["X-Who"]), got.headers["X-Up"]) == (ODD, "..")
    assert "X-Admin" not in got.headers and ";" not in got.headers["Cookie"]


def test_an_empty_history_is_an_empty_list_in_a_query_too(sent):
    body = {"q": "{question}", "h": "{history}"}
    got = sent(golden=Golden("g", "Why?"), body=body, method="GET")

    assert parse_qs(urlsplit(got.path).query) == {"q": ["Why?"], "h": ["[]"]}


@pytest.mark.parametrize(
    "typed", ["{histroy}", "{History}", "{ history }", "{message}", "{tags:a}", "{tag.a}", "{tag:}"]
)
@pytest.mark.parametrize("place", ["body", "headers"])
def test_a_near_miss_is_an_error(typed, place):
    settings = {"url": "http://127.0.0.1:1/{question}", place: {"a": typed}}
    with pytest.raises(InputError, match="Did you mean"):
        open_target(TargetSettings(**settings))


def test_a_tag_that_no_question_has_is_an_error():
    target = open_target(TargetSettings(url="http://127.0.0.1:1/{tag:whom}", ignore_history=True))
    with pytest.raises(InputError, match=r"no question has that tag.*who"):
        target.require([GOLDEN])


@pytest.mark.parametrize(
    "function",
    [
        lambda question, history: json.dumps(history),
        lambda question, turns, /: json.dumps(turns),
        lambda question, k=3, *, history=None: json.dumps(history),
    ],
)
def test_a_function_may_take_the_history(function):
    target = open_target(TargetSettings(), function)
    target.require([GOLDEN])

    assert json.loads(target.ask(GOLDEN).response) == TURNS


def test_a_function_that_takes_no_history_is_refused_a_conversation():
    target = open_target(TargetSettings(), lambda question, k=3: str(k))

    assert target.ask(GOLDEN).response == "3"
    with pytest.raises(InputError, match="ignore_history"):
        target.require([GOLDEN])
