"""Tells a stream that ended as it should from one that broke off or failed."""

import json
from typing import Any, NamedTuple

import jmespath

from ragsynth.target.expression import Expression
from ragsynth.target.faults import Fault, excerpt
from ragsynth.target.payload import Payload

_DONE = "[DONE]"


class _Protocol(NamedTuple):
    """Each is a JMESPath condition on one event."""

    shows: str
    ends: str
    last: str  # its last event, in words
    fails: str = "`false`"


_PROTOCOLS = (
    _Protocol("type(choices) == 'array'", "choices[?finish_reason]", "[DONE] or finish_reason"),
    _Protocol(
        "starts_with(to_string(type), 'response.')",
        "type == 'response.completed'",
        "response.completed",
        "type == 'response.failed' || type == 'response.incomplete'",
    ),
    _Protocol(
        "type == 'message_start' || type == 'content_block_delta'",
        "type == 'message_stop'",
        "message_stop",
    ),
    _Protocol("type(candidates) == 'array'", "candidates[?finishReason]", "finishReason"),
    _Protocol("done == `false`", "done == `true`", '"done": true'),
    _Protocol(
        "contains(['message', 'agent_message'], event) && type(answer) == 'string'",
        "contains(['message_end', 'workflow_finished'], event)",
        "message_end",
        "event == 'workflow_finished' && data.status == 'failed'",
    ),
    _Protocol("code == `0` && type(data.answer) == 'string'", "data == `true`", '"data": true'),
)
_LANGSERVE = _Protocol("event == 'metadata' && run_id", "event == 'end'", "end event")


class Ending:
    def __init__(self, setting: str | None) -> None:
        self._setting = setting and setting.strip()
        is_own = self._setting and self._setting != _DONE
        self._expression = Expression("end", self._setting or "") if is_own else None

    def require(self, events: list[Any], payload: Payload) -> None:
        if self._setting is None:
            # A server of the user's own may name its events `message` too, on the event line.
            for protocol in _PROTOCOLS:
                _follow(protocol, payload.objects() if payload.is_server_sent else events, payload)
            _follow(_LANGSERVE, events, payload)
        elif self._expression and not self._expression.search(events):
            raise _broke_off(self._setting)
        elif self._setting == _DONE and not payload.said_done:
            raise _broke_off(_DONE)


def _follow(protocol: _Protocol, events: list[Any], payload: Payload) -> None:
    def having(condition: str) -> Any:
        return jmespath.search(
            f"[?{condition}]", [each for each in events if isinstance(each, dict)]
        )

    if failed := having(protocol.fails):
        said = excerpt(json.dumps(failed[0], ensure_ascii=False), 500)
        raise Fault(f"The target's stream ended in a failure: {said} See the target's log.")
    if not payload.said_done and having(protocol.shows) and not having(protocol.ends):
        raise _broke_off(protocol.last)


def _broke_off(last: str) -> Fault:
    return Fault(
        f"The target's stream ended early, with no {last}. See the target's log; if it never "
        'sends that, set target.end = "".'
    )
