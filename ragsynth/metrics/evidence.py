"""Retrieval scored by how much of the evidence's text came back, however it was chunked."""

import html
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ragsynth.metrics.arithmetic import Result, average_precision
from ragsynth.records import Sample, Verdict
from ragsynth.text.quotes import fold

# Markup that holds letters, which folding alone would keep: tags, link targets, spelt-out breaks.
_MARKUP = re.compile(
    r"""</?[A-Za-z][\w:-]*(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s<>]+))*\s*/?>"""
    r"|(?<=\])\([^()\s]{1,500}\)|\\[nrt]"
)
# Shared text shorter than this, in UTF-8 bytes of letters and digits, may be chance. Bytes, since a
# Japanese character says about as much as three letters.
_AT_A_BORDER = 12
_ANYWHERE = 36
_OPENING = 6  # characters searched for, so that not every length of overhang need be tried


def evidence_recall(sample: Sample, rank: int | None = None, budget: int | None = None) -> Result:
    contexts = _within(sample.reply.retrieved_contexts or (), rank, budget)
    folded = tuple(map(_plain, contexts))
    verdicts = []
    for alternatives in sample.golden.hops:
        found, quote = max((_share_found(each.quote, folded), each.quote) for each in alternatives)
        verdicts.append(Verdict("statement", quote, found >= 0.5, found))
    mean = sum(each.probability or 0.0 for each in verdicts) / len(verdicts)
    return Result(mean, tuple(verdicts))


def evidence_precision(sample: Sample) -> Result:
    contexts = sample.reply.retrieved_contexts or ()
    folded = tuple(map(_plain, contexts))
    holders = set()
    for span in sample.golden.evidence:
        parts = _parts(_plain(span.quote), folded)
        # A stock phrase in common is not evidence; a part of a quote that mostly came back is.
        if _share_found(span.quote, folded) >= 0.5:
            holders |= {at for at, part in enumerate(parts) if part}
    verdicts = tuple(Verdict("context", text, at in holders) for at, text in enumerate(contexts))
    return Result(average_precision(verdicts), verdicts)


def _within(contexts: Sequence[str], rank: int | None, budget: int | None) -> Iterator[str]:
    for context in contexts[:rank]:
        yield context[:budget]
        if budget is not None and (budget := budget - len(context)) <= 0:
            return


@lru_cache(256)  # recall and precision read the same texts
def _plain(text: str) -> str:
    return fold(html.unescape(_MARKUP.sub(" ", text))) or text.strip()


def _share_found(quote: str, contexts: tuple[str, ...]) -> float:
    plain = _plain(quote)
    return len(set().union(*_parts(plain, contexts))) / max(1, len(plain))


@lru_cache(32)
def _parts(quote: str, contexts: tuple[str, ...]) -> list[set[int]]:
    """Returns the positions of the quote that each context holds."""
    whole = [set(range(len(quote))) if quote in context else set() for context in contexts]
    bordering = [list(_at_borders(quote, context)) for context in contexts]
    parts = [
        held.union(*(piece for piece in pieces if _size(quote, piece) >= _AT_A_BORDER))
        for held, pieces in zip(whole, bordering, strict=True)
    ]
    if any(whole):
        return parts
    for part, context in zip(parts, contexts, strict=True):
        part |= _anywhere(quote, context)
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


def _anywhere(quote: str, context: str) -> set[int]:
    """Long runs in common, as when a title was put before each chunk or a mark into the quote."""
    width = max(1, round(_ANYWHERE * len(quote) / max(1, len(quote.encode()))))
    starts = [at for at in range(len(quote) - width + 1) if quote[at : at + width] in context]
    return {at + step for at in starts for step in range(width)}


def _size(quote: str, piece: range) -> int:
    return len(quote[piece.start : piece.stop].encode())
