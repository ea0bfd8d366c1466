from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from ragsynth.errors import InputError
from ragsynth.records import Chunk, Golden
from ragsynth.settings.target import TargetSettings
from ragsynth.target import open_target
from ragsynth.target.sample_rag import SampleRag, serve

TEXTS = {
    "refunds": "# Refunds\n\nHow long do refunds take?\n\nWe are open daily. Refunds take 30 days.",
    "warranty": "The battery has a warranty of two years. Refunds do not cover it.",
    "ja": "本製品は防水です。保証期間は二年間です。",
    "rule": "---",
}
CHUNKS = [Chunk(name, name, "hash", 0, len(text), text) for name, text in TEXTS.items()]


@pytest.fixture(scope="module")
def url():
    with serve(SampleRag(CHUNKS)) as address:
        yield address


@pytest.mark.parametrize(
    ("question", "answer", "best"),
    [
        ("How long do refunds take?", "Refunds take 30 days.", "refunds"),
        ("保証期間はどのくらいですか？", "保証期間は二年間です。", "ja"),
    ],
)
def test_it_answers_with_a_sentence_of_the_best_passage(question, answer, best):
    reply = SampleRag(CHUNKS, top_k=1).answer(question)
    assert reply == {"answer": answer, "contexts": [{"id": best, "text": TEXTS[best]}]}


@pytest.mark.parametrize("chunks", [CHUNKS, []])
@pytest.mark.parametrize(
    ("question", "answer"),
    [("Who won Wimbledon?", "I don't know"), ("?", "I don't know"), ("天気は？", "わかりません")],
)
def test_it_declines_when_nothing_matches(chunks, question, answer):
    reply = SampleRag(chunks).answer(question)
    assert reply["answer"].startswith(answer)
    assert reply["contexts"] == []


def test_it_is_a_default_target_on_any_path(url):
    target = open_target(TargetSettings(url=url + "/any/path"))
    with ThreadPoolExecutor(16) as pool:
        replies = list(
            pool.map(target.ask, [Golden("", q) for q in ["Do refunds cover the battery?"] * 32])
        )
    assert {reply.retrieved_context_ids for reply in replies} == {("warranty", "refunds")}


@pytest.mark.parametrize("body", [b"", b"\xff", b"[]", b'{"question": 1}', b'{"question": " "}'])
def test_a_bad_request_gets_400(url, body):
    response = httpx.post(url, content=body, trust_env=False)
    assert response.status_code == 400
    assert "question" in response.json()["error"]


def test_get_gets_405(url):
    assert httpx.get(url, trust_env=False).status_code == 405


def test_a_port_that_cannot_be_used(url):
    for port in (httpx.URL(url).port, 70_000):
        with pytest.raises(InputError, match=f"port {port}"), serve(SampleRag([]), port):
            pass
