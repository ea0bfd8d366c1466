import asyncio
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

from ragsynth.errors import InputError, Stopped
from ragsynth.records import Golden
from ragsynth.settings.target import TargetSettings
from ragsynth.target import open_target, probe


@dataclass
class Hit:
    id: object
    text: str


class SdkResult:
    def __init__(self):
        self.answer, self.contexts, self._client = "a", np.array(["c"]), threading.Lock()


def ask(function, **settings):
    return open_target(TargetSettings(**settings), function).ask(Golden("", "Why?"))


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("a", ("a", None, None)),
        (("a", ["c"]), ("a", ("c",), None)),
        ((None, ("c", "d")), (None, ("c", "d"), None)),
        (("a", [Hit(np.int64(7), "c")]), ("a", ("c",), ("7",))),
        ({"answer": "a", "contexts": [], "score": float("nan")}, ("a", (), ())),
        (SdkResult(), ("a", ("c",), None)),
        (("a\ud83d", ["\udc00"]), ("a\ufffd", ("\ufffd",), None)),
    ],
    ids=range(7),
)
def test_what_a_function_may_return(result, expected):
    async def later(question):
        return result

    for reply in (ask(lambda question: result), ask(later)):
        assert reply.error is None
        assert (reply.response, reply.retrieved_contexts, reply.retrieved_context_ids) == expected


def test_expressions_apply():
    assert ask(lambda question: {"out": question}, answer="out").response == "Why?"
    assert ask(lambda question: {"out": question}).fault == "mapping"
    assert "null" in ask(lambda question: ("a", None)).error


def test_async_calls_share_one_loop_also_from_inside_another():
    async def which_loop(question):
        return str(id(asyncio.get_running_loop()))

    async def notebook():
        return target.ask(Golden("", "Why?"))

    target = open_target(TargetSettings(), which_loop)
    with ThreadPoolExecutor(4) as pool:
        replies = [
            *pool.map(target.ask, [Golden("", q) for q in "abcdefgh"]),
            asyncio.run(notebook()),
        ]
    assert {reply.error for reply in replies} == {None}
    assert len({reply.response for reply in replies}) == 1


@pytest.mark.parametrize("error", [ValueError, SystemExit, TimeoutError])
def test_an_exception_is_a_scrubbed_fault(error, monkeypatch):
    def fail(question):
        raise error("bad key abc-123-def")

    async def fail_later(question):
        fail(question)

    monkeypatch.setenv("SDK_API_KEY", "abc-123-def")
    for reply in (ask(fail), ask(fail_later)):
        assert error.__name__ in reply.error and "bad key" in reply.error
        assert "abc-123" not in reply.error


def test_a_function_that_hangs_times_out():
    release = threading.Event()
    assert "target.timeout" in ask(lambda question: release.wait(), timeout=0.05).error
    release.set()


def test_an_async_function_is_cancelled_at_the_timeout():
    ended = threading.Event()

    async def hang(question):
        try:
            await asyncio.Event().wait()
        finally:
            ended.set()

    assert "target.timeout" in ask(hang, timeout=0.05).error
    assert ended.wait(30)


def test_the_reply_limit_holds():
    assert "target.max_reply_mb" in ask(lambda question: "a" * 2000, max_reply_mb=0.001).error


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    (tmp_path / "my_rag.py").write_text(
        "def ask(q): return q.upper()\ndef three(a, b, c): pass\nn = 1"
    )
    (tmp_path / "broken_rag.py").write_text("import a_missing_sdk")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("my_rag", None)


@pytest.mark.parametrize("url", ["my_rag:ask", "my_rag.py:ask"])
def test_a_module_in_the_working_directory(workspace, url):
    raw, reply = probe(TargetSettings(url=url), Golden("", "why?"))
    assert (raw, reply.response) == ('{"answer": "WHY?"}', "WHY?")


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("no_such_rag:ask", "no_such_rag"),
        ("my_rag:absent", "absent"),
        ("broken_rag:ask", "a_missing_sdk"),
        ("my_rag:three", "one argument"),
        ("my_rag:n", "must be a function"),
    ],
)
def test_a_function_that_cannot_be_used(workspace, url, message):
    with pytest.raises(InputError, match=message):
        open_target(TargetSettings(url=url))


def test_a_halted_run_does_not_wait_for_a_target_that_hangs():
    halt, never = threading.Event(), threading.Event()
    target = open_target(TargetSettings(), lambda question: halt.set() or never.wait(), halt)

    with pytest.raises(Stopped):
        target.ask(Golden("", "Why?"))
