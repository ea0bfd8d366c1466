"""A route is a hosted model's name with its settings: its provider, address, key and price."""

import logging
import os
import threading
from copy import deepcopy
from datetime import date
from functools import cache, cached_property
from importlib.util import find_spec
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ragsynth.errors import InputError
from ragsynth.progress import log
from ragsynth.settings import LOCAL, Settings
from ragsynth.settings.api import ApiSettings
from ragsynth.settings.root import Price
from ragsynth.settings.secrets import expand, map_text

EXAMPLE_MODEL = "openai/gpt-6-luna"
_NOTICE = 60  # days before a model's end

_importing = threading.Lock()
# These can sign in with no variable at all: an instance role, a key file, a token.
_AMBIENT_CREDENTIALS = ("bedrock", "sagemaker", "vertex_ai", "azure")
# These are someone's own server. With no address, litellm sends some of them to OpenAI's.
_PRIVATE = {
    *("litellm_proxy", "lm_studio", "hosted_vllm", "openai_like", "custom_openai", "xinference"),
    *("infinity", "oobabooga", "triton", "azure", "azure_ai"),
}
_OTHER_VARIABLES = {
    "custom_openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "azure": ("AZURE_OPENAI_ENDPOINT",),
    "bedrock": ("AWS_BEDROCK_RUNTIME_ENDPOINT",),
}


@cache
def litellm() -> Any:
    """Imported on first use, which takes seconds."""
    with _importing:
        import litellm as module

    module.disable_hf_tokenizer_download = True
    module.suppress_debug_info = True  # it prints to stdout
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return module


class Tokens(NamedTuple):
    prompt: int = 0
    completion: int = 0
    # Parts of those two.
    cached: int = 0
    cache_write: int = 0
    reasoning: int = 0


def cost_of(price: Price | None, tokens: Tokens, *, in_a_batch: bool = False) -> float | None:
    if price is None:
        return None
    cost = tokens.prompt * price.input + tokens.completion * price.output
    for count, own, plain in (
        (tokens.cached, price.cached, price.input),
        (tokens.cache_write, price.cache_write, price.input),
        (tokens.reasoning, price.reasoning, price.output),
    ):
        cost += 0 if own is None else count * (own - plain)
    return cost / 1e6 * (price.batch_share if in_a_batch else 1)


class Route:
    def __init__(self, name: str, api: ApiSettings, settings: Settings) -> None:
        self.name, self.api, self._settings = name, api, settings

    @property
    def provider(self) -> str:
        return self._found[0]

    @cached_property
    def address(self) -> str | None:
        """This is the one that the user named, or that the provider has by default."""
        prefix = self.provider.upper().removesuffix("_CHAT")
        names = f"{prefix}_BASE_URL", f"{prefix}_API_BASE", *_OTHER_VARIABLES.get(self.provider, ())
        named = next(filter(None, map(os.environ.get, names)), None)
        return (self.api.url and expand(self.api.url)) or self._found[1] or named

    @property
    def endpoint(self) -> str:
        return self.address or self.provider

    @property
    def server(self) -> str | None:
        return urlsplit(self.address or "").netloc.rpartition("@")[2] or None

    @cached_property
    def connection(self) -> dict[str, Any]:
        """These are litellm's arguments for the address, the key and the API's version."""
        is_private = self.provider in _PRIVATE
        if is_private and not (self.address or litellm().api_base):
            raise InputError(
                f"{self.name} is a server of your own, and its address is not set. Set "
                f"{self.provider.upper()}_API_BASE, or `url` in its table, such as [judge_api]."
            )
        key = self.api.key_variable and expand(f"${{{self.api.key_variable}}}")
        base = self.address if is_private or self.api.url else None
        given = {"api_base": base, "api_key": key, "api_version": self.api.version}
        return {name: value for name, value in given.items() if value}

    @cached_property
    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = map_text(self.api.options, expand)
        return options

    @cached_property
    def entry(self) -> dict[str, Any]:
        """This is its row of litellm's table. litellm's own look-up would ask some providers."""
        if self.name.startswith(f"{LOCAL}/"):
            return {"input_cost_per_token": 0}
        bare = self.name.removeprefix(f"{self.provider}/")
        for name in (self.name, bare, bare.removeprefix("converse/")):
            entry: dict[str, Any] = litellm().model_cost.get(name, {})
            if self.provider.split("_")[0] in entry.get("litellm_provider", ""):
                return entry
        return {}

    @cached_property
    def price(self) -> Price | None:
        if self.name in self._settings.prices:
            return self._settings.prices[self.name]
        if (plain := self.entry.get("input_cost_per_token")) is None:
            return None
        fields = {
            "input": "input_cost_per_token",
            "output": "output_cost_per_token",
            "cached": "cache_read_input_token_cost",
            "cache_write": "cache_creation_input_token_cost",
            "reasoning": "output_cost_per_reasoning_token",
        }
        prices = {ours: (self.entry.get(theirs) or 0) * 1e6 for ours, theirs in fields.items()}
        share = plain and (self.entry.get("input_cost_per_token_batches") or plain / 2) / plain
        known = {name: value for name, value in prices.items() if value or name == "input"}
        return Price(**known, batch_share=min(1, share))

    @property
    def reasoning_effort(self) -> str:
        """Anthropic's models think only when they are asked to."""
        options, entry = self.api.options, self.entry
        by_itself = entry.get("supports_reasoning") and "claude" not in self.name
        usual = entry.get("default_reasoning_effort", "medium")
        return str(
            options.get("reasoning_effort", usual if by_itself or "thinking" in options else "none")
        )

    @property
    def end_of_life(self) -> date | None:
        day = self.entry.get("deprecation_date")
        return date.fromisoformat(day) if day else None

    def warn_of_its_end(self) -> None:
        if (end := self.end_of_life) and (end - date.today()).days <= _NOTICE:
            log.warning("%s has an end of life of %s. Move to another model.", self.name, end)

    def require_usable(self) -> None:
        """Finds, before any work is done, what would fail at the first call."""
        provider, has_key = self.provider, "api_key" in self.connection
        if not (has_key or provider.startswith(_AMBIENT_CREDENTIALS) or provider == "hosted_vllm"):
            missing = litellm().validate_environment(self.name)["missing_keys"]
            if keys := [name for name in missing if name.endswith("_API_KEY")]:
                raise InputError(
                    f"{self.name} needs an API key: set {' or '.join(keys)}. "
                    "For a server of your own that wants none, any value will do."
                )
        if provider.startswith("vertex_ai") and not (
            find_spec("google") and find_spec("google.auth")
        ):
            raise InputError(f"{self.name} needs google-auth: install ragsynth with [vertex].")
        if provider == "azure" and "AZURE_CLIENT_ID" in os.environ and not find_spec("azure"):
            raise InputError("Entra ID needs azure-identity: install ragsynth with [azure].")
        self.require_price()

    def require_price(self) -> None:
        if self._settings.max_cost is not None and self.price is None:
            raise InputError(
                f"--max-cost needs the price of {self.name}, which is unknown. Set it in dollars "
                "for a million tokens: prices = "
                f'{{ "{self.name}" = {{ input = 0.15, output = 0.60 }} }}'
            )

    @cached_property
    def _found(self) -> tuple[str, str | None]:
        if self.name.startswith(f"{LOCAL}/"):
            return LOCAL, None
        named = self.name.partition("/")[0] in litellm().provider_list
        if not (named or self.name in litellm().model_cost):
            raise InputError(
                f"'{self.name}' names no provider. Write PROVIDER/MODEL, such as {EXAMPLE_MODEL}, "
                "or `local` for the embedded model."
            )
        try:
            _, provider, _, base = litellm().get_llm_provider(self.name)
        except litellm().BadRequestError:
            raise InputError(f"Write the provider before '{self.name}': PROVIDER/MODEL.") from None
        return provider, base


def as_sent(route: Route, arguments: dict[str, Any]) -> dict[str, Any]:
    """Returns the address, headers and body that litellm would send. Nothing is sent."""
    connection = {name: value for name, value in route.connection.items() if name != "api_key"}
    asked = {"model": route.name, "drop_params": True, **connection, **deepcopy(arguments)}
    sent: dict[str, Any] = litellm().utils.return_raw_request(litellm().CallTypes.completion, asked)
    if body := sent.get("raw_request_body"):
        body |= body.pop("extra_body", {})
    return sent
