"""A language model behind litellm that answers in the shape asked for."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ragsynth.errors import Deferred, TooLong, Unusable
from ragsynth.models import shortcut
from ragsynth.models.cutting import may_be_cut
from ragsynth.models.faults import Refused
from ragsynth.models.gateway import Gateway, Hosted, Kept, ModelCall, RefusesAll, record_of
from ragsynth.models.providers import Route, Tokens, litellm
from ragsynth.models.replies import read_reply, schema_of, without_counts
from ragsynth.progress import log
from ragsynth.protocols import Request, Shape
from ragsynth.records import digest

Messages = Sequence[dict[str, Any]]

# What a model may refuse, and the words by which its refusal is known. In the order given up.
_OPTIONS = {
    "temperature": ("temperature",),
    "max_tokens": ("max_tokens", "max_completion_tokens"),
    "json_schema": ("response_format", "schema", "structured", "grammar", "tool", "output_format"),
    "json_object": ("response_format", "json_object", "json mode", "mime"),
}
# Tokens of a reply, where one needs a bound: under a cap on cost, and where a provider reserves the
# most that a model could write against the user's quota.
_BOUND, _BOUND_WITH_REASONING = 2048, 16_384
_RESERVES = ("bedrock", "anthropic")
_NEEDS_ROOM = "needs room"
PROBE = [{"role": "user", "content": "Reply with the shortest JSON object that you can."}]


class Chat(Hosted):
    attempts = 2  # replies that may be asked for before one that does not fit is a failure
    is_deterministic = False

    def __init__(self, route: Route, gateway: Gateway, *, in_batches: bool = False) -> None:
        super().__init__(route, gateway)
        self._in_batches = in_batches

    def ask(self, request: Request[Shape]) -> Shape:
        limit = request.max_tokens or self._gateway.settings.max_tokens
        # The key holds what was meant, not what this model made us leave out.
        meant: dict[str, Any] = {"temperature": 0.0, "seed": None, "max_tokens": limit}
        meant |= {"options": options} if (options := self._options()) else {}
        asked = self.route.endpoint, self.name, request.messages, schema_of(request.shape), meant
        key = digest(*asked, 0, length=32)
        try:
            with self._gateway.turn(key):
                return self._answer(request, key, limit)
        except Deferred:
            if self._gateway.guessing and request.stand_in:
                return request.stand_in()
            raise

    def give_up(self, refusal: Refused) -> bool:
        """Goes on without the option that the refusal names. Returns False if it names none."""
        said = f"{refusal.parameter or refusal}".lower()
        named = (name for name, words in _OPTIONS.items() if any(word in said for word in words))
        for option in (name for name in named if name not in self.route.options):
            if self._is_news(option):
                instead = "max_completion_tokens in its place" if option == "max_tokens" else "none"
                log.warning(
                    "%s refuses %s, so it is sent %s. %s", self.name, option, instead, refusal
                )
                return True
        return False

    def _answer(self, request: Request[Shape], key: str, limit: int | None) -> Shape:
        """Only a usable reply is cached, so that a model which has recovered is asked again."""
        ledger, messages = self._gateway.ledger, request.messages
        if kept := ledger.recall(key):
            try:
                reply = self._read(request, kept)
            except (ValueError, TooLong, Unusable) as error:
                if self.is_deterministic:
                    raise Unusable(str(error)) from None
            else:
                ledger.account(record_of(request.step, self.route, key, kept, cached=True))
                return reply
        for attempt in range(self.attempts):
            kept = self._fetch(request, key + "x" * attempt, messages, limit)
            try:
                reply = self._read(request, kept)
            except ValueError as error:
                problem = error
                if kept["finish_reason"] == "length" and not limit:
                    self._learnt.add(_NEEDS_ROOM)
                again = f"\n\nAn earlier reply could not be used ({error}). Give the JSON alone."
                messages = _extended(request.messages, -1, again)
            else:
                ledger.remember(key, kept)
                return reply
        if self.is_deterministic:
            ledger.remember(key, kept)
        raise Unusable(f"no usable reply in {self.attempts} tries: {problem}")

    def _read(self, request: Request[Shape], kept: Kept) -> Shape:
        used = Tokens(*kept["usage"])
        is_ollama = self.route.provider.startswith("ollama") or ":11434" in self.route.endpoint
        if may_be_cut(request.messages[-1]["content"], used.prompt, fills_a_window=is_ollama):
            raise TooLong(
                f"too long for {self.name}: it counted {used.prompt:,} tokens of a longer prompt, "
                "and so may have cut it"
            )
        if kept.get("refusal") or kept["finish_reason"] in ("content_filter", "refusal"):
            why = kept.get("refusal") or "its content filter withheld the reply"
            raise Unusable(f"{self.name} refused to reply: {why[:200]}")
        if kept["finish_reason"] == "length":
            spent = f", after {used.reasoning:,} tokens of reasoning" if used.reasoning else ""
            raise ValueError(f"it was cut off{spent}")
        reply = read_reply(kept["text"], request.shape)
        if request.check:
            request.check(reply)
        return reply

    def _fetch(
        self, request: Request[Any], key: str, messages: Messages, limit: int | None
    ) -> Kept:
        while True:
            known = set(self._learnt)
            call = self._call(request.step, key, messages, schema_of(request.shape), limit)
            try:
                return self._gateway.fetch(call)
            except (Refused, RefusesAll) as fault:
                with self._gateway.turn(self.name):
                    if (self._learnt - known) & {*_OPTIONS}:  # given up by another thread since
                        continue
                    if isinstance(fault, Refused) or not self.give_up(fault.refusal):
                        raise

    def _call(
        self, step: str, key: str, messages: Messages, schema: dict[str, Any], limit: int | None
    ) -> ModelCall:
        route, arguments = self.route, self._arguments(step, messages, schema, limit)
        connection = {} if self._gateway.guessing else route.connection

        def send() -> Any:
            timeout = self._gateway.settings.timeout
            return shortcut.completion(route, arguments, timeout) or litellm().completion(
                **{"model": self.name, "timeout": timeout, "max_retries": 0, "drop_params": True}
                | connection
                | arguments
            )

        def probe() -> ModelCall:
            like = digest(self.name, route.endpoint, sorted(self._learnt), length=32)
            return self._call("probe", like, PROBE, schema, limit)

        # No tokeniser makes more tokens than there are bytes.
        size = len(json.dumps(arguments, ensure_ascii=False).encode(errors="replace"))
        most = Tokens(
            size, arguments.get("max_tokens") or arguments.get("max_completion_tokens", 0)
        )
        return ModelCall(step, route, key, arguments, send, keep, most, probe, self._in_batches)

    def _arguments(
        self, step: str, messages: Messages, schema: dict[str, Any], limit: int | None
    ) -> dict[str, Any]:
        refused, route = self._learnt, self.route
        arguments: dict[str, Any] = {} if "temperature" in refused else {"temperature": 0.0}
        if bound := limit or self._bound():
            arguments["max_completion_tokens" if "max_tokens" in refused else "max_tokens"] = bound
        fixed = messages[0]["content"] if messages[0]["role"] == "system" else ""
        is_cacheable = len(fixed.encode()) / 4 >= route.entry.get("prompt_cache_min_tokens", 1024)
        # The schema goes before the messages, so in a cached prefix it may not vary.
        schema = without_counts(schema) if is_cacheable else schema
        if "json_schema" not in refused:
            described = {"name": step, "schema": schema, "strict": True}
            arguments["response_format"] = {"type": "json_schema", "json_schema": described}
        else:
            messages = _extended(messages, 0, f"\n\nThe reply's JSON schema: {json.dumps(schema)}")
            if "json_object" not in refused:
                arguments["response_format"] = {"type": "json_object"}
        sent = [dict(message) for message in messages]
        if is_cacheable and (route.provider == "anthropic" or "claude" in self.name):
            mark = {"cache_control": {"type": "ephemeral"}}
            sent[0]["content"] = [{"type": "text", "text": sent[0]["content"], **mark}]
        return {"messages": sent, **arguments, **self._own_options()}

    def _own_options(self) -> dict[str, Any]:
        route, options = self.route, dict(self.route.options)
        if route.provider.startswith("ollama"):
            options["extra_body"] = {"truncate": False, "shift": False} | options.get(
                "extra_body", {}
            )
        # litellm would silently drop what its table does not list for this name, such as an alias.
        if standard := [
            name for name in options if name in litellm().OPENAI_CHAT_COMPLETION_PARAMS
        ]:
            taken = litellm().get_supported_openai_params(self.name) or ()
            if forced := [name for name in standard if name not in taken]:
                options["allowed_openai_params"] = forced
        return options

    def require(self) -> None:
        super().require()
        if self._is_news("what litellm drops") and "temperature" not in self.route.options:
            with suppress(Exception):  # it is only a note
                bare = self.name.removeprefix(f"{self.route.provider}/")
                sent = litellm().utils.get_optional_params(
                    bare, custom_llm_provider=self.route.provider, temperature=0.0, drop_params=True
                )
                if "temperature" not in sent:
                    log.info("%s takes no temperature, so its replies may vary.", self.name)

    def _bound(self) -> int | None:
        is_capped = self._gateway.settings.max_cost is not None
        if not (is_capped or self.route.provider.startswith(_RESERVES)):
            return None
        if self.route.reasoning_effort == "none" and _NEEDS_ROOM not in self._learnt:
            return _BOUND if is_capped else 2 * _BOUND
        most: int = self.route.entry.get("max_output_tokens") or _BOUND_WITH_REASONING
        return min(most, _BOUND_WITH_REASONING)


def _extended(messages: Messages, at: int, text: str) -> Messages:
    copies = [dict(message) for message in messages]
    copies[at]["content"] += text
    return copies


def keep(response: Any) -> Kept:
    if not response.choices:
        return {"text": "", "finish_reason": None}
    message = (choice := response.choices[0]).message
    own = getattr(message, "provider_specific_fields", None) or {}
    return {
        "text": message.content or "",
        "finish_reason": choice.finish_reason,
        "refusal": getattr(message, "refusal", None) or own.get("refusal"),
        "model": response.model,
    }
