"""Goldens as rows that a person can review and `read_goldens` reads back whole."""

from collections.abc import Iterable
from typing import Any

from ragsynth.records import Golden, as_messages
from ragsynth.sheets.cells import as_json, tidy
from ragsynth.sheets.columns import tag_column
from ragsynth.sheets.evidence import evidence_cell
from ragsynth.sheets.key_facts import key_facts_hash

_OPTIONAL = ("key_facts", "key_fact_hops", "key_facts_hash", "verbatim")


def golden_rows(goldens: Iterable[Golden]) -> list[dict[str, Any]]:
    """Every row has the same columns: those to read and edit first, those for machines last."""
    goldens = list(goldens)
    tags = sorted({name for golden in goldens for name in golden.tags})
    has_history = any(golden.history for golden in goldens)
    rows = [_row(golden, tags, has_history) for golden in goldens]
    unused = {name for name in _OPTIONAL if not any(row[name] for row in rows)}
    return [{name: cell for name, cell in row.items() if name not in unused} for row in rows]


def _row(golden: Golden, tags: list[str], has_history: bool) -> dict[str, Any]:
    row: dict[str, Any] = {
        "id": golden.golden_id,
        **({"history": as_messages(golden.history)} if has_history else {}),
        "user_input": golden.user_input,
        "reference": golden.reference,
        "key_facts": list(golden.key_facts),
        "reference_contexts": golden.reference_contexts,
        "reference_context_ids": list(golden.reference_context_ids),
        "question_type": golden.question_type,
        "style": golden.style,
        "language": golden.language,
        "origin": golden.origin,
        "group": golden.group,
        **{tag_column(name, has_history=has_history): golden.tags.get(name) for name in tags},
    }
    # Reading tidies each cell and takes an empty one for no value. This holds what that would lose.
    verbatim = {name: text for name, text in row.items() if isinstance(text, str) and _lost(text)}
    for name in ("reference_context_ids", "key_facts"):
        if any(map(_lost, row[name])):
            verbatim[name] = row[name]
    row["evidence"] = evidence_cell(golden.evidence)
    row["key_fact_hops"] = list(golden.key_fact_hops)
    row["key_facts_hash"] = key_facts_hash(golden) if golden.key_facts else ""
    row["verbatim"] = as_json(verbatim) if verbatim else ""
    return row


def _lost(text: str) -> bool:
    return not text or text != tidy(text)
