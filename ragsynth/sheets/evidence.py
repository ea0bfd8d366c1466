"""A golden's evidence in a sheet: exact spans as JSON, beside quotes that a person may edit."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from pydantic import TypeAdapter

from ragsynth.records import Evidence, Golden
from ragsynth.sheets.cells import as_json, as_text, tidy

_RAGAS_HOP = re.compile(r"^<\d+-hop>\s*")
_OURS = re.compile(r'\[\s*\{.*"hop"', re.DOTALL)
_SPANS = TypeAdapter(tuple[Evidence, ...])


def evidence_cell(evidence: Sequence[Evidence]) -> str:
    spans = [{k: v for k, v in asdict(span).items() if v is not None} for span in evidence]
    return as_json(spans) if spans else ""


def stored_evidence(cell: Any) -> tuple[Evidence, ...] | None:
    """Returns None when the column is the user's own. ValueError when it is ours and damaged."""
    text = as_text(cell)
    if not _OURS.match(text):
        return None
    try:
        return _SPANS.validate_json(text)
    except ValueError:
        raise ValueError(
            "this is no longer the JSON that export wrote. Clear the cell, and make your edits "
            "in reference_contexts."
        ) from None


def merge_evidence(stored: tuple[Evidence, ...], contexts: Sequence[str]) -> tuple[Evidence, ...]:
    """A context that is as it was exported keeps its spans, wherever in the list it now stands."""
    quotes = [quote for quote in map(_bare, contexts) if quote]
    hops = [hop for hop in Golden("", "", evidence=stored).hops if _bare(hop[0].quote)]
    if quotes == [_bare(hop[0].quote) for hop in hops]:
        return stored
    merged: list[Evidence] = []
    for number, quote in enumerate(quotes, start=1):
        if kept := next((hop for hop in hops if _bare(hop[0].quote) == quote), None):
            hops.remove(kept)
            merged += [replace(span, hop=number) for span in kept]
        else:
            merged.append(Evidence(number, quote))
    return tuple(merged)


def _bare(context: str) -> str:
    return _RAGAS_HOP.sub("", tidy(context))
