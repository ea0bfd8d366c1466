"""Ids and origins of goldens that come back from a person's review."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ragsynth.records import Evidence, Golden, digest, golden_id
from ragsynth.text.quotes import fold


def reviewed(goldens: Sequence[Golden], history: Iterable[Golden]) -> list[Golden]:
    """An id never comes to mean another question, since runs are compared by it.

    `history` is the goldens of all the set's earlier versions.
    """
    known = {golden.golden_id: golden for golden in history}
    taken = {golden.golden_id for golden in goldens}
    result = []
    for golden in goldens:
        earlier = known.get(golden.golden_id)
        if _was_edited(golden, earlier):
            new_id = golden_id(golden.user_input, golden.reference)
            while new_id in taken or _content(known.get(new_id, golden)) != _content(golden):
                new_id = digest(new_id, _content(golden))
            taken.add(new_id)
            golden = replace(golden, golden_id=new_id, origin="edited")
        elif earlier:  # a sheet may have lost the columns that a person does not need
            golden = replace(
                golden, origin=earlier.origin, evidence=_best_evidence(golden, earlier)
            )
        result.append(golden)
    return result


def _was_edited(golden: Golden, earlier: Golden | None) -> bool:
    if earlier is None:  # from another store or set; a generated id still tells what it stood for
        own = golden_id(golden.user_input, golden.reference)
        return golden.origin == "generated" and golden.golden_id != own
    if _content(golden)[:2] != _content(earlier)[:2]:
        return True
    return bool(golden.evidence and earlier.evidence) and not _same_evidence(golden, earlier)


def _same_evidence(golden: Golden, earlier: Golden) -> bool:
    """Hop by hop; a refresh may since have dropped an alternative."""
    return len(golden.hops) == len(earlier.hops) and all(
        {fold(span.quote) for span in new} & {fold(span.quote) for span in old}
        for new, old in zip(golden.hops, earlier.hops, strict=True)
    )


def _best_evidence(golden: Golden, earlier: Golden) -> tuple[Evidence, ...]:
    is_placed = any(span.doc_id for span in golden.evidence)
    return golden.evidence if is_placed or not earlier.evidence else earlier.evidence


def _content(golden: Golden) -> tuple[str, str, list[str]]:
    return golden.user_input, golden.reference or "", list(map(fold, golden.reference_contexts))
