"""Retrieval scored by how much of the evidence's text came back, however it was chunked."""

import html
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from rapidfuzz.distance import Prefix

from ragsynth.metrics.arithmetic import Result, average_precision
from ragsynth.records import Sample, Verdict
from ragsynth.text.quotes import fold
from ragsynth.text.sentences import sentences

# Markup that holds letters, which folding alone would keep: tags, link targets, spelt-out breaks.
_MARKUP = re.compile(
    r"""</?[A-Za-z][\w:-]*+(?:\s++[\w:-]++=(?>"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++))*+\s*+/?>"""
    r"|(?<=\])\([^()\s]{1,500}\)|\\[nrt]"
)
# Shared text shorter than this, in UTF-8 bytes of letters and digits, may be chance. Bytes, since a
# Japanese character says about as much as three letters.
_AT_A_BORDER = 12
_ANYWHERE = 36
_MARK = 60  # characters that may have been put into a quote
_OPENING = 6  # characters searched for, so that not every length of overhang need be tried


def evidence_recall(sample: Sample, rank: int | None = None, budget: int | None = None) -> Result:
    contexts = tuple(_within(sample.contexts, rank, budget))
    verdicts = []
    for alternatives in sample.golden.hops:
        found, quote = max((_share_found(s.quote, contexts), s.quote) for s in alternatives)
        verdicts.append(Verdict("statement", quote, found >= 0.5, found))
    mean = sum(each.probability or 0.0 for each in verdicts) / len(verdicts)
    return Result(mean, tuple(verdicts))


def evidence_precision(sample: Sample) -> Result:
    contexts = sample.contexts
    holding = {at for span in sample.golden.evidence for at in holders(span.quote, contexts)}
    verdicts = tuple(Verdict("context", text, at in holding) for at, text in enumerate(contexts))
    return Result(average_precision(verdicts), verdicts)


def holders(quote: str, contexts: tuple[str, ...]) -> list[int]:
    """A stock phrase in common is not evidence; a part of a quote that mostly came back is."""
    came_back = _share_found(quote, contexts) >= 0.5
    return [at for at, part in enumerate(_parts(quote, contexts)) if part and came_back]


def _within(contexts: Sequence[str], rank: int | None, budget: int | None) -> Iterator[str]:
    for context in contexts[:rank]:
        yield context[:budget]
        if budget is not None and (budget := budget - len(context)) <= 0:
            return


@lru_cache(256)  # recall and precision read the same texts
def _plain(text: str) -> str:
    return fold(_unmarked(text)) or text.strip()


def _unmarked(text: str) -> str:
    return html.unescape(_MARKUP.sub(" ", text))


def _share_found(quote: str, contexts: tuple[str, ...]) -> float:
    return len(set().union(*_parts(quote, contexts))) / max(1, len(_plain(quote)))


@lru_cache(32)
def _parts(written: str, retrieved: tuple[str, ...]) -> list[set[int]]:
    """Returns the positions of the folded quote that each context holds."""
    quote, contexts = _plain(written), list(map(_plain, retrieved))
    whole = [set(range(len(quote))) if quote in context else set() for context in contexts]
    bordering = [list(_at_borders(quote, context)) for context in contexts]
    parts = [
        held.union(*(piece for piece in pieces if _size(quote, piece) >= _AT_A_BORDER))
        for held, pieces in zip(whole, bordering, strict=True)
    ]
    if any(whole):
        return parts
    for part, context in zip(parts, retrieved, strict=True):
        part.update(*_anywhere(written, context))
    # A short piece counts where it carries on from what is already found: "... within 30" + "days".
    grown = True
    while grown:
        found, grown = set().union(*parts), False
        for part, pieces in zip(parts, bordering, strict=True):
            for piece in pieces:
                if {piece.start - 1, piece.stop} & found and not found.issuperset(piece):
                    part.update(piece)
                    grown = True
    return parts


def _at_borders(quote: str, context: str) -> Iterator[range]:
    """Returns the pieces of the quote that a chunker could have left in this context."""
    if not (quote and context):
        return
    if (at := quote.find(context)) >= 0:
        while at >= 0:
            yield range(at, at + len(context))
            at = quote.find(context, at + 1)
        return
    if head := _overhang(context, quote):
        yield range(head)
    if tail := _overhang(quote, context):
        yield range(len(quote) - tail, len(quote))


def _overhang(left: str, right: str) -> int:
    """Returns the length of the longest end of `left` with which `right` begins."""
    opening = right[:_OPENING]
    at = left.find(opening, max(0, len(left) - len(right)))
    while at >= 0:
        if right.startswith(left[at:]):
            return len(left) - at
        at = left.find(opening, at + 1)
    return next((n for n in range(len(opening) - 1, 0, -1) if left.endswith(right[:n])), 0)


def _anywhere(written: str, retrieved: str) -> Iterator[range]:
    """Yields long runs in common, as when a title was put before a chunk or a mark into the quote.

    Where the two texts go on in different words, the sentence is another one with the same
    boilerplate, and only the whole sentences of the run count.
    """
    quote, context = _plain(written), _plain(retrieved)
    width = max(1, round(_ANYWHERE * len(quote) / max(1, len(quote.encode()))))
    start = 0
    while start + width <= len(quote):
        if (there := context.find(quote[start : start + width])) < 0:
            start += 1
            continue
        length = Prefix.similarity(quote[start:], context[there : there + len(quote)])
        end, ours, theirs = start + length, _borders(written), _borders(retrieved)
        before = quote[:start][::-1], context[max(0, there - _MARK) : there][::-1]
        opens = start in ours or there in theirs or _rejoin(*before)
        after = quote[end:], context[there + length :][:_MARK]
        closes = end in ours or there + length in theirs or _rejoin(*after)
        inner = [border for border in ours if start <= border <= end]
        if (opens and closes) or inner:
            yield range(start if opens else min(inner), end if closes else max(inner))
        start = end


def _rejoin(ours: str, theirs: str) -> bool:
    """Tells whether one text goes on as the other does, once a short insertion is passed."""
    return ours[:_OPENING] in theirs or theirs[:_OPENING] in ours[:_MARK]


@lru_cache(256)
def _borders(text: str) -> frozenset[int]:
    """Returns where, in the folded text, sentences and lines begin and end."""
    lines = (each for line in _unmarked(text).splitlines() for each in sentences(line))
    return frozenset(accumulate((len(fold(each)) for each in lines), initial=0))


def _size(quote: str, piece: range) -> int:
    return len(quote[piece.start : piece.stop].encode())
