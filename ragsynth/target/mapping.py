"""Reads answer, contexts and ids out of a reply."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ragsynth.errors import InputError
from ragsynth.records import Reply
from ragsynth.settings.target import TargetSettings
from ragsynth.target.expression import Expression
from ragsynth.target.faults import Fault, excerpt
from ragsynth.target.usage import UsageMapping

_ABSENT: Any = object()
# RAGFlow sends its model's failure as the answer.
_FAILED = re.compile(r"\A\s*\*\*ERROR\*\*")
_KEYS_SHOWN = 20
_PARTS = ("answer", "contexts", "ids", "error")
# A reply with one of these in place of a part has that part, and is no retriever or bare chat.
_OTHER_NAMES: dict[str, tuple[type, str]] = {
    "answer": (str, "answer|result|response|output|text|content|reply|completion|generation"),
    "contexts": (list, "context|source|doc|chunk|passage|citation|reference|result|hit"),
}


class ReplyMapping:
    def __init__(self, settings: TargetSettings) -> None:
        given = {part: text for part in _PARTS if (text := getattr(settings, part)) is not None}
        self._off = {part for part, text in given.items() if not text.strip()}
        self._expressions = {
            part: Expression(part, text) for part, text in given.items() if part not in self._off
        }
        self._usage = UsageMapping(settings)
        if {"answer", "contexts"} <= self._off and "ids" not in self._expressions:
            raise InputError(
                "target.answer and target.contexts are both switched off, so there is nothing "
                "to score. Set at least one."
            )

    def raise_if_error(self, document: Any, streamed: bool) -> None:
        if error := self._error(document, streamed):
            raise _reported(error)

    def read(self, document: Any, streamed: bool) -> Reply:
        self.raise_if_error(document, streamed)
        answer, contexts, ids = (self._part(part, document, streamed) for part in _PARTS[:3])
        if answer is contexts is ids is _ABSENT:
            wanted = [part for part in _PARTS[:2] if part not in self._off]
            raise Fault(
                f"The reply has no {' and no '.join(map(repr, wanted))}. {_keys(document)} Set "
                f"{' and '.join(f'target.{part}' for part in wanted)} to where it holds them.",
                "mapping",
            )
        for part, value in (("answer", answer), ("contexts", contexts)):
            if value is _ABSENT and part not in self._off and not self._expressions:
                _refuse_if_renamed(part, document)
        items = None if contexts is _ABSENT else _items(contexts)
        response = None if answer is _ABSENT else _answer(answer)
        if response and "error" not in self._off and _FAILED.search(response):
            raise _reported(response)
        return Reply(
            response=response,
            retrieved_contexts=None if items is None else tuple(map(_context, items)),
            retrieved_context_ids=self._ids(ids, items),
            **self._usage.read(document, streamed),
        )

    def _error(self, document: Any, streamed: bool) -> Any:
        if "error" in self._off:
            return None
        if expression := self._expressions.get("error"):
            return expression.search(document)
        for item in document if streamed else [document]:
            if isinstance(item, dict) and item.get("error"):
                return item if item["error"] is True else item["error"]
            if streamed and isinstance(item, dict) and item.get("event") == "error":
                return item
        return None

    def _part(self, part: str, document: Any, streamed: bool) -> Any:
        if expression := self._expressions.get(part):
            value = expression.search(document)
            if value in (None, [], "") and expression.misses(document):
                raise Fault(
                    f"'{expression.source}' finds nothing in the reply. {_keys(document)} "
                    f"Change target.{part}.",
                    "mapping",
                )
        elif part in self._off or part == "ids":
            return _ABSENT
        else:
            value = _by_default(part, document if streamed else [document])
        if value is None:
            raise Fault(
                f"The reply has null for its {part}. See the target's log; "
                f'if it never gives this part, set target.{part} = "".'
            )
        return value

    def _ids(self, ids: Any, contexts: list[Any] | None) -> tuple[str, ...] | None:
        if ids is not _ABSENT:
            return tuple(map(_id, _items(ids)))
        if contexts is None or "ids" in self._off:
            return None
        own = [item.get("id") if isinstance(item, dict) else None for item in contexts]
        return tuple(map(_id, own)) if all(map(_is_scalar, own)) else None


def _reported(error: Any) -> Fault:
    said = error if isinstance(error, str) else json.dumps(error, ensure_ascii=False)
    return Fault(f"The target reported an error: {excerpt(said, 500)} See the target's log.")


def _by_default(part: str, objects: list[Any]) -> Any:
    values = [item[part] for item in objects if isinstance(item, dict) and part in item]
    if len(values) > 1:
        raise Fault(
            f"Several events hold '{part}'. Set target.{part} to '[].{part}[]' if they are "
            f"pieces, or to '[].{part} | [-1]' if the last one is complete.",
            "mapping",
        )
    return values[0] if values else _ABSENT


def _refuse_if_renamed(part: str, document: Any) -> None:
    kind, names = _OTHER_NAMES[part]
    for key, value in document.items() if isinstance(document, dict) else ():
        is_other = key not in _PARTS and not re.search("ids?$", key, re.I)
        if is_other and isinstance(value, kind) and re.search(names, key, re.I):
            raise Fault(
                f"The reply has no '{part}', but it has '{key}'. Set target.{part} to that, "
                'or to "" if this target gives none.',
                "mapping",
            )


def _answer(value: Any) -> str:
    pieces = _items(value)
    if any(isinstance(piece, bool) for piece in pieces):
        raise Fault(
            f"The answer is {json.dumps(value)[:80]}, which is not text. See the target's log."
        )
    if not all(map(_is_scalar, pieces)):
        raise Fault(f"The answer is not text. {_keys(value)} Change target.answer.", "mapping")
    return "".join(map(str, pieces))


def _context(item: Any) -> str:
    text = item.get("text", _ABSENT) if isinstance(item, dict) else item
    if text is None:
        raise Fault("One of the reply's contexts is null. See the target's log.")
    if not isinstance(text, str):
        raise Fault(
            f"A context is neither text nor an object with 'text'. {_keys(item)} "
            "Set target.contexts to the texts, as in contexts[].content.",
            "mapping",
        )
    return text


def _id(value: Any) -> str:
    if not _is_scalar(value):
        raise Fault(f"An id is not text or a number. {_keys(value)} Change target.ids.", "mapping")
    return str(value)


def _items(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value == "" else [value]


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | int | float)


def _keys(value: Any) -> str:
    """Where there are too many keys to show, those that hold the longest texts are kept."""
    lengths: dict[str, int] = {}
    for path, item in islice(_paths(value, "", depth=6), 50_000):
        lengths[path] = max(lengths.get(path, 0), _prose(item))
    if not any(path.strip("[]") for path in lengths):
        return f"It is {excerpt(json.dumps(value, ensure_ascii=False), 80)}."
    kept = set(sorted(lengths, key=lambda path: -lengths[path])[:_KEYS_SHOWN])
    shown = ", ".join(excerpt(path, 120) for path in lengths if path in kept)
    more = f", and {len(lengths) - len(kept)} more" if len(lengths) > len(kept) else ""
    return f"Its keys are: {shown}{more}."


def _prose(item: Any) -> int:
    """An id or a hash is long too, but has neither spaces nor Japanese in it."""
    if not isinstance(item, str):
        return 0
    return len(item) if " " in item or not item.isascii() else 1


def _paths(value: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
    """Yields the value's paths as JMESPath, ready to be pasted into a setting."""
    if isinstance(value, dict) and value and depth:
        for key, item in value.items():
            name = key if key.isascii() and key.isidentifier() else f'"{key}"'
            yield from _paths(item, f"{path}.{name}" if path else name, depth - 1)
    elif isinstance(value, list) and value and depth:
        for item in value:
            yield from _paths(item, f"{path}[]", depth - 1)
    else:
        yield path, value
