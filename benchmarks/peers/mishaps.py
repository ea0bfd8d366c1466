"""The faults that the mock can play. Each turns a good reply into what the server sends."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

RETRY_AFTER = 5  # seconds
MOST_CONTEXTS = 3  # in one prompt; counted in contexts, so long instructions cost no tool its score
REPLIES_BEFORE_KILL = 64


@dataclass(frozen=True)
class Asked:
    body: dict[str, Any]
    step: str
    good: dict[str, Any]
    contexts: int  # how many the prompt holds
    calls_before: int
    same_step_before: int
    seconds: float  # since the first call


@dataclass(frozen=True)
class Sent:
    content: str = ""
    status: int = 200
    finish_reason: str = "stop"
    code: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    hangs: bool = False


Fault = Callable[[Asked], Sent | None]  # None leaves the reply good


def _wrapped(before: str, after: str = "") -> Fault:
    return lambda asked: Sent(before + json.dumps(asked.good) + after)


def _verdicts(change: Callable[[list[Any]], list[Any]]) -> Fault:
    def fault(asked: Asked) -> Sent | None:
        if asked.step != "support":
            return None
        return Sent(json.dumps({name: change(found) for name, found in asked.good.items()}))

    return fault


def _cut_off(asked: Asked) -> Sent | None:
    text = json.dumps(asked.good)
    cut = Sent(text[: len(text) * 2 // 3], finish_reason="length")
    return cut if asked.step == "support" else None


def _when(applies: Callable[[Asked], bool], sent: Sent) -> Fault:
    return lambda asked: sent if applies(asked) else None


def _first_verdict(asked: Asked) -> bool:
    return asked.step == "support" and not asked.same_step_before


FAULTS: dict[str, Fault] = {
    "no fault": lambda asked: None,
    "fenced JSON": _wrapped("```json\n", "\n```"),
    "JSON after prose": _wrapped("Here is my assessment of the material.\n\n"),
    "`<think>` block holding braces": _wrapped(
        '<think>The reply should look like {"key": [...]}, so I open with {.</think>\n'
    ),
    "cut-off reply": _cut_off,
    "too few verdicts (1 for 3)": _verdicts(lambda found: found[:1]),
    "too many verdicts (4 for 3)": _verdicts(lambda found: found + found[:1]),
    "no verdicts": _verdicts(lambda found: []),
    "a verdict out of range (7)": _verdicts(
        lambda found: [*found[:-1], found[-1] | {"verdict": 7, "stance": 7}]
    ),
    "temperature refused": _when(
        lambda asked: "temperature" in asked.body,
        Sent(
            "Unsupported parameter: 'temperature' is not supported with this model.",
            400,
            code="unsupported_parameter",
        ),
    ),
    "JSON schema refused": _when(
        lambda asked: asked.body.get("response_format", {}).get("type") == "json_schema",
        Sent("'response_format' of type 'json_schema' is not supported with this model.", 400),
    ),
    "context too long": _when(
        lambda asked: asked.contexts > MOST_CONTEXTS,
        Sent(
            "This model's maximum context length is exceeded.", 400, code="context_length_exceeded"
        ),
    ),
    f"429 for {RETRY_AFTER} s, with Retry-After": _when(
        lambda asked: asked.seconds < RETRY_AFTER,
        Sent(
            "Rate limit reached.",
            429,
            code="rate_limit_exceeded",
            headers={"Retry-After": str(RETRY_AFTER)},
        ),
    ),
    "one 503": _when(_first_verdict, Sent("The server is overloaded.", 503)),
    "one time-out": _when(_first_verdict, Sent(hangs=True)),
    "wrong key": lambda asked: Sent("Incorrect API key provided.", 401, code="invalid_api_key"),
    "spent quota": lambda asked: Sent(
        "You exceeded your current quota.", 429, code="insufficient_quota"
    ),
}

# The server falls silent, so that every tool is killed after the same number of paid replies.
SILENCE = "silence"
PLAYABLE = FAULTS | {
    SILENCE: _when(lambda asked: asked.calls_before >= REPLIES_BEFORE_KILL, Sent(hangs=True))
}
