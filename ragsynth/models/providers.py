"""What litellm knows about a model's name: its provider, key, address and price."""

import logging
import os
import threading
import uuid
from datetime import datetime
from functools import cache
from typing import Any

from ragsynth.errors import InputError
from ragsynth.settings import LOCAL, Settings
from ragsynth.settings.root import Price

_importing = threading.Lock()
# These can sign in with no variable at all: an instance role, a key file, a token.
_AMBIENT_CREDENTIALS = ("bedrock", "sagemaker", "vertex_ai", "azure")


@cache
def litellm() -> Any:
    """Imported on first use, which takes seconds."""
    with _importing:
        import litellm as module

    module.disable_hf_tokenizer_download = True
    module.suppress_debug_info = True  # it prints to stdout
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return module


def bookkeeping(model: str, messages: list[dict[str, str]]) -> dict[str, Any]:
    """Arguments for a completion that spare it litellm's pricing and logging.

    We keep our own account, and those two are half of the CPU time of a call.
    """
    call_id = uuid.uuid4().hex
    log = _silent_log()(
        model=model,
        messages=messages,
        stream=False,
        call_type="completion",
        start_time=datetime.now(),
        litellm_call_id=call_id,
        function_id=call_id,
    )
    return {"litellm_logging_obj": log, "litellm_call_id": call_id}


@cache
def _silent_log() -> Any:
    litellm()
    from litellm.litellm_core_utils.litellm_logging import Logging

    def nothing(*_: Any, **__: Any) -> None:
        return None

    skipped = ("response_cost_calculator", "success_handler", "pre_call", "post_call")
    return type("SilentLog", (Logging,), dict.fromkeys(skipped, nothing))


def endpoint_of(model: str) -> str:
    provider, base = _provider(model)
    prefix = provider.upper().removesuffix("_CHAT")
    named = os.environ.get(f"{prefix}_BASE_URL") or os.environ.get(f"{prefix}_API_BASE")
    return base or named or provider


def price_of(model: str, settings: Settings) -> Price | None:
    if model in settings.prices:
        return settings.prices[model]
    if model.startswith(f"{LOCAL}/"):
        return Price(input=0)
    # The table alone: litellm's own look-up asks some providers, and calls an unknown price 0.
    provider, _ = _provider(model)
    for name in (model, model.removeprefix(f"{provider}/")):
        entry = litellm().model_cost.get(name, {})
        sold_here = provider.split("_")[0] in entry.get("litellm_provider", "")
        if sold_here and "input_cost_per_token" in entry:
            output = entry.get("output_cost_per_token") or 0
            return Price(input=entry["input_cost_per_token"] * 1e6, output=output * 1e6)
    return None


def cost_of(price: Price | None, prompt_tokens: int, completion_tokens: int) -> float | None:
    if price is None:
        return None
    return (prompt_tokens * price.input + completion_tokens * price.output) / 1e6


def require_usable(model: str, settings: Settings) -> None:
    """Finds, before any work is done, what would fail at the first call."""
    provider, _ = _provider(model)
    if not provider.startswith(_AMBIENT_CREDENTIALS) and provider != "hosted_vllm":
        missing = litellm().validate_environment(model)["missing_keys"]
        if keys := [name for name in missing if name.endswith("_API_KEY")]:
            raise InputError(
                f"{model} needs an API key: set {' or '.join(keys)}. "
                "For a server of your own that wants none, any value will do."
            )
    if settings.max_cost is not None and price_of(model, settings) is None:
        raise InputError(
            f"--max-cost needs the price of {model}, which is unknown. Set it in dollars for a "
            f'million tokens: prices = {{ "{model}" = {{ input = 0.15, output = 0.60 }} }}'
        )


@cache
def _known(model: str) -> bool:
    named = model.partition("/")[0] in litellm().provider_list
    return named or model in litellm().model_cost


def _provider(model: str) -> tuple[str, str | None]:
    if not _known(model):
        raise InputError(
            f"'{model}' names no provider. Write PROVIDER/MODEL, such as openai/gpt-4o-mini or "
            "ollama/llama3.1, or `local` for the embedded model."
        )
    try:
        _, provider, _, base = litellm().get_llm_provider(model)
    except litellm().BadRequestError:
        raise InputError(f"Write the provider before '{model}': PROVIDER/MODEL.") from None
    return provider, base
