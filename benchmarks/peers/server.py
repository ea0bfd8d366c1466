"""The mock OpenAI-compatible server, as a process. It prints its port and ends with its stdin.

A client's address is /CHANNEL/v1. Each channel has its own latency, fault and account.
"""

import asyncio
import base64
import json
import math
import random
import struct
import sys
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from benchmarks.peers.answers import REVERSE, answer, text_of
from benchmarks.peers.mishaps import PLAYABLE, Asked, Sent
from benchmarks.peers.workload import COSINE

DIMENSIONS = 1536
Response = tuple[int, dict[str, str], str]


def _vectors() -> dict[tuple[bool, str], str]:
    """A question's vector and a reverse question's, written once in each encoding."""
    draw = random.Random(0).gauss
    half = [draw(0, DIMENSIONS**-0.5) for _ in range(DIMENSIONS // 2)]
    # The second is at a right angle to the first, and as long.
    question, across = half + half, half + [-x for x in half]
    sine = math.sqrt(1 - COSINE**2)
    reverse = [COSINE * a + sine * b for a, b in zip(question, across, strict=True)]
    written = {}
    for is_reverse, vector in enumerate((question, reverse)):
        packed = base64.b64encode(struct.pack(f"<{DIMENSIONS}f", *vector)).decode()
        written[bool(is_reverse), "base64"] = json.dumps(packed)
        written[bool(is_reverse), "float"] = json.dumps([round(x, 9) for x in vector])
    return written


VECTORS = _vectors()


class Channel:
    def __init__(self, tool: str, latency: float, fault: str, detailed: bool) -> None:
        self.tool, self.latency, self.fault, self.detailed = tool, latency, fault, detailed
        self.steps: Counter[str] = Counter()
        self.calls: list[dict[str, Any]] = []
        self.embedding_calls = self.faults = self.hung = self.in_flight = self.peak = 0
        self.first = self.last = 0.0

    def account(self) -> dict[str, Any]:
        names = ("embedding_calls", "faults", "hung", "peak", "calls")
        totals = {"llm_calls": self.steps.total(), "span": self.last - self.first}
        return {name: getattr(self, name) for name in names} | totals

    async def serve(self, path: str, body: dict[str, Any]) -> Response | None:
        arrived = time.monotonic()
        self.first = self.first or arrived
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            response = self._embed(body) if path.endswith("embeddings") else self._chat(body)
            await asyncio.sleep(arrived + self.latency - time.monotonic())
            return response
        finally:
            self.in_flight -= 1
            self.last = time.monotonic()

    def _embed(self, body: dict[str, Any]) -> Response:
        self.embedding_calls += 1
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        encoding = body.get("encoding_format") or "float"
        vectors = (VECTORS[text.startswith(REVERSE), encoding] for text in texts)
        data = ",".join(
            f'{{"object":"embedding","index":{n},"embedding":{v}}}' for n, v in enumerate(vectors)
        )
        usage = json.dumps({"prompt_tokens": len(texts), "total_tokens": len(texts)})
        return 200, {}, f'{{"object":"list","model":"mock","usage":{usage},"data":[{data}]}}'

    def _chat(self, body: dict[str, Any]) -> Response | None:
        before = self.steps.total()
        unit, (step, good) = answer(self.tool, body["messages"], before)
        prompt = "\n".join(map(text_of, body["messages"]))
        contexts = len(unit.contexts_in(prompt)) if unit else 0
        seconds = time.monotonic() - self.first
        asked = Asked(body, step, good, contexts, before, self.steps[step], seconds)
        self.steps[step] += 1
        played = PLAYABLE[self.fault](asked)
        self.faults += played is not None
        sent = played or Sent(json.dumps(good))
        if self.detailed:
            paid = sent.status == 200 and not sent.hangs
            self.calls.append({"body": body, "reply": sent.content, "paid": paid})
        if sent.hangs:
            self.hung += 1
            return None
        if sent.status != 200:
            error = {"message": sent.content, "type": sent.code or "error", "code": sent.code}
            return sent.status, sent.headers, json.dumps({"error": error})
        # Rough, for the clients' own accounts. The benchmark counts tokens after the timed run.
        usage = {"prompt_tokens": len(prompt) // 4, "completion_tokens": len(sent.content) // 4}
        message = {"role": "assistant", "content": sent.content}
        completion = {
            "id": f"mock-{before}",
            "object": "chat.completion",
            "created": 0,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": sent.finish_reason}],
            "usage": usage | {"total_tokens": sum(usage.values())},
        }
        return 200, {}, json.dumps(completion)


CHANNELS: dict[str, Channel] = {}


async def respond(path: str, body: dict[str, Any]) -> Response | None:
    _, name, action = path.split("/", 2)
    if action == "open":
        CHANNELS[name] = Channel(**body)
    if action in ("open", "account"):
        return 200, {}, json.dumps(CHANNELS[name].account())
    return await CHANNELS[name].serve(action, body)


async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                request, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().splitlines()
                fields = dict(line.lower().split(":", 1) for line in lines if line)
                body = json.loads(await reader.readexactly(int(fields["content-length"])))
                response = await respond(request.split()[1], body)
                if response is None:
                    await reader.read()  # until the client gives up
                    return
                status, headers, text = response
                headers = headers | {
                    "Content-Type": "application/json",
                    "Content-Length": len(text),
                }
                head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
                writer.write(f"HTTP/1.1 {status} Mock\r\n{head}\r\n{text}".encode("ascii"))
                await writer.drain()
    finally:
        writer.close()


async def main() -> None:
    server = await asyncio.start_server(converse, "127.0.0.1", 0, backlog=512)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(main())
