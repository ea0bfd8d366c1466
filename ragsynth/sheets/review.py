"""The plain sheet on which a subject expert approves, corrects or rejects goldens."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from ragsynth.records import APPROVAL, Diagnosis, Evidence, Golden, Sample, as_messages
from ragsynth.sheets.cells import as_text
from ragsynth.sheets.evidence import merge_evidence
from ragsynth.sheets.labels import YES_OR_NO
from ragsynth.sheets.rows import Row, header_key
from ragsynth.sheets.turns import from_transcript, transcript
from ragsynth.text.quotes import fold

APPROVED, REJECTED = "approved", "rejected"
COMMENT = "comment"
_TURNS, _QUOTES, _ANOTHER = "earlier turns", "quotes", "another quote"
_ONLY_TO_READ = ("document", "answer given", "retrieved", "what went wrong")
_GAP = "\n[…]\n"
_GAPS = re.compile(r"(?<!\n)\n+[^\S\n]*\[(?:…|\.\.\.)\][^\S\n]*\n+")
_LONGEST = 15_000  # characters, in a cell that is only there to be read
_DECISIONS = {
    **{word: APPROVED if value else REJECTED for word, value in YES_OR_NO.items()},
    **dict.fromkeys(("approve", APPROVED, "accept", "accepted", "ok", "1", "承認"), APPROVED),
    **dict.fromkeys(("reject", REJECTED, "ng", "0", "却下"), REJECTED),
}
HEADER = ("id", "question", "reference", _QUOTES, _ANOTHER, APPROVAL, COMMENT)


def review_rows(goldens: Iterable[Golden]) -> list[dict[str, Any]]:
    return _without_unused([_row(golden, {}) for golden in goldens])


def failed_rows(failed: Iterable[tuple[Sample, Diagnosis]]) -> list[dict[str, Any]]:
    def shown(sample: Sample, diagnosis: Diagnosis) -> dict[str, str]:
        return {
            "answer given": sample.response[:_LONGEST],
            "retrieved": _GAP.join(sample.contexts)[:_LONGEST],
            "what went wrong": sample.reply.error or diagnosis.cause.replace("_", " "),
        }

    return _without_unused([_row(each.golden, shown(each, why)) for each, why in failed])


def is_review_sheet(columns: Collection[str]) -> bool:
    keys = set(map(header_key, columns))
    return header_key(_ANOTHER) in keys or {_QUOTES, APPROVAL, "id"} <= keys


def as_plain_row(row: Row) -> tuple[Row, list[str]]:
    """Returns the row under the names of a plain export, and any other quotes that it gives."""
    ours = {header_key(n): n for n in (*HEADER, _TURNS, "type", *_ONLY_TO_READ)}
    values = {ours.get(header_key(name), name): value for name, value in row.values.items()}
    cells = {name: as_text(values.pop(name, None)) for name in (_TURNS, _QUOTES, _ANOTHER, "type")}
    said = unicodedata.normalize("NFKC", as_text(values.get(APPROVAL))).casefold()
    if said and said not in _DECISIONS:
        raise row.problem(APPROVAL, f"'{said[:40]}' is no decision. Write approve or reject.")
    try:
        history = as_messages(from_transcript(cells[_TURNS]))
    except ValueError as error:
        raise row.problem(_TURNS, str(error)) from None
    found = {
        "history": (_TURNS, history),
        "reference_contexts": (_QUOTES, _GAPS.split(cells[_QUOTES])),
        "question_type": ("type", cells["type"]),
    }
    values = {name: value for name, value in values.items() if name not in _ONLY_TO_READ}
    values |= {name: value for name, (_, value) in found.items()} | {APPROVAL: _DECISIONS.get(said)}
    sources = {name: source for name, (source, _) in found.items()}
    others = list(filter(None, _GAPS.split(cells[_ANOTHER])))
    return Row(row.where, values, {**row.sources, **sources}, "review"), others


def completed(golden: Golden, earlier: Golden | None, others: Collection[str]) -> Golden:
    """Gives back what the sheet left out. Another quote is one that answers by itself."""
    if earlier:
        kept = {
            name: text for name, text in earlier.tags.items() if name not in (APPROVAL, COMMENT)
        }
        is_same = transcript(golden.history) == transcript(earlier.history)
        golden = replace(
            earlier,
            user_input=_unless_same(golden.user_input, earlier.user_input) or "",
            reference=_unless_same(golden.reference, earlier.reference),
            evidence=_quoted(golden.reference_contexts, earlier),
            question_type=golden.question_type,
            history=earlier.history if is_same else golden.history,
            tags=kept | golden.tags,
        )
    if not golden.answerable and golden.reference and earlier and not earlier.reference:
        golden = replace(golden, question_type="factoid")
    hops = [hop[0].hop for hop in golden.hops] or [1]
    known = {fold(span.quote) for span in golden.evidence}
    more = [Evidence(hop, quote) for hop in hops for quote in others if fold(quote) not in known]
    return replace(golden, evidence=tuple(sorted((*golden.evidence, *more), key=lambda e: e.hop)))


def _quoted(quotes: list[str], earlier: Golden) -> tuple[Evidence, ...]:
    is_same = fold(_GAP.join(quotes)) == fold(_GAP.join(earlier.reference_contexts))
    return earlier.evidence if is_same else merge_evidence(earlier.evidence, quotes)


def _unless_same(typed: str | None, exact: str | None) -> str | None:
    return exact if as_text(typed) == as_text(exact) else typed


def _row(golden: Golden, shown: Mapping[str, str]) -> dict[str, Any]:
    documents = dict.fromkeys(hop[0].doc_id for hop in golden.hops if hop[0].doc_id)
    return {
        "id": golden.golden_id,
        _TURNS: transcript(golden.history),
        "question": golden.user_input,
        "type": golden.question_type,
        **shown,
        "reference": golden.reference,
        _QUOTES: _GAP.join(golden.reference_contexts),
        "document": "\n".join(filter(None, documents)),
        _ANOTHER: None,
        APPROVAL: golden.tags.get(APPROVAL),
        COMMENT: golden.tags.get(COMMENT),
    }


def _without_unused(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    unused = {name for name in (_TURNS, *_ONLY_TO_READ) if not any(row.get(name) for row in rows)}
    return [{name: cell for name, cell in row.items() if name not in unused} for row in rows]
