"""Chooses what to ask about, before any model is called."""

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
from ragsynth.synthesis.facts import facts
from ragsynth.text.quotes import fold
from ragsynth.text.search import KeywordIndex
from ragsynth.text.sentences import sentences
from ragsynth.text.words import content_words, language, normalise

_GOLDEN_RATIO = (5**0.5 - 1) / 2
_REPEATS_OF_BOILERPLATE = 4
_GOOD = 0.55  # a fact of less merit is asked about only when its document has no better left
_CHANCE = 0.35  # how far luck can outweigh a fact's merit


class CorpusIndex:
    """A corpus, ready to draw passages from and to search."""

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
        """The chunk in which a span starts."""
        chunks = self.chunks.get(span.doc_id or "", [])
        holder = next((c for c in chunks if (span.start_char or 0) < c.end_char), None)
        return self.passage(holder) if holder and holder.content_hash == span.content_hash else None

    def search(self, query: str, limit: int, skip: Collection[Passage] = ()) -> list[Passage]:
        known = {passage.chunk.chunk_id for passage in skip}
        found = (self.corpus.chunks[at] for at, _ in self._index.search(query, limit + len(known)))
        return [self.passage(chunk) for chunk in found if chunk.chunk_id not in known][:limit]

    def spread(
        self, seed: int, taken: Iterable[Evidence] = (), first: Collection[str] = ()
    ) -> Iterator[Passage]:
        """Every fact once, in an order whose every beginning covers the corpus evenly.

        A document's share grows with the root of its length, so that neither a long manual nor a
        heap of short notes drowns the other. Documents in `first` are gone through before the rest,
        a fact to a chunk. Facts that `taken` quotes are left out, and their documents wait.
        """
        spans = list(taken)
        seen = {fold(part) for span in spans for part in (span.quote, *sentences(span.quote))}
        asked = Counter(span.doc_id for span in spans)

        def timed(doc_id: str) -> Iterator[tuple[bool, float, Passage]]:
            luck = random.Random(f"{seed} {doc_id}")
            chunks = self.chunks[doc_id]
            offset = asked[doc_id] + luck.random()
            for turn, passage in enumerate(self._of_document(chunks, luck)):
                later = doc_id not in first or turn >= len(chunks)
                yield later, (turn + offset) / math.sqrt(len(chunks)), passage

        for *_, passage in heapq.merge(*map(timed, list(self.chunks)), key=lambda row: row[:2]):
            if (key := fold(passage.fact)) not in seen:
                seen.add(key)
                yield passage

    def partner(self, passage: Passage) -> Passage | None:
        """A fact elsewhere that shares something with this one and adds to it, for two hops."""
        words = set(content_words(passage.fact))
        for other in self.search(passage.fact, 3, skip=[passage]):
            options = [
                Passage(other.chunk, other.topic, s) for _, s in facts(other.text, other.topic)
            ]
            linked = [(len(words & set(content_words(o.fact))), o) for o in options]
            linked = [(shared, o) for shared, o in linked if 0 < shared < 0.7 * len(words)]
            if linked and language(other.text) == language(passage.text):
                return max(linked, key=lambda pair: pair[0])[1]
        return None

    def _of_document(self, chunks: list[Chunk], luck: random.Random) -> Iterator[Passage]:
        """Steps of the golden ratio land evenly over the document, however few are taken."""
        start = luck.random()
        order: dict[int, None] = {}
        for step in count():
            order[int((start + step * _GOLDEN_RATIO) % 1 * len(chunks))] = None
            if len(order) == len(chunks):
                break
        others, poor = [], []
        for at in order:
            whole = self.passage(chunks[at])
            found = facts(whole.text, whole.topic, self._boilerplate)
            ranked = sorted(found, key=lambda fact: -fact[0] - _CHANCE * luck.random())
            passages = [replace(whole, focus=span) for merit, span in ranked if merit >= _GOOD]
            poor += [replace(whole, focus=span) for merit, span in ranked if merit < _GOOD]
            yield from passages[:1]
            others.append(passages[1:])
        yield from (passage for row in zip_longest(*others) for passage in row if passage)
        yield from poor

    @cached_property
    def _boilerplate(self) -> set[str]:
        """Sentences of the lines that many documents repeat."""
        lines = Counter(line for d in self.documents.values() for line in set(d.text.splitlines()))
        often = max(_REPEATS_OF_BOILERPLATE, 0.02 * len(self.documents))
        return {normalise(s) for line, n in lines.items() if n >= often for s in sentences(line)}

    @cached_property
    def _index(self) -> KeywordIndex:
        return KeywordIndex([f"{self.passage(c).topic}\n{c.text}" for c in self.corpus.chunks])
