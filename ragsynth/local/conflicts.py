"""Where a claim gives a value that its source gives otherwise, or gives for something else.

An entailment model accepts these too often: all the claim's words and digits are in the source.
"""

import re
from collections.abc import Sequence

from ragsynth.local.contexts import Contexts, Sentence
from ragsynth.local.quantities import Quantity, quantities_in
from ragsynth.text.terms import stems

_CODE = re.compile(r"(?<!\S)--[a-z]")
_ABOUT_THE_SAME = 0.75  # the share of a claim's other words that a sentence holds


def conflicts(claim: str, passages: Contexts, chosen: Sequence[int], question: str = "") -> bool:
    """`question` is what a bare answer answers."""
    read = [passages.sentences[at] for at in chosen]
    stated = quantities_in(claim)
    words = _words(f"{question} {claim}", stated)
    if _CODE.search(claim):  # an example's values are the writer's to choose
        return False
    return any(
        _is_altered(each, words, read, passages)
        or _is_misplaced(each, stated, f"{question} {claim}", read, passages)
        or _has_a_rival(each, stated, words, read, passages)
        for each in stated
    )


def _is_altered(
    ours: Quantity, words: set[str], read: Sequence[Sentence], passages: Contexts
) -> bool:
    if any(map(ours.equals, passages.quantities)):
        return False
    # 'Fell by 5%' may stand for '-5%', so a sign counts only where the words are the same.
    return any(
        ours.alters(theirs) and (ours.value == theirs.value or words <= sentence.stems)
        for sentence in read
        for theirs in quantities_in(sentence.text)
    )


def _is_misplaced(
    ours: Quantity,
    stated: Sequence[Quantity],
    claim: str,
    read: Sequence[Sentence],
    passages: Contexts,
) -> bool:
    """The value stands in a table, but not in the row or the column that the claim names."""

    def holds(text: str) -> bool:
        return any(map(ours.equals, quantities_in(text)))

    named = set(stems(claim))
    rows = [passages.sentences[at] for at in passages.rows_named(named)]
    if not rows or any(holds(each.text) for each in read if not each.cells):
        return False
    if any(holds(f"{header} {row.cells[0][1]}") for row in rows for header, _ in row.cells):
        return False  # it names the row or the column
    if not (holding := [row for row in rows if any(holds(value) for _, value in row.cells)]):
        return any(holds(value) for each in passages.sentences for _, value in each.cells)

    def is_in_another_column(row: Sentence) -> bool:
        cells = [(len(named & set(stems(header))), value) for header, value in row.cells[1:]]
        own = max((weight for weight, value in cells if holds(value)), default=len(named))
        return any(
            weight > own and not any(q.equals(other) for q in found for other in stated)
            for weight, value in cells
            if (found := quantities_in(value))
        )

    return all(map(is_in_another_column, holding))


def _has_a_rival(
    ours: Quantity,
    stated: Sequence[Quantity],
    words: set[str],
    read: Sequence[Sentence],
    passages: Contexts,
) -> bool:
    """The sentence that is about the same thing gives another amount of the same kind."""

    def holds(sentence: Sentence) -> bool:
        return any(ours.equals(each) or ours.rounds(each) for each in quantities_in(sentence.text))

    def shared(sentence: Sentence) -> int:
        return len(words & sentence.stems)

    known = words & passages.stems.keys()
    best = max(read, key=shared)
    if not known or shared(best) < max(_ABOUT_THE_SAME * len(known), len(words) / 2):
        return False
    # Where the value does stand, that sentence must be plainly about something else.
    for sentence in filter(holds, passages.sentences):
        if not (words & sentence.stems < words & best.stems and _mirrors(sentence, best)):
            return False
    return any(
        theirs.unit.category == ours.unit.category and not any(map(theirs.equals, stated))
        for theirs in quantities_in(best.text)
    )


def _mirrors(one: Sentence, other: Sentence) -> bool:
    """The two say the same of different things, as the lines of a price list do."""
    ours, theirs = (_words(each.text, quantities_in(each.text)) for each in (one, other))
    return 2 * len(ours & theirs) >= max(len(ours), len(theirs))


def _words(text: str, stated: Sequence[Quantity]) -> set[str]:
    return set(stems(text)) - {stem for each in stated for stem in stems(each.text)}
