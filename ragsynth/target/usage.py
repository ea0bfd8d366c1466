"""The tokens and the cost that a reply reports, under the names that servers give them."""

import math
from contextlib import suppress
from typing import Any

import jmespath

from ragsynth.settings.target import TargetSettings
from ragsynth.target.expression import Expression

_PLACES = jmespath.compile(
    "[@, usage, token_usage, usageMetadata, usage_metadata, metadata.usage, data.usage, "
    "response.usage, message.usage]"
)
_NAMES = {
    "prompt_tokens": ("prompt_tokens", "input_tokens", "promptTokenCount", "prompt_eval_count"),
    "completion_tokens": (
        "completion_tokens",
        "output_tokens",
        "candidatesTokenCount",
        "eval_count",
    ),
    "tokens": ("total_tokens", "totalTokenCount", "tokens"),
    "cost": ("cost", "total_cost", "total_price"),
}
_MOST = 2**53


class UsageMapping:
    def __init__(self, settings: TargetSettings) -> None:
        given = {"tokens": settings.tokens, "cost": settings.cost}
        self._given = {
            name: Expression(name, text) if text.strip() else None
            for name, text in given.items()
            if text is not None
        }

    def read(self, document: Any, streamed: bool) -> dict[str, Any]:
        """Returns fields of a Reply. In a stream, the last event to give a figure has the total."""
        events = document if streamed else [document]
        places = [p for event in events for p in _PLACES.search(event) or () if isinstance(p, dict)]
        found = {
            field: value
            for place in places
            for field, names in _NAMES.items()
            for name in names
            if name in place and (value := _amount(place[name])) is not None
        }
        if {"prompt_tokens", "completion_tokens"} <= found.keys():
            found.setdefault("tokens", found["prompt_tokens"] + found["completion_tokens"])
        own = {n: _amount(each and each.search(document)) for n, each in self._given.items()}
        return {n: v if n == "cost" or v is None else int(v) for n, v in (found | own).items()}


def _amount(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        is_number = not isinstance(value, bool) and math.isfinite(float(value))
        return float(value) if is_number and 0 <= float(value) < _MOST else None
    return None
