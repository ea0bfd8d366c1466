"""Finds where to mark a response's unsupported claims, and the evidence in a context."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from ragsynth.text.quotes import Haystack, fold
from ragsynth.text.sentences import Span, sentence_spans, sentences
from ragsynth.text.words import tokens

# Bytes of a quote's letters and digits that must stand in a context to count as a part of it.
_SHORTEST_PART = 12


def claim_spans(response: str, claims: Sequence[str]) -> list[Span]:
    """A judge may reword a claim: then the sentence that holds most of its words is marked."""
    if not claims:
        return []
    haystack = Haystack(response)
    spans = (haystack.find(claim) or _closest_sentence(response, claim) for claim in claims)
    return [span for span in spans if span]


def evidence_spans(context: Haystack, quotes: Iterable[str]) -> list[Span]:
    spans: list[Span] = []
    for quote in quotes:
        spans += context.find_all(quote) or _parts(context, quote)
    return spans


def cut(text: str, spans: Iterable[Span]) -> list[int]:
    """Returns start, end, start, ... of the merged spans, in JavaScript's UTF-16 units."""
    borders: list[int] = []
    for start, end in sorted(spans):
        if borders and start <= borders[-1]:
            borders[-1] = max(borders[-1], end)
        else:
            borders += [start, end]
    return [len(text[:at].encode("utf-16-le", "surrogatepass")) // 2 for at in borders]


def _closest_sentence(response: str, claim: str) -> Span | None:
    words = set(tokens(claim))
    shared = {
        (start, end): len(words & set(tokens(response[start:end])))
        for start, end in sentence_spans(response)
    }
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best and shared[best] > len(words) / 3 else None


def _parts(context: Haystack, quote: str) -> list[Span]:
    """Finds what a chunker left of the quote: whole sentences, or a piece at the context's edge."""
    folded = fold(quote)
    least = max(1, round(_SHORTEST_PART * len(folded) / max(1, len(folded.encode()))))
    whole = [s for s in sentences(quote) if len(fold(s)) >= least]
    spans = [span for sentence in whole for span in context.find_all(sentence)]
    edges = (context.folded[:least], context.folded[-least:])
    if any(len(edge) == least and edge in folded for edge in edges):
        match = SequenceMatcher(None, context.text, quote, autojunk=False).find_longest_match()
        if match.size >= least:
            spans.append((match.a, match.a + match.size))
    return spans
