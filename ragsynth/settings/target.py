"""[target]: how to ask the system under test."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, JsonValue

from ragsynth.settings.section import Section, Table

DEFAULT_BODY: dict[str, JsonValue] = {"question": "{question}"}
_NAME = r"(question|history|messages|tag:[^{}]*[^{}\s])"
PLACEHOLDER = re.compile(rf"\{{\{{ ?{_NAME} ?\}}\}}|\{{{_NAME}\}}")

_Upper = BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value)
_HeaderValue = Annotated[str, Field(coerce_numbers_to_str=True)]


class TargetSettings(Section):
    url: str | None = None  # an http(s) URL, or module:function
    concurrency: int = Field(4, ge=1, le=512)
    timeout: float = Field(120, gt=0, le=86_400)  # seconds, for the whole reply
    retries: int = Field(3, ge=0, le=10)  # after a 429, 502 or 503
    max_reply_mb: float = Field(20, gt=0)

    method: Annotated[Literal["POST", "GET", "PUT", "PATCH"], _Upper] = "POST"
    headers: Annotated[dict[str, _HeaderValue], Table] = Field(default_factory=dict)
    body: Annotated[dict[str, JsonValue], Table] = DEFAULT_BODY
    ignore_history: bool = False  # ask a conversation's last turn alone

    # JMESPath. None reads the default shape, where a part may be absent; "" switches a part off.
    answer: str | None = None
    contexts: str | None = None
    ids: str | None = None
    error: str | None = None
    end: str | None = None  # what is true of a stream that has ended as it should
    cost: str | None = None
    tokens: str | None = None
    ranked: bool = True
