"""The fields of a golden and a reply, taken from one row."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, TypeVar, cast, get_args

from ragsynth.errors import InputError
from ragsynth.records import REVIEW, Evidence, Golden, Origin, QuestionType, Reply, Style, golden_id
from ragsynth.sheets.cells import as_list, as_text, is_empty
from ragsynth.sheets.columns import Fields, tag_name
from ragsynth.sheets.evidence import merge_evidence, stored_evidence
from ragsynth.sheets.key_facts import without_stale_facts
from ragsynth.sheets.nesting import opened
from ragsynth.sheets.rows import Row, header_key, listed
from ragsynth.sheets.turns import turns_in
from ragsynth.text.words import language

Value = TypeVar("Value")

_TEXT_KEYS = ("text", "page_content", "content")
# A bar straight after a sentence, or between two phrases, on a line that is no row of a table.
_JOINED = re.compile(
    r"^(?![ \t]*\|)[^|\n]*(?:[\w)\"'][.!?] ?\|+ ?\w|[。！？]\|+\w|\w \w+ \w+\|+\w+ \w+ \w)",
    re.MULTILINE,
)
_BULLET = re.compile(r"^(?:[-*•]\s+|・)")
_TYPES = {header_key(name): name for name in get_args(QuestionType)}
_LANGUAGES = {
    "en": re.compile(r"en([-_]\w+)?|english|英語", re.IGNORECASE),
    "ja": re.compile(r"ja([-_]\w+)?|jp|japanese|日本語", re.IGNORECASE),
}


class RowFields:
    """Whatever no field takes is left over, and becomes a tag."""

    def __init__(self, row: Row, fields: Fields, present: Collection[str]) -> None:
        self.row = row
        self._present = present
        self._columns = {
            field: column
            for field, names in fields.items()
            if (column := next((name for name in names if name in present), None))
        }
        # Not among the expected names, so that a tag of this name keeps the user's spelling.
        if history := next((name for name in present if header_key(name) == "history"), None):
            self._columns["history"] = history
        self._verbatim = self._optional("verbatim", _verbatim) or {}
        self.own_id = self._text("id")

    @property
    def taken(self) -> dict[str, str]:
        """These are the fields that were filled, each with its column. Ask after reading."""
        return {
            field: column for field, column in self._columns.items() if column in self.row.values
        }

    def golden(self) -> Golden:
        question = self._question()
        reference = self._text("reference")
        kind = self._text("question_type") or "factoid"
        is_export = {"evidence", "origin", "id"} <= self._columns.keys()
        has_no_spans = is_empty(self.row.values.get("evidence"))
        stored = self._optional("evidence", stored_evidence) or ()
        golden = Golden(
            golden_id=self.own_id or golden_id(question, reference),
            user_input=question,
            reference=reference,
            evidence=self._evidence(stored),
            question_type=_TYPES.get(header_key(kind), kind),
            language=_language(self._text("language")) or language(question),
            origin=cast(Origin, self._choice("origin", get_args(Origin)) or "imported"),
            style=cast(Style, self._choice("style", get_args(Style)) or "question"),
            reference_context_ids=self._texts("reference_context_ids", _ids) or (),
            key_facts=self._texts("key_facts", _facts) or (),
            key_fact_hops=self._read("key_fact_hops", _hops) or (),
            group=self._text("group"),
            history=self._optional("history", turns_in) or (),
            tags=self._tags(),  # last: by now the fields have taken or given back their columns
        )
        golden = without_stale_facts(golden, self._text("key_facts_hash") or "", stored)
        # An export has spans beside all of its contexts, so a person filled these in.
        if is_export and has_no_spans and golden.evidence and REVIEW in golden.tags:
            tags = {name: text for name, text in golden.tags.items() if name != REVIEW}
            return replace(
                golden, tags=tags, origin=golden.origin if golden.outgrew_its_id else "edited"
            )
        return golden

    def reply(self) -> Reply:
        contexts = self._read("retrieved_contexts", _contexts)
        ids = self._texts("retrieved_context_ids", _ids)
        if ids is None and contexts and all(own_id for own_id, _ in contexts):
            ids = tuple(own_id for own_id, _ in contexts)
        return Reply(
            response=(self._text("response") or "") if "response" in self._columns else None,
            retrieved_contexts=None if contexts is None else tuple(text for _, text in contexts),
            retrieved_context_ids=ids,
            **self.row.reported,
        )

    def _question(self) -> str:
        if "user_input" not in self._columns:
            raise InputError(
                f"{self.row.where} has no column 'user_input' or 'question'. Its columns are: "
                f"{listed(self._present)}. Rename one, or map it with the setting `columns`, "
                "as in user_input=YOURS."
            )
        if question := self._text("user_input"):
            return question
        cause = "the question is empty. Fill it in, or delete the row."
        raise self.row.problem(self._columns["user_input"], cause)

    def _evidence(self, stored: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
        contexts = self._read("reference_contexts", _contexts)
        return stored if contexts is None else merge_evidence(stored, [t for _, t in contexts])

    def _tags(self) -> dict[str, str]:
        taken = set(self._columns.values())
        left = sorted(column for column in self.row.values if column not in taken)
        texts = {column: self._exact(column, as_text(self.row.values[column])) for column in left}
        return {tag_name(column): text for column, text in texts.items() if text is not None}

    def _text(self, field: str) -> str | None:
        text = self._read(field, _one_text)
        return None if text is None else self._exact(self._columns[field], text)

    def _exact(self, column: str, text: str) -> str | None:
        """Returns the text as it was exported, if the cell has not been edited since."""
        exported = self._verbatim.get(column)
        return exported if isinstance(exported, str) and as_text(exported) == text else text or None

    def _texts(self, field: str, parse: Callable[[Any], tuple[str, ...]]) -> tuple[str, ...] | None:
        texts = self._read(field, parse)
        exported = self._verbatim.get(field)
        if isinstance(exported, list) and tuple(filter(None, map(as_text, exported))) == texts:
            return tuple(map(str, exported))
        return texts

    def _choice(self, field: str, choices: tuple[str, ...]) -> str | None:
        return self._optional(field, lambda cell: _among(as_text(cell).lower(), choices))

    def _optional(self, field: str, parse: Callable[[Any], Value | None]) -> Value | None:
        """A user's own `origin` or `evidence` column means something else, and stays a tag."""
        value = self._read(field, parse)
        if value is None:
            self._columns.pop(field, None)
        return value

    def _read(self, field: str, parse: Callable[[Any], Value]) -> Value | None:
        if field not in self._columns:
            return None
        column = self._columns[field]
        cell = self.row.values.get(column)
        try:
            return parse(as_list(cell) if column == "ground_truths" else cell)
        except ValueError as error:
            raise self.row.problem(column, str(error)) from None


def _among(text: str, choices: tuple[str, ...]) -> str | None:
    return text if text in choices else None


def _one_text(cell: Any) -> str:
    if isinstance(cell, list) and len(cell) == 1:
        cell = cell[0]
    if isinstance(cell, list | dict) and cell:
        raise ValueError("this holds a list or an object where one text is needed. Keep one text.")
    return as_text(cell)


def _contexts(cell: Any) -> list[tuple[str, str]]:
    """Returns the id, or "", and the text of each context."""
    contexts = []
    for item in _context_items(cell):
        own_id = ""
        if isinstance(item, dict):
            key = next((key for key in _TEXT_KEYS if key in item), None)
            if key is None:
                raise ValueError(
                    f"a context has no 'text'. Its keys are: {listed(map(str, item))}."
                )
            own_id, item = as_text(item.get("id")), item[key]
        if text := _one_text(item):
            contexts.append((own_id, text))
    return contexts


def _context_items(cell: Any) -> list[Any]:
    items = as_list(cell)
    if len(items) == 1 and isinstance(inner := opened(items[0]), list):  # a list, saved twice over
        return inner if all(isinstance(each, str | dict) for each in inner) else items
    if isinstance(cell, str) and items == [as_text(cell)] and _JOINED.search(items[0]):
        raise ValueError(
            f"{items[0][:40]!r} could be one context, or several joined by bars. Write it as "
            '["first", "second"], or as ["all of it"].'
        )
    return items


def _ids(cell: Any) -> tuple[str, ...]:
    items = as_list(cell)
    if isinstance(cell, str) and items == [as_text(cell)]:
        if re.search(r"[,;|、]|^\[.*\]$", items[0]):
            raise ValueError(
                f'{items[0][:40]!r} could be one id or several. Write it as ["a", "b"].'
            )
        items = items[0].split("\n")
    return tuple(filter(None, map(_one_text, items)))


def _facts(cell: Any) -> tuple[str, ...]:
    items = as_list(cell)
    if isinstance(cell, str) and items == [as_text(cell)]:
        items = [_BULLET.sub("", line.strip()) for line in items[0].split("\n")]
    return tuple(filter(None, map(_one_text, items)))


def _hops(cell: Any) -> tuple[int, ...]:
    hops = list(map(as_text, as_list(cell)))
    if not all(map(str.isdecimal, hops)):
        raise ValueError(
            "this needs a hop's number for each key fact, as in [1, 1, 2], or nothing."
        )
    return tuple(map(int, hops))


def _language(text: str | None) -> str | None:
    return next((code for code, names in _LANGUAGES.items() if names.fullmatch(text or "")), text)


def _verbatim(cell: Any) -> dict[str, Any] | None:
    try:
        value = json.loads(as_text(cell) or "null")
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
