"""What the placeholders in a target's settings stand for, and whether a set can fill them."""

import json
import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

from rapidfuzz.distance import OSA

from ragsynth.errors import InputError
from ragsynth.progress import log
from ragsynth.records import STANDALONE, Golden, Turn, as_messages
from ragsynth.settings.target import PLACEHOLDER

_ALONE = f"tag:{STANDALONE}"
WITH_THE_QUESTION = {"question", "messages", _ALONE}
_LISTS = ("history", "messages")
_IN_BRACES = re.compile(r"\{\s*([A-Za-z_]{2,12})([ :.=\[][^{}\"]*)?\s*\}")


def names_in(texts: Iterable[str]) -> set[str]:
    """Raises InputError for what is nearly a placeholder, which would be sent as typed."""
    names = set()
    for text in texts:
        names |= {match[1] or match[2] for match in PLACEHOLDER.finditer(text)}
        for match in _IN_BRACES.finditer(PLACEHOLDER.sub("", text)):
            if meant := _meant(match[1].lower(), (match[2] or "").strip()):
                raise InputError(
                    f"The target's settings hold {match[0]}, which is no placeholder and would be "
                    f"sent as it is. Did you mean {{{meant}}}?"
                )
    return names


def filled(text: str, golden: Golden, escape: Callable[[str], str] = str) -> str:
    """There is one pass, so no placeholder in a user's text is ever filled."""

    def written(match: re.Match[str]) -> str:
        value = _value(match[1] or match[2], golden)
        return escape(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))

    return PLACEHOLDER.sub(written, text)


def filled_json(value: Any, golden: Golden) -> Any:
    """As a whole value, {history} and {messages} are lists. Among other turns, they join those."""
    if isinstance(value, dict):
        return {key: filled_json(item, golden) for key, item in value.items()}
    if isinstance(value, list):
        has_turns = any(isinstance(item, dict) and "role" in item for item in value)
        items: list[Any] = []
        for item in value:
            done = filled_json(item, golden)
            items += done if _list_named(item) and (has_turns or len(value) == 1) else [done]
        return items
    if name := _list_named(value):
        return _value(name, golden)
    return filled(value, golden) if isinstance(value, str) else value


def require_tags(names: Collection[str], goldens: Collection[Golden]) -> None:
    for name in sorted(name for name in names if name.startswith("tag:") and name != _ALONE):
        lacking = sum(not _value(name, golden) for golden in goldens)
        if lacking == len(goldens):
            known = sorted({tag for golden in goldens for tag in _tags(golden)})
            raise InputError(
                f"The target's settings hold {{{name}}}, and no question has that tag. "
                f"They have: {', '.join(known)}."
            )
        if lacking:
            log.warning("{%s} is sent empty for %d questions that lack the tag.", name, lacking)


def without_their_history(names: Collection[str], goldens: Collection[Golden]) -> int:
    """Counts the goldens that would be sent neither their history nor a wording that needs none."""
    if any(name in names for name in _LISTS):
        return 0
    return sum(bool(g.history) and not (_ALONE in names and STANDALONE in g.tags) for g in goldens)


def _meant(word: str, rest: str) -> str | None:
    if word in ("tag", "tags"):
        return f"tag:{rest.strip(' :.=[]') or 'NAME'}"
    near = (name for name in ("question", *_LISTS) if OSA.distance(word, name) <= 1)
    return None if rest else next(near, None)


def _list_named(value: Any) -> str | None:
    match = PLACEHOLDER.fullmatch(value) if isinstance(value, str) else None
    return name if match and (name := match[1] or match[2]) in _LISTS else None


def _value(name: str, golden: Golden) -> Any:
    if name in _LISTS:
        asked = [Turn("user", golden.user_input)] if name == "messages" else []
        return as_messages([*golden.history, *asked])
    if name == "question":
        return golden.user_input
    text = _tags(golden).get(name.removeprefix("tag:").strip(), "")
    return text or golden.user_input if name == _ALONE else text


def _tags(golden: Golden) -> dict[str, str]:
    """A sheet's `language` or `group` is a column like any other to the person who made it."""
    own = {"id": golden.golden_id, "language": golden.language, "group": golden.group}
    own["question_type"] = golden.question_type
    return {name: text for name, text in own.items() if text} | golden.tags
