"""The scripted server in the wire formats of each provider, with their batch APIs."""

import json
import random
import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from tests.support.model_server import Handler, ModelServer, Raw, vector


@dataclass
class Batch:
    lines: list
    place: str = ""  # for Bedrock: the job's settings
    results: list | None = None


def chat(system, user, wire):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    return {"messages": messages, "wire": wire}


def text_of(blocks):
    return blocks if isinstance(blocks, str) else "".join(block["text"] for block in blocks)


class ProviderServer(ModelServer):
    """A request's own body is `asked.body["wire"]`. Batches end once `ready` is true."""

    def __init__(self):
        super().__init__(_Handler)
        self.root = self.url.removesuffix("/v1")
        self.requests, self.files, self.batches = [], {}, {}
        self.ready, self.expires = lambda: True, lambda line: False

    def direct(self):
        return [
            path for path, _ in self.requests if re.search("completions|messages$|converse", path)
        ]

    def anthropic(self, wire):
        user = text_of(wire["messages"][-1]["content"])
        raw = self.answer(chat(text_of(wire.get("system", "")), user, wire))
        if raw.status != 200:
            return raw, raw.body
        block, ended = {"type": "text", "text": raw.content}, "end_turn"
        if "tools" in wire and raw.finish_reason == "stop":
            block = {"type": "tool_use", "id": "t", "name": wire["tools"][0]["name"]}
            block, ended = block | {"input": json.loads(raw.content)}, "tool_use"
        ended = {"length": "max_tokens", "stop": ended}.get(raw.finish_reason, raw.finish_reason)
        usage = dict(zip(("input_tokens", "output_tokens"), raw.usage.values(), strict=False))
        usage |= {name: count for name, count in raw.usage.items() if name.startswith("cache_")}
        message = {"id": "m", "type": "message", "role": "assistant", "model": wire.get("model")}
        return raw, message | {"content": [block], "stop_reason": ended, "usage": usage}

    def ended(self, batch_id, result):
        """Returns the batch's result lines, in any order, or None while it runs."""
        batch = self.batches[batch_id]
        if batch.results is None and self.ready():
            batch.results = list(map(result, batch.lines))
            random.Random(0).shuffle(batch.results)
        return batch.results

    def openai_line(self, line):
        if self.expires(line):
            error = {"code": "batch_expired", "message": "The completion window expired."}
            return {"custom_id": line["custom_id"], "response": None, "error": error}
        raw = self.answer(line["body"])
        response = {"status_code": raw.status, "body": self.completion(raw, line["body"]["model"])}
        return {"custom_id": line["custom_id"], "response": response, "error": None}

    def anthropic_line(self, line):
        result = {"type": "expired"}
        if not self.expires(line):
            raw, body = self.anthropic(line["params"])
            result = {"type": "succeeded", "message": body}
            result = result if raw.status == 200 else {"type": "errored", "error": body}
        return {"custom_id": line["custom_id"], "result": result}

    def bedrock_line(self, line):
        if self.expires(line):
            return line | {"error": {"errorCode": 503, "errorMessage": "Unavailable."}}
        return line | {"modelOutput": self.anthropic(line["modelInput"])[1]}


def _jsonl(lines):
    return "\n".join(map(json.dumps, lines)).encode()


def _records(content):
    return [json.loads(line) for line in content.splitlines() if line.startswith(b'{"')]


class _Handler(Handler):
    def do_POST(self):
        server, path = self.server, self.noted()
        if path.endswith("/files"):
            server.files[name := f"file-{len(server.files)}"] = self.content()
            file = {"id": name, "object": "file", "bytes": 1, "created_at": 1, "filename": "f"}
            return self.reply(Raw(), file | {"purpose": "batch", "status": "processed"})
        wire = json.loads(self.content())
        name = f"batch{len(server.batches):07}"
        if path.endswith("/messages/batches"):
            server.batches[name] = Batch(wire["requests"])
            return self.reply(Raw(), {"id": name, "processing_status": "in_progress"})
        if path.endswith("/batches"):
            server.batches[name] = Batch(_records(server.files[wire["input_file_id"]]))
            return self.reply(Raw(), self.openai_batch(name, None))
        if path.endswith("/model-invocation-job"):
            source = wire["inputDataConfig"]["s3InputDataConfig"]["s3Uri"].removeprefix("s3:/")
            server.batches[name] = Batch(_records(server.files[source]), wire)
            return self.reply(Raw(), {"jobArn": _ARN + name})
        if path.endswith("/messages"):
            return self.reply(*server.anthropic(wire))
        if path.endswith("/invoke"):  # Amazon Titan's embeddings
            found = {"embedding": list(map(float, vector(wire["inputText"])))}
            return self.reply(Raw(), found | {"inputTextTokenCount": 1})
        for ending, speak in {
            ":generateContent": self.gemini,
            "/api/chat": self.ollama,
            "/api/generate": self.ollama,
            "/converse": self.converse,
        }.items():
            if path.endswith(ending):
                return self.reply(*speak(wire))
        return self.reply(Raw(status=404), {}) if "/api/" in path else self.openai(wire)

    def do_PUT(self):
        self.server.files[self.noted()] = self.content()
        self.reply(Raw(), b"")

    def do_GET(self):
        server, path = self.server, self.noted()
        name = re.search(r"batch\d{7}", path)[0]
        if "/messages/batches/" in path:
            lines = server.ended(name, server.anthropic_line)
            state = {"id": name, "processing_status": "ended" if lines else "in_progress"}
            return self.reply(Raw(), _jsonl(lines) if path.endswith("/results") else state)
        if "/model-invocation-job/" in path:
            lines = server.ended(name, server.bedrock_line)
            job = {"jobArn": _ARN + name, "status": "Completed" if lines else "InProgress"}
            return self.reply(Raw(), server.batches[name].place | job | {"submitTime": 1})
        if path.endswith(".out"):
            return self.reply(Raw(), _jsonl(server.batches[name].results))
        lines = server.ended(name, server.openai_line)
        if path.endswith("/content"):
            good = [(line["response"] or {}).get("status_code") == 200 for line in lines]
            wanted = (line for line, ok in zip(lines, good, strict=True) if ok == ("out" in path))
            return self.reply(Raw(), _jsonl(wanted))
        return self.reply(Raw(), self.openai_batch(name, lines))

    def noted(self):
        self.server.requests.append((self.path, self.headers))
        return unquote(urlsplit(self.path).path)

    def openai_batch(self, name, lines):
        batch = {"id": name, "object": "batch", "endpoint": "/v1/chat/completions", "created_at": 1}
        batch |= {"input_file_id": "f", "completion_window": "24h", "status": "in_progress"}
        files = {"output_file_id": f"out-{name}", "error_file_id": f"err-{name}"}
        return batch | files | {"status": "completed"} if lines else batch

    def gemini(self, wire):
        system = text_of(wire.get("system_instruction", {}).get("parts", ""))
        raw = self.server.answer(chat(system, text_of(wire["contents"][-1]["parts"]), wire))
        ended = {"stop": "STOP", "length": "MAX_TOKENS"}.get(raw.finish_reason, "SAFETY")
        content = {"role": "model", "parts": [{"text": raw.content}]}
        sent, written = raw.usage.values()
        usage = {"promptTokenCount": sent, "candidatesTokenCount": written}
        reply = {"candidates": [{"content": content, "finishReason": ended}]}
        return raw, raw.body or reply | {
            "usageMetadata": usage | {"totalTokenCount": sent + written}
        }

    def ollama(self, wire):
        user = (
            wire.get("prompt", "").rpartition("### User:\n")[2] or wire["messages"][-1]["content"]
        )
        raw = self.server.answer(chat("", user, wire))
        reply = {"model": wire["model"], "done": True, "done_reason": raw.finish_reason}
        reply |= dict(zip(("prompt_eval_count", "eval_count"), raw.usage.values(), strict=True))
        message = {"role": "assistant", "content": raw.content}
        return raw, raw.body or reply | {"message": message, "response": raw.content}

    def converse(self, wire):
        user = text_of(wire["messages"][-1]["content"])
        system = "".join(block.get("text", "") for block in wire.get("system", ()))
        raw = self.server.answer(chat(system, user, wire))
        sent, written = raw.usage.values()
        return raw, raw.body or {
            "output": {"message": {"role": "assistant", "content": [{"text": raw.content}]}},
            "stopReason": {"stop": "end_turn", "length": "max_tokens"}.get(raw.finish_reason),
            "usage": {"inputTokens": sent, "outputTokens": written, "totalTokens": sent + written},
        }


_ARN = "arn:aws:bedrock:us-east-1:123456789012:model-invocation-job/"
