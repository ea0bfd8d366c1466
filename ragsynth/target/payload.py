"""Collects a reply's bytes, and reads the JSON value or list of events that they hold."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ragsynth.target.faults import Fault, excerpt

_LINE_BREAK = re.compile(r"\r\n|\r|\n")  # not splitlines(), which also splits at U+2028
_OPENS_A_STREAM = re.compile(rb"\s*(?:data|event):")
_DONE = re.compile(rb"[\r\n]data: ?\[DONE\][\r\n]+$")
_SAYS_DONE = re.compile(rb"^data: ?\[DONE\]\s*$", re.MULTILINE)
_JSON_LINES = ("application/x-ndjson", "application/ndjson", "application/jsonl")


@dataclass
class Payload:
    data: bytearray = field(default_factory=bytearray)
    media_type: str = "application/json"
    encoding: str = "utf-8"

    @property
    def text(self) -> str:
        try:
            text = self.data.decode(self.encoding, "replace")
        except (LookupError, ValueError):  # the charset names a codec that is not for text
            text = self.data.decode(errors="replace")
        return text.removeprefix("\ufeff")

    @property
    def streamed(self) -> bool:
        return self.media_type in _JSON_LINES or self.is_server_sent

    @property
    def done(self) -> bool:
        """Some servers leave the connection open after a stream's last event."""
        return self.is_server_sent and bool(_DONE.search(self.data[-32:]))

    @property
    def said_done(self) -> bool:
        return bool(_SAYS_DONE.search(self.data))

    def objects(self) -> list[Any]:
        """Returns the events' own JSON, without the names from their `event:` lines."""
        return [_structured(data) for _, data in _frames(self.text)]

    def parse(self) -> Any:
        text = self.text
        if not text.strip():
            raise Fault("The target's reply is empty. Check target.url and the target's log.")
        try:
            if self.is_server_sent:
                return _events(text)
            if self.streamed:
                return [_json(line) for line in _LINE_BREAK.split(text) if line.strip()]
            return _json(text)
        except (ValueError, RecursionError):
            if text.lstrip().startswith("<"):
                raise Fault(
                    f"The target sent HTML in place of JSON: {excerpt(text)} "
                    "Check that target.url is the API and not a web or login page."
                ) from None
            raise Fault(
                f"The target's reply is not valid JSON, or was cut off: {excerpt(text)} "
                "Check target.url, or wrap the call in a module:function target."
            ) from None

    @property
    def is_server_sent(self) -> bool:
        if self.media_type == "text/event-stream":
            # A streaming route may report an error as plain JSON under the same content type.
            return not self.data[:64].lstrip().startswith(b"{")
        return bool(_OPENS_A_STREAM.match(self.data[:64]))


def _json(text: str) -> Any:
    return json.loads(text, strict=False, parse_constant=lambda _: None)


def _events(text: str) -> list[dict[str, Any]]:
    """Each event is its JSON object, or {"data": value}; its name is added as "event"."""
    frames = [(name, data, _structured(data)) for name, data in _frames(text)]
    if frames and frames[-1][2] is None and frames[-1][1].startswith('{"'):
        raise ValueError("the last event is incomplete")
    # Among plain tokens, [1] and "yes" are text, however much they look like JSON.
    plain = {name for name, data, value in frames if value is None and data}
    events = []
    for name, data, value in frames:
        if not isinstance(value, dict):
            value = {"data": data if value is None or name in plain else value}
        events.append({"event": name, **value} if name else value)
    return events


def _frames(text: str) -> Iterator[tuple[str, str]]:
    name = ""
    lines: list[str] = []
    for line in (*_LINE_BREAK.split(text), ""):
        key, _, value = line.partition(":")
        if key == "data":
            lines.append(value.removeprefix(" "))
        elif key == "event":
            name = value.strip()
        elif not line:
            if lines == ["[DONE]"]:
                return
            if lines or name:
                yield name, "\n".join(lines)
            name, lines = "", []


def _structured(data: str) -> Any:
    try:
        return _json(data) if data.lstrip().startswith(("{", "[", '"')) else None
    except ValueError:
        return None
