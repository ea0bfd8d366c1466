"""What a response says to its reader, without the wrapping that a system put around it."""

import json
import re

_REASONING = re.compile(r"\A\s*+<think>.*?</think>", re.S)
_ANSWER_KEYS = ("answer", "finalanswer", "response", "reply", "result", "output", "text", "content")


def unwrapped(response: str) -> str:
    """Drops a model's reasoning, and takes the answer out of a JSON object."""
    text = _REASONING.sub("", response)
    body = text.strip().removeprefix("```json").strip("`\n ")
    try:
        value = json.loads(body) if body.startswith("{") else None
    except (ValueError, RecursionError):
        return text
    while isinstance(value, dict):
        fields = {key.lower().replace("_", ""): item for key, item in value.items()}
        only = next(iter(fields.values())) if len(fields) == 1 else None
        value = next((fields[key] for key in _ANSWER_KEYS if key in fields), None)
        value = only if value is None and isinstance(only, dict) else value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return str(value) if isinstance(value, str | int | float) else text
