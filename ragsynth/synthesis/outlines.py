"""What an asker may know without having read a section."""

import re
from collections import Counter
from collections.abc import Sequence

from ragsynth.candidates import Outline, Passage
from ragsynth.records import Chunk, Document, digest
from ragsynth.text.titles import has_title
from ragsynth.text.units import units_of
from ragsynth.text.words import HAS_CJK, content_words

_OPENING_WORDS = 10
_OPENING_JAPANESE = 20  # characters
_HEADINGS = 12
_TITLES = 12
_AN_ENTRY = 400  # characters; a question with an answer this short is an entry of an FAQ
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]+|[\u30a1-\u30fa][\u30a1-\u30fa\u30fc]{2,}")
_HEADING = re.compile("^#.*", re.M)
_NEARLY_EVERY = 0.7  # of the documents name their product


def outline_of(section: Passage, page: Sequence[Chunk]) -> Outline:
    text = section.text
    lines = (text[slice(*u.span)] for u in units_of(text) if u.kind not in ("heading", "code"))
    first = next((x for x in lines if x not in section.topic and len(content_words(x)) > 2), "")
    # Half a sentence shows its subject, and seldom what it says of that.
    words = first.split()
    opening = " ".join(words[: min(_OPENING_WORDS, len(words) // 2)])
    if HAS_CJK.search(first[:_OPENING_JAPANESE]):
        opening = first[: min(_OPENING_JAPANESE, len(first) // 2)]
    others = (c.heading.split(" > ")[-1] for c in page if c.heading != section.chunk.heading)
    return Outline(section.topic, opening, tuple(dict.fromkeys(filter(None, others)))[:_HEADINGS])


def tells_enough(section: Passage, document: Document) -> bool:
    """A title alone is enough. An id is no title, and a heading says too little of a table."""
    text = section.text
    is_an_id = not has_title(document) and re.search(r"\d|^$", document.title)
    if is_an_id and not section.chunk.heading:
        return False
    units = units_of(text)
    body = [unit for unit in units if unit.kind != "heading"]
    in_rows = sum(unit.span[1] - unit.span[0] for unit in body if unit.kind == "row")
    firsts = section.topic, *(text[slice(*unit.span)] for unit in units[:2])
    is_an_entry = len(text) < _AN_ENTRY and any(line.endswith(("?", "？")) for line in firsts)
    return bool(body) and in_rows < 0.7 * len(text) and not is_an_entry


def titles_of(documents: Sequence[Document]) -> tuple[str, ...]:
    return tuple(sorted({each.title for each in documents if each.title}, key=digest)[:_TITLES])


def product_of(documents: Sequence[Document]) -> str | None:
    """Returns the name that stands in a heading and in nearly every document, if there is one."""
    some = documents[:: 1 + len(documents) // 200]
    texts = [each.text for each in some]
    headings = " ".join([*(each.title for each in some), *_HEADING.findall("\n".join(texts))])
    counts = Counter[str](
        name for text in texts for name in _NAME.findall(text) if content_words(name)
    )
    least = max(3, _NEARLY_EVERY * len(texts))
    common = [
        name
        for name, _ in counts.most_common(10)
        if sum(bool(_mentions(name, t)) for t in texts) >= least
    ]
    merit = {n: _mentions(n, " ".join(texts)) * _mentions(n, headings) for n in common}
    return max(filter(merit.get, merit), key=merit.__getitem__, default=None)


def _mentions(name: str, text: str) -> int:
    return len(re.findall(rf"{name}(?![a-z:/])", text, re.I))
