"""Ties quotes to places in a corpus, and follows them when the corpus changes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from ragsynth.records import REVIEW, Document, Evidence, Golden, Reject
from ragsynth.text.quotes import Haystack, fold
from ragsynth.text.sentences import Span

_CARRIES_ON = re.compile(r"[*_`\"')\]]*[ \t]*(?:[,;、]|\w|\n[ \t]*[a-z])")
_MOST_ALTERNATIVES = 5
_SURROUNDINGS = 300  # characters


@dataclass(frozen=True)
class Carried:
    """This is a set held against today's documents."""

    kept: list[Golden]
    retired: list[tuple[Golden, Reject]]
    adrift: list[Golden]  # those of `kept` that are a person's, and have lost their evidence


class Anchors:
    def __init__(self, documents: Iterable[Document]) -> None:
        self.documents = {d.doc_id: d for d in documents if d.status == "read"}
        self._texts = {doc_id: Haystack(d.text) for doc_id, d in self.documents.items()}

    def anchor(self, golden: Golden) -> Golden:
        """Finds an imported golden's quotes. One that is nowhere stays, with no place."""
        evidence = (found for span in golden.evidence for found in self._anchored(span))
        return replace(golden, evidence=tuple(dict.fromkeys(evidence)))

    def carry(self, goldens: Sequence[Golden], before: "Anchors") -> Carried:
        carried = Carried([], [], [])
        for golden in goldens:
            hops = [
                [new for old in hop for new in self._follow(old, before)] for hop in golden.hops
            ]
            lost = next(
                (old[0] for old, new in zip(golden.hops, hops, strict=True) if not new), None
            )
            if lost is None:
                evidence = tuple(dict.fromkeys(span for hop in hops for span in hop))
                carried.kept.append(replace(golden, evidence=evidence))
                continue
            there = lost.doc_id in self.documents
            reason = (
                f"its evidence in {lost.doc_id} was changed or removed: {lost.quote}"
                if there
                else f"{lost.doc_id} is gone or cannot be read, and no new text holds its evidence"
            )
            if golden.origin != "generated":
                tags = golden.tags | {REVIEW: reason}
                # With no reference to search by, the quotes are all that it has.
                pairs = zip(golden.hops, hops, strict=True) if not golden.reference else ()
                left = (
                    e for old, new in pairs for e in new or [Evidence(old[0].hop, old[0].quote)]
                )
                carried.adrift.append(
                    replace(golden, evidence=tuple(left), key_fact_hops=(), tags=tags)
                )
                carried.kept.append(carried.adrift[-1])
                continue
            why = Reject(
                golden.user_input, golden.reference, "stale", reason, golden.golden_id, lost.doc_id
            )
            carried.retired.append((golden, why))
        return carried

    def holds(self, doc_id: str, quote: str) -> bool:
        return doc_id in self._texts and bool(self._texts[doc_id].find_all(quote))

    def _anchored(self, span: Evidence) -> list[Evidence]:
        if self._is_in_place(span):
            return [span]
        if span.doc_id in self._texts and (found := self._in(span.doc_id, span)):
            return [found]
        places = list(self._anywhere(span, self._texts))[:_MOST_ALTERNATIVES]
        return places or [Evidence(span.hop, span.quote)]

    def _follow(self, span: Evidence, before: "Anchors") -> list[Evidence]:
        if span.doc_id is None:  # it never had a place, so it cannot have lost one
            return self._anchored(span)
        if self._is_in_place(span):
            return [span]
        if span.doc_id in self._texts and (found := self._in(span.doc_id, span, before)):
            return [found]
        # The same sentence in a document that always had it is about something else: the warranty
        # of another product. Only text that is new in its place can be ours, moved.
        hashes = {d.content_hash for d in before.documents.values()} - {span.content_hash}
        changed = {
            d: t for d, t in self._texts.items() if self.documents[d].content_hash not in hashes
        }
        moved = [
            found
            for found in self._anywhere(span, changed, before)
            if not before.holds(found.doc_id or "", span.quote)
        ]
        return sorted(moved, key=lambda found: found.content_hash != span.content_hash)[:1]

    def _is_own(self, span: Evidence, new_text: str, place: Span) -> bool:
        """Where the old document said it twice, the text above tells which one this place is."""
        old = self._texts.get(span.doc_id or "")
        twins = old.find_all(span.quote) if old else []
        if not old or len(twins) < 2:
            return True
        above = _above(new_text, place[0])
        likeness = {start: fuzz.ratio(above, _above(old.text, start)) for start, _ in twins}
        own = min(likeness, key=lambda start: abs(start - (span.start_char or 0)))
        return likeness[own] == max(likeness.values())

    def _is_in_place(self, span: Evidence) -> bool:
        document = self.documents.get(span.doc_id or "")
        return (
            document is not None
            and document.content_hash == span.content_hash
            and document.text[span.start_char : span.end_char] == span.quote
        )

    def _anywhere(
        self, span: Evidence, texts: Mapping[str, Haystack], before: "Anchors | None" = None
    ) -> Iterator[Evidence]:
        needle = fold(span.quote)
        holders = (doc_id for doc_id, text in texts.items() if needle in text.folded)
        return filter(None, (self._in(doc_id, span, before) for doc_id in holders))

    def _in(self, doc_id: str, span: Evidence, before: "Anchors | None" = None) -> Evidence | None:
        """With `before`, a place counts only if it still says what the span said there."""
        document = self.documents[doc_id]
        places = self._texts[doc_id].find_all(span.quote)
        if before:
            places = [
                place for place in places if not _was_extended(span.quote, document.text, place)
            ]
            places = [place for place in places if before._is_own(span, document.text, place)]
        if not places:
            return None
        start, end = min(places, key=lambda place: abs(place[0] - (span.start_char or 0)))
        quote = document.text[start:end]
        return Evidence(span.hop, quote, doc_id, document.content_hash, start, end)


def _above(text: str, at: int) -> str:
    return fold(text[max(0, at - _SURROUNDINGS) : at])


def _was_extended(quote: str, text: str, place: Span) -> bool:
    """'Refunds are free.' is still found in 'No refunds are free, unless ...', but is not true."""
    found = text[slice(*place)]
    if quote[-1] in ".。" and found[-1] != quote[-1] and _CARRIES_ON.match(text, place[1]):
        return True
    return quote[0].isupper() and found[0].islower()
