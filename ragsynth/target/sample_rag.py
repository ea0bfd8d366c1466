"""Serves a small real RAG system, as a first target and baseline: BM25 and an extractive answer."""

import json
import math
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

from ragsynth.errors import InputError
from ragsynth.records import Chunk
from ragsynth.text.search import KeywordIndex
from ragsynth.text.sentences import sentences
from ragsynth.text.words import content_words, language

_DECLINE = "I don't know. The documents do not contain this information."
_DECLINE_JA = "わかりません。文書にはその情報がありません。"
_MAX_REQUEST_BYTES = 1_000_000
_USAGE = 'POST a JSON body such as {"question": "..."}.'


class SampleRag:
    def __init__(self, chunks: Sequence[Chunk], top_k: int = 3) -> None:
        if top_k < 1:
            raise InputError(f"top-k must be at least 1, not {top_k}.")
        self._chunks = list(chunks)
        self._top_k = top_k
        passages = [f"{chunk.heading}\n{chunk.text}" for chunk in chunks]
        self._index = KeywordIndex(passages)
        self._frequency = Counter(word for text in passages for word in set(content_words(text)))

    def answer(self, question: str) -> dict[str, Any]:
        hits = self._index.search(question, self._top_k)
        found = [(self._chunks[at], score / hits[0][1]) for at, score in hits]
        decline = _DECLINE_JA if language(question) == "ja" else _DECLINE
        return {
            "answer": self._best_sentence(question, found) or decline,
            "contexts": [{"id": chunk.chunk_id, "text": chunk.text} for chunk, _ in found],
        }

    def _best_sentence(self, question: str, found: list[tuple[Chunk, float]]) -> str | None:
        """Picks the sentence with most of the question's rare words, favouring better passages."""
        asked = set(content_words(question))
        best, best_score = None, 0.0
        for chunk, relevance in found:
            headings = chunk.heading.split(" > ")
            in_heading = asked.intersection(content_words(chunk.heading))
            for sentence in sentences(chunk.text):
                if sentence.startswith("#") or sentence in headings:
                    continue
                shared = asked.intersection(content_words(sentence))
                score = relevance * (self._weight(shared) + self._weight(in_heading - shared) / 2)
                if sentence.endswith(("?", "？")):
                    score /= 10  # a FAQ's own question matches best and answers nothing
                if score > best_score:
                    best, best_score = sentence, score
        return best

    def _weight(self, words: set[str]) -> float:
        return math.fsum(math.log1p(len(self._chunks) / (1 + self._frequency[w])) for w in words)


@contextmanager
def serve(rag: SampleRag, port: int = 0, host: str = "127.0.0.1") -> Iterator[str]:
    """Yields the URL. Port 0 takes any free one."""
    try:
        server = _Server((host, port), _Handler)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}. "
            "Choose another with --port."
        ) from None
    server.rag = rag
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{host}:{server.server_address[1]}"
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    request_queue_size = 512  # the default of 5 drops connections under a concurrent run
    rag: SampleRag

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's own also asks DNS for a name, which can stall


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30

    def handle(self) -> None:
        with suppress(ConnectionError):  # the client gave up
            super().handle()

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            self._send(411, {"error": f"Content-Length is missing. {_USAGE}"})
        elif int(length) > _MAX_REQUEST_BYTES:
            self._send(413, {"error": f"The limit is {_MAX_REQUEST_BYTES:,} bytes."})
        elif question := _question(self.rfile.read(int(length))):
            self._send(200, self.server.rag.answer(question))
        else:
            self._send(400, {"error": _USAGE})

    def do_GET(self) -> None:
        self._send(405, {"error": _USAGE})

    do_HEAD = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """A line for each request would tear up the progress bar of a run in the same process."""

    def _send(self, status: int, body: dict[str, Any]) -> None:
        data = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Allow", "POST")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)


def _question(body: bytes) -> str | None:
    try:
        question = json.loads(body)["question"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return question.strip() if isinstance(question, str) else None
