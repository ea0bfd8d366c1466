"""A language model behind litellm that answers in the shape asked for."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ragsynth.errors import Deferred, Unusable
from ragsynth.models.faults import Refused
from ragsynth.models.gateway import Hosted, ModelCall
from ragsynth.models.providers import bookkeeping, litellm
from ragsynth.models.replies import read_reply, schema_of
from ragsynth.protocols import Request, Shape
from ragsynth.records import digest

Messages = Sequence[dict[str, str]]

# What a model may refuse, and the words by which its refusal is known. In the order given up.
_OPTIONS = {
    "temperature": ("temperature",),
    "json_schema": ("response_format", "schema", "structured", "grammar", "tool"),
    "json_object": ("response_format", "json_object", "json mode"),
}
_CAPPED_REPLY = 2048  # tokens; a cap on cost needs a bound on each reply


class Chat(Hosted):
    attempts = 2  # replies that may be asked for before one that does not fit is a failure

    def ask(self, request: Request[Shape]) -> Shape:
        messages = request.messages
        for attempt in range(self.attempts):
            try:
                kept = self._fetch(request, messages, attempt)
            except Deferred:
                if self._gateway.guessing and request.stand_in:
                    return request.stand_in()
                raise
            try:
                if kept["finish_reason"] == "length":
                    raise ValueError("it was cut off")
                reply = read_reply(kept["text"], request.shape)
                if request.check:
                    request.check(reply)
            except ValueError as error:
                problem = error
                again = f"\n\nAn earlier reply could not be used ({error}). Give the JSON alone."
                messages = _extended(request.messages, -1, again)
            else:
                return reply
        raise Unusable(f"no usable reply in {self.attempts} tries: {problem}")

    def _fetch(self, request: Request[Any], messages: Messages, attempt: int) -> dict[str, Any]:
        settings = self._gateway.settings
        schema = schema_of(request.shape)
        limit = request.max_tokens or settings.max_tokens
        parameters = {"temperature": 0.0, "seed": None, "max_tokens": limit}
        # The key holds what was meant, not what this model made us leave out.
        key = digest(self.endpoint(), self.name, messages, schema, parameters, attempt, length=32)
        if settings.max_cost is not None:
            parameters["max_tokens"] = limit or _CAPPED_REPLY
        probe = self._call("probe", "", {"messages": _PROBE, "max_tokens": 16})
        while True:
            refused = self._gateway.refused.get(self.name, frozenset())
            arguments = _arguments(request.step, messages, schema, parameters, refused)
            call = self._call(request.step, key, arguments, probe)
            if parameters["max_tokens"] != limit:  # a run with no cap might get the whole reply
                call = replace(call, is_final=lambda kept: kept["finish_reason"] != "length")
            try:
                return self._gateway.fetch(call)
            except Refused as refusal:
                said = str(refusal).lower()
                named = (o for o, words in _OPTIONS.items() if any(w in said for w in words))
                option = next((option for option in named if option not in refused), None)
                if option is None:
                    raise
                self._gateway.refused[self.name] = refused | {option}

    def _call(
        self, step: str, key: str, arguments: dict[str, Any], probe: ModelCall | None = None
    ) -> ModelCall:
        def send() -> Any:
            return litellm().completion(
                model=self.name,
                timeout=self._gateway.settings.timeout,
                max_retries=0,
                drop_params=True,
                **arguments,
                **bookkeeping(self.name, arguments["messages"]),
            )

        # No tokeniser makes more tokens than there are bytes.
        size = len(json.dumps(arguments, ensure_ascii=False).encode())
        most = size, arguments.get("max_tokens") or 0
        return ModelCall(step, self.name, key, arguments, send, _keep, most, probe)


_PROBE = [{"role": "user", "content": "Say OK."}]


def _arguments(
    step: str,
    messages: Messages,
    schema: dict[str, Any],
    parameters: dict[str, Any],
    refused: frozenset[str],
) -> dict[str, Any]:
    arguments = {k: v for k, v in parameters.items() if v is not None and k not in refused}
    if "json_schema" not in refused:
        described = {"name": step, "schema": schema, "strict": True}
        arguments["response_format"] = {"type": "json_schema", "json_schema": described}
    else:
        messages = _extended(messages, 0, f"\n\nThe reply's JSON schema: {json.dumps(schema)}")
        if "json_object" not in refused:
            arguments["response_format"] = {"type": "json_object"}
    return {"messages": [dict(message) for message in messages], **arguments}


def _extended(messages: Messages, at: int, text: str) -> Messages:
    copies = [dict(message) for message in messages]
    copies[at]["content"] += text
    return copies


def _keep(response: Any) -> dict[str, Any]:
    if not response.choices:
        return {"text": "", "finish_reason": None}
    choice = response.choices[0]
    return {"text": choice.message.content or "", "finish_reason": choice.finish_reason}
