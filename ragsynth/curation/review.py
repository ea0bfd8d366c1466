"""Ids and origins of goldens that come back from a person's review."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ragsynth.records import REVIEW, STANDALONE, Evidence, Golden, digest, golden_id
from ragsynth.text.quotes import fold

REVIEWER = "reviewer"  # in `rejects`, the filter of what a person turned down


def reviewed(goldens: Sequence[Golden], history: Iterable[Golden]) -> list[Golden]:
    """An id never comes to mean another question, since runs are compared by it.

    `history` is the goldens of all the set's earlier versions.
    """
    known = {golden.golden_id: golden for golden in history}
    taken = {golden.golden_id for golden in goldens}
    result = []
    for golden in goldens:
        earlier = known.get(golden.golden_id)
        is_edited = _was_edited(golden, earlier)
        if earlier and not is_edited:  # a sheet may have lost columns that a person does not need
            golden = replace(
                golden,
                origin="edited" if _was_filled(golden, earlier) else earlier.origin,
                evidence=_best_evidence(golden, earlier),
                key_facts=golden.key_facts or earlier.key_facts,
                history=golden.history or earlier.history,
            )
        if earlier:
            golden = _without_stale_wording(_with_facts_that_hold(golden, earlier), earlier)
        if _settles_its_review(golden, earlier):
            golden = replace(golden, tags={k: v for k, v in golden.tags.items() if k != REVIEW})
        if is_edited:
            new_id = golden_id(golden.user_input, golden.reference)
            while new_id in taken or _content(known.get(new_id, golden)) != _content(golden):
                new_id = digest(new_id, _content(golden))
            taken.add(new_id)
            golden = replace(golden, golden_id=new_id, origin="edited")
        result.append(golden)
    return result


def _was_edited(golden: Golden, earlier: Golden | None) -> bool:
    if earlier is None:  # from another store or set
        return golden.outgrew_its_id or _gained_a_reference(golden)
    if _content(golden)[:2] != _content(earlier)[:2]:
        return True
    if golden.history and earlier.history and golden.history != earlier.history:
        return True
    if golden.key_facts and earlier.key_facts and golden.key_facts != earlier.key_facts:
        return True
    return bool(golden.evidence and earlier.evidence) and not _same_evidence(golden, earlier)


def _was_filled(golden: Golden, earlier: Golden) -> bool:
    """A golden that gains evidence or key facts is the same question, and keeps its id."""
    return bool(
        (golden.evidence and not earlier.evidence) or (golden.key_facts and not earlier.key_facts)
    )


def _gained_a_reference(golden: Golden) -> bool:
    return bool(golden.reference) and golden.golden_id == golden_id(golden.user_input, None)


def _settles_its_review(golden: Golden, earlier: Golden | None) -> bool:
    if earlier is None:
        return _gained_a_reference(golden)
    is_answered = bool(golden.reference and not earlier.reference)
    has_new_evidence = bool(golden.evidence) and not _same_evidence(golden, earlier)
    is_old_tag = golden.tags.get(REVIEW) == earlier.tags.get(REVIEW)
    return is_old_tag and (is_answered or has_new_evidence)


def _with_facts_that_hold(golden: Golden, earlier: Golden) -> Golden:
    """Where there is no earlier version, the sheet's reader has done this by the export's hash."""
    if golden.key_facts != earlier.key_facts:
        return replace(golden, key_fact_hops=()) if earlier.key_facts else golden
    if (golden.reference or "") != (earlier.reference or ""):
        return replace(golden, key_facts=(), key_fact_hops=())
    hops = earlier.key_fact_hops or golden.key_fact_hops
    fit = all(_quotes(golden, hop) & _quotes(earlier, hop) for hop in hops)
    return replace(golden, key_fact_hops=hops if fit else ())


def _without_stale_wording(golden: Golden, earlier: Golden) -> Golden:
    wording = golden.tags.get(STANDALONE)
    if golden.user_input == earlier.user_input or wording != earlier.tags.get(STANDALONE):
        return golden
    return replace(golden, tags={k: v for k, v in golden.tags.items() if k != STANDALONE})


def _quotes(golden: Golden, hop: int) -> set[str]:
    return {fold(span.quote) for span in golden.evidence if span.hop == hop}


def _same_evidence(golden: Golden, earlier: Golden) -> bool:
    """Hop by hop; a refresh may since have dropped an alternative."""
    return len(golden.hops) == len(earlier.hops) and all(
        {fold(span.quote) for span in new} & {fold(span.quote) for span in old}
        for new, old in zip(golden.hops, earlier.hops, strict=True)
    )


def _best_evidence(golden: Golden, earlier: Golden) -> tuple[Evidence, ...]:
    is_placed = any(span.doc_id for span in golden.evidence)
    return golden.evidence if is_placed or not earlier.evidence else earlier.evidence


def _content(golden: Golden) -> tuple[object, ...]:
    contexts = list(map(fold, golden.reference_contexts))
    return golden.user_input, golden.reference or "", contexts, *golden.key_facts, *golden.history
