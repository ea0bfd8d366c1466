"""The turns of a conversation, as chat libraries write them and as a person reads them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from ragsynth.records import Turn
from ragsynth.sheets.cells import as_text, is_empty
from ragsynth.sheets.nesting import opened

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "chatbot", "agent", "model", "gpt"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_ROLE_KEYS = ("role", "type", "speaker", "from")
_TEXT_KEYS = ("content", "text", "message", "value", "parts", "contents", "blocks")
_PAIRS = (("question", "answer"), ("user", "assistant"), ("human", "ai"), ("input", "output"))
_WRAPPERS = ("message", "kwargs", "data")  # OpenInference's, and two of LangChain's
_OPENS_TURNS = re.compile(r"""\[\s*\{\s*["'“](?:role|content)["'”]""")
_SPEAKER = re.compile(r"^(User|Assistant|System|Tool): ?", re.MULTILINE)


def turns_in(cell: Any) -> tuple[Turn, ...] | None:
    """Returns None for what is no list of turns. ValueError is for one that is damaged."""
    items = [] if is_empty(cell) else opened(as_text(cell) if isinstance(cell, str) else cell)
    if isinstance(items, str) and _OPENS_TURNS.match(items):
        raise ValueError(
            "this begins like a list of turns but is not a whole one. Write it as "
            '[{"role": "user", "content": "…"}], with straight quotes.'
        )
    found = [_turns(item) for item in items] if isinstance(items, list) else [[]]
    return tuple(turn for some in found for turn in some) if all(found) else None


def text_of(content: Any) -> str:
    """A message's content is a text, or parts of which some are text."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        inner = (content.get(key) for key in ("text", "content", "message_content"))
        is_thought = content.get("type") in ("reasoning", "thinking")
        return "" if is_thought else next(filter(None, map(text_of, inner)), "")
    return content if isinstance(content, str) else as_text(content)


def last_exchange(turns: Sequence[Turn]) -> tuple[tuple[Turn, ...], str | None, str | None]:
    """Returns the history, the last thing that the user said, and any answer to it."""
    asked = [at for at, turn in enumerate(turns) if turn.role == "user" and turn.content]
    if not asked:
        return (), None, None
    spoken = [
        (at, t) for at, t in enumerate(turns) if t.content and t.role in ("user", "assistant")
    ]
    answers = [turn.content for at, turn in spoken if at > asked[-1]]
    history = tuple(turn for at, turn in spoken if at < asked[-1])
    return history, turns[asked[-1]].content, answers[-1] if answers else None


def transcript(turns: Iterable[Turn]) -> str:
    """Later lines are indented, so that no line of a turn can pass for the next turn."""
    lines = (f"{turn.role.title()}: {as_text(turn.content)}" for turn in turns)
    return "\n".join(line.replace("\n", "\n  ") for line in lines)


def from_transcript(text: str) -> tuple[Turn, ...]:
    before, *parts = _SPEAKER.split(text)
    if before.strip():
        raise ValueError("each turn begins a line with 'User:' or 'Assistant:'.")
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return tuple(Turn(role.lower(), said.replace("\n  ", "\n").strip()) for role, said in pairs)


def _turns(item: Any) -> list[Turn]:
    if isinstance(item, list | tuple) and len(item) == 2 and all(isinstance(t, str) for t in item):
        role = _ROLES.get(item[0].lower())
        return (
            [Turn(role, item[1])] if role else [Turn("user", item[0]), Turn("assistant", item[1])]
        )
    if not isinstance(item, dict):
        return []
    for inner in (item.get(key) for key in _WRAPPERS):
        if isinstance(inner, dict) and (turns := _turns({"type": item.get("type"), **inner})):
            return turns
    roles = (_ROLES.get(str(item.get(key)).lower()) for key in _ROLE_KEYS)
    if role := next(filter(None, roles), None):
        return [Turn(role, next(filter(None, (text_of(item.get(k)) for k in _TEXT_KEYS)), ""))]
    for asked, answered in _PAIRS:
        if isinstance(item.get(asked), str) and isinstance(item.get(answered), str):
            return [Turn("user", item[asked]), Turn("assistant", item[answered])]
    return []
