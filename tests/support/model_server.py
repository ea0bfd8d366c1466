"""A scripted OpenAI-compatible server on loopback. It judges and writes by word overlap."""

import json
import re
import threading
import time
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ragsynth.text.sentences import sentences
from ragsynth.text.terms import numbers
from ragsynth.text.words import content_words
from tests.support import scripted_writer

DIMENSIONS = 256


@dataclass
class Asked:
    """One chat request."""

    step: str
    material: dict
    body: dict
    at: float = field(default_factory=time.monotonic)


@dataclass
class Raw:
    """A reply as the server sends it, for playing faults."""

    content: str = ""
    finish_reason: str = "stop"
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    body: object = None  # the whole of it, in place of the usual
    usage: dict = field(default_factory=dict)


def holds(claim, texts):
    words = set(content_words(claim))
    return len(words & set(content_words(" ".join(texts)))) >= 0.8 * len(words)


def finding(verdict):
    """It fits our prompts' shape, and that of a user's own."""
    return {
        "reason": "scripted",
        "verdict": verdict,
        "stance": "supported" if verdict else "absent",
    }


def stance(claim, texts):
    """A claim is contradicted where all but its numbers hold."""
    if declines(claim):
        return finding(False) | {"stance": "no_fact"}
    wordy = re.sub(r"\b\d+\b", "", claim)
    if numbers(claim) - numbers(" ".join(texts)) and holds(wordy, texts):
        return finding(False) | {"stance": "contradicted"}
    return finding(holds(claim, texts))


def declines(response):
    return "don't know" in response


def claims(material):
    said = sentences(material["response"])
    made = [sentence for sentence in said if not declines(sentence)]
    parts = [{"asked": "", "outcome": "declined" if declines(s) else "answered"} for s in said]
    return {"claims": made, "declines": not made, "parts": parts, **facts(material)}


def facts(material):
    wanted = material.get("facts", {}).values()
    return {"facts": [stance(fact, [material["response"]]) for fact in wanted]}


def support(material):
    return {"verdicts": [stance(c, material["contexts"]) for c in material["claims"].values()]}


def retrieval(material):
    statements, contexts = material["statements"].values(), material["contexts"].values()
    return {
        "contexts": [finding(any(holds(s, [text]) for s in statements)) for text in contexts],
        "statements": [stance(statement, contexts) for statement in statements],
    }


def citations(material):
    contexts = material["contexts"]
    return {
        "sentences": [
            {
                "is_claim": not declines(each["text"]),
                "supported_by": [
                    n for n in each["cites"] if holds(each["text"], [contexts[str(n)]])
                ],
            }
            for each in material["sentences"].values()
        ]
    }


def questions(material):
    response = material["response"]
    written = [f"{word} {response}?" for word in ("What", "Which", "How")]
    return {"questions": written, "noncommittal": declines(response)}


SCRIPTS = {
    each.__name__: each for each in (claims, facts, support, retrieval, citations, questions)
}


def vector(text):
    counts = Counter(zlib.crc32(word.encode()) % DIMENSIONS for word in content_words(text) or "?")
    return [float(counts[at]) for at in range(DIMENSIONS)]


class ModelServer(ThreadingHTTPServer):
    """Set `script(asked)` to return a dict, a Raw, or None for the usual reply."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, handler=None):
        super().__init__(("127.0.0.1", 0), handler or Handler)
        self.served_by = None
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.scripts = SCRIPTS | scripted_writer.SCRIPTS
        self.script = lambda asked: None
        self.asked = []
        self.embedded = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def steps(self):
        return Counter(asked.step for asked in self.asked)

    def usual(self, asked):
        return self.scripts.get(asked.step, lambda material: {})(asked.material)

    def answer(self, body):
        """Takes a chat request in OpenAI's shape."""
        asked = _step(body)
        self.asked.append(asked)
        raw = self.script(asked) or self.usual(asked)
        if not isinstance(raw, Raw):
            raw = Raw(json.dumps(raw, ensure_ascii=False))
        time.sleep(raw.delay)
        sent, written = (len(re.findall(r"\w+", str(part))) for part in (body, raw.content))
        return replace(raw, usage={"prompt_tokens": sent, "completion_tokens": written} | raw.usage)

    def completion(self, raw, model):
        if raw.status != 200:
            return raw.body or {"error": {"message": raw.content, "type": "error"}}
        message = {"role": "assistant", "content": raw.content} | (raw.body or {})
        return {
            "id": "scripted",
            "object": "chat.completion",
            "model": self.served_by or model,
            "choices": [{"index": 0, "message": message, "finish_reason": raw.finish_reason}],
            "usage": raw.usage,
        }

    def handle_error(self, request, client_address):
        with suppress(ConnectionError):  # tests kill their clients
            raise


def _step(body):
    """By the schema's name or, for a model that takes none, by the material's keys."""
    content = body["messages"][-1]["content"]
    material = json.JSONDecoder().raw_decode(content)[0] if content.startswith("{") else {}
    by_keys = {
        ("question", "response"): "claims",
        ("question", "response", "facts"): "claims",
        ("question", "sentences", "contexts"): "citations",
        ("contexts", "claims"): "support",
        ("question", "statements", "contexts"): "retrieval",
        ("response",): "questions",
    }
    name = body.get("response_format", {}).get("json_schema", {}).get("name")
    return Asked(name or by_keys.get(tuple(material), "probe"), material, body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.openai(json.loads(self.content()))

    def content(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def openai(self, body):
        if "/embeddings" in self.path:
            self.server.embedded.append(body["input"])
            data = [{"index": n, "embedding": vector(t)} for n, t in enumerate(body["input"])]
            usage = {"prompt_tokens": len(data), "total_tokens": len(data)}
            return self.reply(Raw(), {"data": data, "model": body["model"], "usage": usage})
        raw = self.server.answer(body)
        return self.reply(raw, self.server.completion(raw, body["model"]))

    def reply(self, raw, value):
        data = value if isinstance(value, bytes) else json.dumps(value, indent=1).encode()
        self.send_response(raw.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(data), **raw.headers}
        for name, header in headers.items():
            self.send_header(name, str(header))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
