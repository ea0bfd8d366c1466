"""Chooses the sections to ask about, before any model is called."""

import heapq
import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import count, zip_longest

from ragsynth.candidates import Passage
from ragsynth.records import Chunk, Corpus, Evidence
from ragsynth.synthesis.outlines import tells_enough
from ragsynth.text.quotes import fold
from ragsynth.text.search import KeywordIndex
from ragsynth.text.sentences import sentences
from ragsynth.text.units import units_of
from ragsynth.text.words import content_words, language

_GOLDEN_RATIO = (5**0.5 - 1) / 2
_REPEATS_OF_BOILERPLATE = 4
_LONGEST_SECTION = 1600  # characters; a longer one is asked about in parts
_OUTLINE_TURNS = 2  # each for another type of question
_LEAST_WORDS = 3


class CorpusIndex:
    """The index draws passages from a corpus, and searches it by keyword."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.documents = {d.doc_id: d for d in corpus.documents if d.status == "read"}
        self.chunks: dict[str, list[Chunk]] = defaultdict(list)
        for chunk in corpus.chunks:
            self.chunks[chunk.doc_id].append(chunk)

    def passage(self, chunk: Chunk) -> Passage:
        parts = [self.documents[chunk.doc_id].title, *chunk.heading.split(" > ")]
        return Passage(chunk, " > ".join(dict.fromkeys(filter(None, parts))))

    def around(self, span: Evidence) -> Passage | None:
        """Returns the chunk in which a span starts."""
        chunks = self.chunks.get(span.doc_id or "", [])
        holder = next((c for c in chunks if (span.start_char or 0) < c.end_char), None)
        return self.passage(holder) if holder and holder.content_hash == span.content_hash else None

    def search(self, query: str, limit: int) -> list[Passage]:
        return [self.passage(self.corpus.chunks[at]) for at, _ in self._index.search(query, limit)]

    def sections(self, doc_id: str) -> list[Passage]:
        joined: list[Chunk] = []
        for chunk in self.chunks[doc_id]:
            last = joined[-1] if joined and joined[-1].heading == chunk.heading else None
            if last and chunk.end_char - last.start_char <= _LONGEST_SECTION:
                text = self.documents[doc_id].text[last.start_char : chunk.end_char]
                joined[-1] = replace(last, end_char=chunk.end_char, text=text)
            else:
                joined.append(chunk)
        return list(map(self.passage, joined))

    def spread(
        self, seed: int, taken: Iterable[Evidence] = (), first: Collection[str] = ()
    ) -> Iterator[Passage]:
        """Yields the sections, and then their lines as foci. Every beginning is spread evenly.

        A document's share grows with the root of its length, so that neither a long manual nor a
        heap of short notes drowns the other. Documents in `first` are gone through before the rest.
        Lines that `taken` quotes are left out, and their documents wait.
        """
        spans = list(taken)
        seen = {fold(part) for span in spans for part in (span.quote, *sentences(span.quote))}
        asked = Counter(span.doc_id for span in spans)

        def timed(doc_id: str) -> Iterator[tuple[int, float, Passage]]:
            luck = random.Random(f"{seed} {doc_id}")
            offset, weight = asked[doc_id] + luck.random(), math.sqrt(len(self.chunks[doc_id]))
            own = [span for span in spans if span.doc_id == doc_id]
            for turn, (lap, passage) in enumerate(self._laps(doc_id, luck, own)):
                yield -1 if doc_id in first and not lap else lap, (turn + offset) / weight, passage

        for *_, passage in heapq.merge(*map(timed, list(self.chunks)), key=lambda row: row[:2]):
            if not passage.fact or fold(passage.fact) not in seen:
                seen.add(fold(passage.fact))
                yield passage

    def foci(self, section: Passage) -> list[Passage]:
        """Returns the section once for each line that states something of its own."""
        units = units_of(section.text)
        headers = {unit.block: unit for unit in reversed(units) if unit.kind == "row"}.values()
        lines = (
            replace(section, focus=unit.span)
            for unit in units
            if unit.kind not in ("heading", "code") and unit not in headers
        )
        return [
            each
            for each in lines
            if len(content_words(each.fact)) >= _LEAST_WORDS
            and not each.fact.endswith(("?", "？"))
            and fold(each.fact) not in self._boilerplate
        ]

    def partner(self, passage: Passage) -> Passage | None:
        """Returns another section on a near subject, for a comparison or a second hop."""
        for other in self.search(f"{passage.topic} {passage.fact or passage.text}", 5):
            if not other.overlaps(passage) and language(other.text) == language(passage.text):
                return next(s for s in self.sections(other.chunk.doc_id) if s.overlaps(other))
        return None

    def _laps(
        self, doc_id: str, luck: random.Random, taken: list[Evidence]
    ) -> Iterator[tuple[int, Passage]]:
        """Steps of the golden ratio land evenly over the document, however few are taken."""
        sections, start = self.sections(doc_id), luck.random()
        order: dict[int, None] = {}
        for step in count():
            order[int((start + step * _GOLDEN_RATIO) % 1 * len(sections))] = None
            if len(order) == len(sections):
                break
        outlined, lines = [], []
        for section in (sections[at] for at in order):
            foci = self.foci(section)
            luck.shuffle(foci)
            if foci and not any(map(section.holds, taken)):
                is_outlined = tells_enough(section, self.documents[doc_id])
                outlined += [section] * is_outlined
                yield 0, section if is_outlined else foci.pop()
            lines.append(foci)
        for lap in range(1, _OUTLINE_TURNS):
            yield from ((lap, section) for section in outlined)
        yield from ((_OUTLINE_TURNS, each) for row in zip_longest(*lines) for each in row if each)

    @cached_property
    def _boilerplate(self) -> set[str]:
        """These are the sentences of the lines that many documents repeat."""
        lines = Counter(line for d in self.documents.values() for line in set(d.text.splitlines()))
        often = max(_REPEATS_OF_BOILERPLATE, 0.02 * len(self.documents))
        return {fold(s) for line, n in lines.items() if n >= often for s in sentences(line)}

    @cached_property
    def _index(self) -> KeywordIndex:
        return KeywordIndex([self.passage(chunk).titled for chunk in self.corpus.chunks])
