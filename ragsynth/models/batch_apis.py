"""The providers' batch APIs: each takes many calls at once, and gives their results hours later."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import httpx

from ragsynth.errors import InputError, Stopped
from ragsynth.models.gateway import Kept, ModelCall, tokens_of
from ragsynth.models.llm import keep
from ragsynth.models.providers import Route, Tokens, as_sent, litellm

_CHAT = "/v1/chat/completions"

# By the call's key: a reply as we keep it, or a `status` and an `error`. Some may be missing.
Results = dict[str, Kept]


class Limits(NamedTuple):
    most_lines: int
    most_bytes: int
    fewest_lines: int = 1


class BatchApi(Protocol):
    limits: ClassVar[Limits]

    def line(self, call: ModelCall) -> bytes: ...

    def submit(self, lines: Sequence[bytes]) -> str:
        """Returns the batch's id."""

    def results(self, batch_id: str) -> Results | None:
        """Returns None while the batch has not ended."""


class OpenAiBatches:
    limits: ClassVar[Limits] = Limits(50_000, 190_000_000)

    def __init__(self, route: Route, timeout: float) -> None:
        self._route = route
        self._given = {"custom_llm_provider": route.provider, "timeout": timeout, "max_retries": 0}
        self._given |= route.connection

    def line(self, call: ModelCall) -> bytes:
        return _json(
            {"custom_id": call.key, "method": "POST", "url": _CHAT, "body": self._body(call)}
        )

    def submit(self, lines: Sequence[bytes]) -> str:
        content = "ragsynth.jsonl", b"\n".join(lines), "application/jsonl"
        file = litellm().create_file(file=content, purpose="batch", **self._given)
        return str(litellm().create_batch("24h", _CHAT, file.id, **self._given).id)

    def results(self, batch_id: str) -> Results | None:
        batch = litellm().retrieve_batch(batch_id, **self._given)
        if batch.status == "failed":
            why = batch.errors or (batch.metadata or {}).get("failure_message")
            raise BatchFailed(f"{self._route.name} did not take the batch {batch_id}: {why}")
        if batch.status not in ("completed", "expired", "cancelled"):
            return None
        files = filter(None, (batch.output_file_id, batch.error_file_id))
        contents = (litellm().file_content(file, **self._given).content for file in files)
        return dict(self._result(line) for content in contents for line in _lines(content))

    def _body(self, call: ModelCall) -> dict[str, Any]:
        """The lines of a file go untranslated, so litellm is asked what it would have sent."""
        body: dict[str, Any] = _as_sent(call)["raw_request_body"]
        return body

    def _result(self, line: dict[str, Any]) -> tuple[str, Kept]:
        response = line.get("response") or {}
        if response.get("status_code") == 200:
            return line["custom_id"], _from_openai(response["body"])
        error = response.get("body") or line.get("error")
        return line["custom_id"], {"status": response.get("status_code"), "error": error}


class BedrockBatches(OpenAiBatches):
    """litellm carries OpenAI's calls to S3 and Bedrock. A result is in the model's own shape."""

    limits: ClassVar[Limits] = Limits(50_000, 900_000_000, fewest_lines=100)

    def __init__(self, route: Route, timeout: float) -> None:
        super().__init__(route, timeout)
        self._given.pop("api_base", None)  # that of the runtime, which serves no batch
        own = {name: v for name, v in route.options.items() if name.startswith(("aws_", "s3_"))}
        self._given |= {"model": route.name.replace("converse/", ""), **own}
        for name in ("s3_bucket_name", "aws_batch_role_arn"):
            variable = f"AWS_{name.removeprefix('aws_').upper()}"
            if not (name in own or os.environ.get(variable)):
                raise InputError(f"--batch on Bedrock needs {variable}.")

    def _body(self, call: ModelCall) -> dict[str, Any]:
        own = {k: v for k, v in call.arguments.items() if not k.startswith(("aws_", "s3_"))}
        return {"model": self._given["model"], **own}

    def _result(self, line: dict[str, Any]) -> tuple[str, Kept]:
        if "recordId" not in line:
            return super()._result(line)
        if (output := line.get("modelOutput")) is None:
            error = line.get("error") or {}
            fault = {
                "status": int(error.get("errorCode") or 500),
                "error": error.get("errorMessage"),
            }
            return line["recordId"], fault
        read = _from_openai if "choices" in output else _from_blocks
        return line["recordId"], read(output)


class AnthropicBatches:
    limits: ClassVar[Limits] = Limits(100_000, 240_000_000)

    def __init__(self, route: Route, timeout: float) -> None:
        base = (route.address or "https://api.anthropic.com").rstrip("/")
        self._url = base.removesuffix("/messages").removesuffix("/v1") + "/v1/messages/batches"
        key = route.connection.get("api_key") or os.environ.get("ANTHROPIC_API_KEY", "")
        self._headers = {"x-api-key": key, "anthropic-version": "2023-06-01"}
        self._headers |= {
            "content-type": "application/json",
            **route.options.get("extra_headers", {}),
        }
        self._timeout = timeout

    def line(self, call: ModelCall) -> bytes:
        sent = _as_sent(call)
        if beta := sent["raw_request_headers"].get("anthropic-beta"):
            self._headers["anthropic-beta"] = beta
        return _json({"custom_id": call.key, "params": sent["raw_request_body"]})

    def submit(self, lines: Sequence[bytes]) -> str:
        return str(self._send("POST", "", b'{"requests":[%s]}' % b",".join(lines)).json()["id"])

    def results(self, batch_id: str) -> Results | None:
        if self._send("GET", f"/{batch_id}").json()["processing_status"] != "ended":
            return None
        # Not its `results_url`, so that the key goes to no address but the user's.
        lines = _lines(self._send("GET", f"/{batch_id}/results").content)
        return {line["custom_id"]: self._result(line["result"]) for line in lines}

    def _result(self, result: dict[str, Any]) -> Kept:
        if result["type"] == "succeeded":
            return _from_blocks(result["message"])
        is_ours = "invalid_request" in json.dumps(result)
        return {"status": 400 if is_ours else None, "error": result.get("error", result["type"])}

    def _send(self, method: str, path: str, content: bytes | None = None) -> httpx.Response:
        options: dict[str, Any] = {"headers": self._headers, "timeout": self._timeout}
        return httpx.request(
            method, self._url + path, content=content, **options
        ).raise_for_status()


class BatchFailed(Stopped):
    """The provider ended a batch without running it."""


def batch_api(route: Route, timeout: float) -> BatchApi:
    apis: dict[str, Any] = {
        "openai": OpenAiBatches,
        "anthropic": AnthropicBatches,
        "bedrock": BedrockBatches,
    }
    if route.provider not in apis:
        raise InputError(
            f"--batch needs a judge at {', '.join(apis)}, and {route.name} has no batch API here."
        )
    api: BatchApi = apis[route.provider](route, timeout)
    return api


def _as_sent(call: ModelCall) -> dict[str, Any]:
    sent = as_sent(call.route, call.arguments)
    if "messages" not in (sent.get("raw_request_body") or {}):
        raise InputError(
            f"--batch cannot carry the calls to {call.route.name}: {sent.get('error')}"
        )
    return sent


def _from_openai(body: dict[str, Any]) -> Kept:
    response = litellm().ModelResponse(**body)
    return {**keep(response), "usage": list(tokens_of(response))}


def _from_blocks(message: dict[str, Any]) -> Kept:
    """Reads Anthropic's message, or Bedrock's. A schema may be answered by a tool's call."""
    blocks = message.get("output", {}).get("message", message)["content"]
    texts = (b.get("text") or json.dumps(b.get("toolUse", b).get("input", "")) for b in blocks)
    usage = {name.replace("_", "").lower(): count for name, count in message["usage"].items()}
    fresh, written, read, stored = (
        usage.get(f"{name}tokens") or 0
        for name in ("input", "output", "cachereadinput", "cachecreationinput")
    )
    ended = message.get("stop_reason") or message.get("stopReason")
    return {
        "text": "".join(texts),
        "finish_reason": "length" if ended == "max_tokens" else ended,
        "model": message.get("model"),
        "usage": list(Tokens(fresh + read + stored, written, read, stored)),
    }


def _lines(content: bytes) -> Iterator[dict[str, Any]]:
    return map(json.loads, filter(bytes.strip, content.split(b"\n")))


def _json(value: object) -> bytes:
    return json.dumps(value).encode()
